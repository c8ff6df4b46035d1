/** A form whose order is placed only after its price has been shown, and at no more than that price. */

import { post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { draftHere } from '../lib/draft.js';
import { form } from '../lib/form.js';
import { card, note } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { sendAsSeen } from '../lib/writes.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/writes.js').Shown} Shown */

/**
 * @typedef {object} Order
 * @property {import('../lib/fields.js').Field[]} fields
 * @property {(values: Json) => Json} [bodyOf] By default the values themselves.
 * @property {string} target
 * @property {string} [dryRun] Its own target, if it is not `?dry_run=true`.
 * @property {[Shown, Shown]} price The members of the quote that hold it, before and after subsidy.
 * @property {Shown[]} [terms] Others that must stay as they were shown.
 * @property {{ shown: Shown[], fields: (quote: Json) => Json }} [chosen] What the pool chose for the quote, and the
 * fields that ask for the same.
 * @property {(quote: Json, body: Json) => import('../lib/dom.js').Content} show
 * @property {string} label Of the button that places the order.
 * @property {(reply: Json) => void} done
 * @property {import('../lib/dom.js').Content} [beside] More buttons.
 */

/** @type {[Shown, Shown]} */
export const JOB_PRICE = [
  { name: 'max_gross', label: 'At most, before subsidy', type: 'money' },
  { name: 'max_payable', label: 'You pay at most', type: 'money' },
];

/**
 * @param {Order} order
 * @param {Json} body
 * @param {() => unknown} clear
 */
async function offerOf({ fields, target, dryRun, price, terms, chosen, show, label, done }, body, clear) {
  const again = () => post(dryRun ?? `${target}?dry_run=true`, body);
  const record = await again();
  const limits = (/** @type {Json} */ quote) => ({
    max_gross: quote[price[0].name],
    max_payable: quote[price[1].name],
    ...chosen?.fields(quote),
  });
  /** @type {import('../lib/writes.js').Sight[]} */
  const seen = [{ target: 'reply', record, shown: [...price, ...(chosen?.shown ?? [])], fields: limits, again }];
  if (terms) seen.push({ target: 'reply', record, shown: terms });

  const shown = h('div', { class: 'stack' });
  function draw() {
    const quote = seen[0].record;
    const warnings = [quote.warning ?? [], quote.warnings ?? []].flat();
    fill(
      shown,
      warnings.map((text) => note('warn', h('p', {}, sentence(text, fields)))),
      show(quote, body),
    );
  }

  async function run() {
    draw(); // The user may have agreed to another price.
    const reply = await sendAsSeen('POST', target, body, { seen });
    clear();
    done(reply);
  }

  draw();
  return card('The price', shown, form({ submit: label, run }));
}

/**
 * The form, and the place where its price appears.
 * @param {Order} order
 */
export function pricedForm(order) {
  const draft = draftHere();
  const offer = h('div', { tabindex: -1, hidden: true });
  let edits = 0;

  function withdraw() {
    edits++;
    fill(offer);
    offer.hidden = true;
  }

  /** @param {Json} values */
  async function run(values) {
    withdraw();
    const pricedAt = edits;
    const priced = await offerOf(order, order.bodyOf?.(values) ?? values, () => [withdraw(), draft.forget()]);
    if (edits !== pricedAt) return;
    fill(offer, priced);
    offer.hidden = false;
    offer.focus();
    offer.scrollIntoView({ block: 'nearest' });
  }

  const { fields, beside } = order;
  const asking = draft.follow(form({ fields, submit: 'Show the price', run, edited: withdraw, beside }));
  return { asking, offer, notice: draft.notice };
}
