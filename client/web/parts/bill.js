/** A bill of materials, to read or to edit. While it is edited its sums come from the listed rates;
 * the pool prices it for itself when it is sent. */

import { Problem } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { dialog, form } from '../lib/form.js';
import { count, money, sumMoney } from '../lib/format.js';
import { card, empty } from '../lib/layout.js';
import { table } from '../lib/table.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */
/** @typedef {import('../lib/table.js').Column} Column */

/** @type {Record<string, string>} */
const TERMS = {
  on_demand: 'On demand',
  reserved_1m: 'Reserved for 1 month',
  reserved_6m: 'Reserved for 6 months',
  reserved_12m: 'Reserved for 12 months',
};

/** @type {Column[]} */
const COLUMNS = [
  { label: 'Item', cell: (line) => line.instance_type ?? line.description },
  { label: 'Term', cell: (line) => TERMS[line.term] ?? '' },
  { label: 'Instances', cell: (line) => (line.instance_type ? count(line.instances) : ''), numeric: true },
  { label: 'Hours each', cell: (line) => (line.instance_type ? count(line.hours) : ''), numeric: true },
  { label: 'Hourly rate', cell: (line) => (line.instance_type ? money(line.rate) : ''), numeric: true },
  { label: 'Amount', cell: (line) => money(line.amount), numeric: true },
];

/** @param {Json[]} lines */
function totalOf(lines) {
  return lines.every((line) => line.amount) ? sumMoney(lines.map((line) => line.amount)) : null;
}

/**
 * @param {Json[]} lines
 * @param {Column[]} [more]
 */
export function billTable(lines, more = []) {
  return [
    table('Bill', [...COLUMNS, ...more], lines),
    h('p', { class: 'numeric' }, 'In all ', h('strong', {}, money(totalOf(lines)))),
  ];
}

/**
 * Exact, and written with two decimals.
 * @param {string} amount
 * @param {bigint} factor
 */
function times(amount, factor) {
  const [whole, fraction = ''] = amount.split('.');
  return sumMoney([String(BigInt(whole + fraction.padEnd(2, '0')) * factor)]);
}

/**
 * A line whose rate is not listed has no amount.
 * @param {Json} line
 * @param {Json[]} rates
 * @returns {Json}
 */
function priced(line, rates) {
  if (!line.instance_type) return { ...line, amount: times(line.amount, 1n) };
  const rate = rates.find((each) => each.instance_type === line.instance_type)?.[line.term];
  return { ...line, rate, amount: rate && times(rate, BigInt(line.instances) * BigInt(line.hours)) };
}

/**
 * @param {Json[]} rates
 * @returns {Field[]}
 */
function gpuFields(rates) {
  return [
    {
      name: 'instance_type',
      label: 'Instance type',
      required: true,
      choices: rates.map((rate) => [rate.instance_type, `${rate.instance_type} · ${money(rate.on_demand)} an hour`]),
    },
    {
      name: 'term',
      label: 'Term',
      required: true,
      choices: Object.entries(TERMS),
      value: 'on_demand',
      hint: 'It sets the price, and books nothing.',
    },
    { name: 'instances', label: 'Instances', type: 'integer', required: true, value: 1 },
    { name: 'hours', label: 'Hours of each', type: 'integer', required: true },
  ];
}

/** @type {Field[]} */
const OTHER_FIELDS = [
  { name: 'description', label: 'Description', required: true, hint: 'Such as storage.' },
  { name: 'amount', label: 'Amount', type: 'money', required: true },
];

/** @param {Json} line As priced. */
function check(line) {
  const tooSmall = ['instances', 'hours'].find((field) => line[field] < 1);
  if (tooSmall) throw new Problem({ field: tooSmall, detail: 'Give 1 or more.' });
  if (!line.amount) throw new Problem({ field: 'term', detail: `${line.instance_type} has no price for this term.` });
  if (line.amount.startsWith('-')) throw new Problem({ field: 'amount', detail: 'A cost cannot be negative.' });
}

/**
 * @param {Json[]} start
 * @param {Json[]} rates Those in force.
 * @param {ReturnType<import('../lib/draft.js').draftHere>} draft
 */
export function billEditor(start, rates, draft) {
  /** @type {Json[]} */
  const lines = (draft.parts.lines ?? start).map((/** @type {Json} */ line) => priced(line, rates));
  /** @type {import('../lib/writes.js').Sight} The pool prices the bill afresh. */
  const sight = {
    target: 'reply',
    record: { bill: totalOf(lines) },
    shown: [{ name: 'bill', label: 'The bill in all', type: 'money' }],
  };
  const place = h('div', { class: 'stack', tabindex: -1 });
  const opener = (/** @type {string} */ label, /** @type {() => void} */ onclick) =>
    h('button', { type: 'button', onclick }, label);

  /**
   * @param {string} title
   * @param {Field[]} fields
   * @param {Json} [old] The line to replace.
   */
  function edit(title, fields, old) {
    dialog(title, (close) =>
      form({
        fields: fields.map((field) => ({ ...field, value: old?.[field.name] ?? field.value })),
        submit: old ? 'Change' : 'Add',
        beside: opener('Go back', close),
        async run(values) {
          const line = priced(values, rates);
          check(line);
          lines[old ? lines.indexOf(old) : lines.length] = line;
          close();
          changed();
          if (old) place.focus();
        },
      }),
    );
  }

  /** @param {Json} line */
  function lineActions(line) {
    return h(
      'div',
      { class: 'actions' },
      opener('Change', () => edit('Change the line', line.instance_type ? gpuFields(rates) : OTHER_FIELDS, line)),
      opener('Remove', () => {
        lines.splice(lines.indexOf(line), 1);
        changed();
        place.focus();
      }),
    );
  }

  function draw() {
    fill(
      place,
      lines.length
        ? billTable(lines, [{ label: 'Action', cell: lineActions }])
        : empty('Add the GPU time that you need. It is priced at the listed rates.'),
    );
  }

  function changed() {
    draft.keep('lines', lines);
    sight.record = { bill: totalOf(lines) };
    draw();
  }

  /** The lines as the API takes them. */
  function read() {
    if (!lines.some((line) => line.instance_type)) throw new Error('The bill has no GPU time. Add some first.');
    return lines.map(({ instance_type, term, instances, hours, description, amount }) =>
      instance_type ? { instance_type, term, instances, hours } : { description, amount },
    );
  }

  draw();
  const actions = [
    opener('Add GPU time', () => edit('Add GPU time', gpuFields(rates))),
    opener('Add another cost', () => edit('Add another cost', OTHER_FIELDS)),
  ];
  return { element: card({ title: 'Bill', actions }, place), read, sight };
}
