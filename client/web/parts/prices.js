/** The four prices that a rate and a bid both have, each for one instance for an hour. */

import { h } from '../lib/dom.js';
import { count, money } from '../lib/format.js';

/** @typedef {import('../lib/api.js').Json} Json */

const PRICES = Object.entries({
  on_demand: 'On demand',
  reserved_1m: 'Reserved, 1 month',
  reserved_6m: 'Reserved, 6 months',
  reserved_12m: 'Reserved, 12 months',
});

/** @type {import('../lib/table.js').Column[]} */
export const PRICE_COLUMNS = PRICES.map(([name, label]) => ({
  label: label.replace('Reserved,', 'For'),
  numeric: true,
  cell: (row) => money(row[name]),
}));

/**
 * @param {Json} present
 * @returns {import('../lib/fields.js').Field[]}
 */
export function priceFields(present) {
  return PRICES.map(([name, label]) => ({
    name,
    label,
    type: 'money',
    required: name === 'on_demand',
    value: present[name],
  }));
}

/** @type {import('../lib/table.js').Column[]} */
export const TYPE_COLUMNS = [
  { label: 'Instance type', cell: (rate) => rate.instance_type },
  {
    label: 'GPUs',
    cell: (rate) => `${count(rate.gpus)} × ${rate.model}${rate.fraction ? ` (${rate.fraction} of a GPU)` : ''}`,
  },
];

/**
 * @param {Json} bid
 * @param {Json} rate
 */
export function isAbove(bid, rate) {
  return PRICES.some(([name]) => bid[name] && rate[name] && Number(bid[name]) > Number(rate[name]));
}

/** @param {Json[]} rows */
function inWords(rows) {
  const lines = rows.flatMap((row) =>
    PRICES.filter(([name]) => row[name]).map(([name, label]) =>
      h('div', {}, `${rows.length > 1 ? `${row.instance_type}: ` : ''}${label} ${money(row[name])}`),
    ),
  );
  return lines.length > 0 ? lines : 'None';
}

/**
 * That the user saw these rates or bids, and no others, in a list.
 * @param {string} target
 * @param {string} label
 * @param {Json[]} items
 * @returns {import('../lib/writes.js').Sight}
 */
export function pricesSeen(target, label, items) {
  return { target, record: { items }, shown: [{ name: 'items', label, show: inWords }] };
}
