/** A provider's bids. The API replaces them all at once, so each change starts from those that stand. */

import { getAll, path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { card, later } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers } from './editing.js';
import { PRICE_COLUMNS, isAbove, priceFields, pricesSeen } from './prices.js';

/** @typedef {import('../lib/api.js').Json} Json */

const PAGE_MAX = 1000;

/**
 * Gives the function that sets one bid, or with null withdraws it.
 * @param {string} target
 * @param {string} instance_type
 * @param {Json} [bid] As the user saw it.
 */
function bidSetter(target, instance_type, bid) {
  const sight = pricesSeen(withQuery(target, { instance_type }), `The bid for ${instance_type}`, bid ? [bid] : []);
  return async (/** @type {Json | null} */ prices) => {
    const standing = await getAll(target);
    const others = standing.filter((each) => each.instance_type !== instance_type);
    const bids = prices ? [...others, { ...prices, instance_type }] : others;
    const seen = [sight, pricesSeen(withQuery(target, { limit: PAGE_MAX }), 'The bids', standing.slice(0, PAGE_MAX))];
    await sendAsSeen('PUT', target, { bids }, { seen, mayWarn: Boolean(prices), fields: priceFields({}) });
    return `The bid for ${instance_type} is ${prices ? 'set' : 'withdrawn'}.`;
  };
}

/**
 * @param {string} target
 * @param {Json} bid
 */
function bidActions(target, bid) {
  const set = bidSetter(target, bid.instance_type, bid);
  return h(
    'div',
    { class: 'actions' },
    action({ label: 'Change', title: `Change the bid for ${bid.instance_type}`, fields: priceFields(bid), run: set }),
    action({
      label: 'Withdraw',
      title: `Withdraw the bid for ${bid.instance_type}`,
      explain: "New work will be charged at the pool's rate.",
      run: () => set(null),
    }),
  );
}

/** @param {string} target */
function newBid(target) {
  /** @type {Map<string, ReturnType<typeof bidSetter>>} */
  let setters = new Map();
  return action({
    label: 'Add a bid',
    explain: "Prices are for one instance for an hour. None may be above the pool's rate.",
    async fields() {
      const [rates, bids] = await Promise.all([getAll('/v1/rates'), getAll(target)]);
      const choices = rates
        .map((rate) => rate.instance_type)
        .filter((type) => !bids.some((bid) => bid.instance_type === type));
      if (choices.length === 0) throw new Error('No instance type is left to bid for. Change a bid instead.');
      setters = new Map(choices.map((type) => [type, bidSetter(target, type)]));
      return [{ name: 'instance_type', label: 'Instance type', required: true, choices }, ...priceFields({})];
    },
    run: async ({ instance_type, ...prices }) => setters.get(instance_type)?.(prices),
  });
}

/**
 * @param {Json} bid
 * @param {Json | undefined} rate
 */
function typeWithNote(bid, rate) {
  const remark = rate ? isAbove(bid, rate) && "Above the pool's rate, which is charged instead" : 'No longer offered';
  return [bid.instance_type, remark && h('p', { class: 'hint' }, remark)];
}

/** @param {string} provider */
export function bidsCard(provider) {
  const target = path`/v1/providers/${provider}/bids`;
  const mayBid = administers() || session.role === 'provider';
  /** @type {import('../lib/table.js').Column} */
  const actions = { label: 'Actions', cell: (bid) => bidActions(target, bid) };
  return card(
    { title: 'Bids', actions: mayBid && newBid(target) },
    later(async () => {
      const rates = new Map((await getAll('/v1/rates')).map((rate) => [rate.instance_type, rate]));
      return list({
        name: 'bids',
        path: target,
        prefix: 'bids-',
        empty: "There are no bids, so the pool's rates are charged.",
        columns: [
          { label: 'Instance type', cell: (bid) => typeWithNote(bid, rates.get(bid.instance_type)) },
          ...PRICE_COLUMNS,
          ...(mayBid ? [actions] : []),
        ],
      });
    }),
  );
}
