/** Who was charged how much, split into what the funds bear and what is left to pay. */

import { chart } from '../lib/chart.js';
import { h } from '../lib/dom.js';
import { hours, money, roughMoney } from '../lib/format.js';
import { table } from '../lib/table.js';
import { chargesAddress, chargesLink } from './charges.js';
import { tenantLink } from './links.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/api.js').Query} Query */

const LABEL_CHARACTERS = 22;

/**
 * @param {string} name
 * @param {Json[]} rows Each with a name or an id, a subsidy and a payable.
 * @param {(id: string) => Query} filtersOf That find a row's charges.
 */
export function costChart(name, rows, filtersOf) {
  const short = (/** @type {string} */ text) =>
    [...text].length > LABEL_CHARACTERS ? `${[...text].slice(0, LABEL_CHARACTERS - 1).join('')}…` : text;
  return chart({
    name,
    type: 'rows',
    labels: rows.map((row) => short(row.name ?? row.id)),
    addresses: rows.map(({ id }) => chargesAddress(filtersOf(id))),
    series: [
      { label: 'Subsidy', values: rows.map((row) => Number(row.subsidy)) },
      { label: 'Payable', values: rows.map((row) => Number(row.payable)) },
    ],
    format: roughMoney,
    empty: 'Nothing was charged in these months.',
  });
}

/**
 * The largest organisations, all others, and the total.
 * @param {string} name
 * @param {{ largest: Json[], others: Json, total: Json }} sums
 * @param {Query} scope The filters that find the total's charges.
 * @param {import('../lib/table.js').Column[]} [more]
 */
export function costTable(name, { largest, others, total }, scope, more = []) {
  const hasOthers = others.gpu_seconds !== 0 || others.gross !== '0.00';
  /** @param {Json} row */
  const label = (row) => (row === total ? h('strong', {}, 'Total') : (tenantLink(row.id, row.name) ?? 'All others'));
  /** @param {Json} row */
  const gross = (row) =>
    row === others ? money(row.gross) : chargesLink({ ...scope, organisation: row.id }, money(row.gross));
  return table(
    name,
    [
      { label: 'Organisation', cell: label },
      { label: 'GPU-hours', numeric: true, cell: (row) => hours(row.gpu_seconds) },
      { label: 'Gross', numeric: true, cell: gross },
      { label: 'Subsidy', numeric: true, cell: (row) => money(row.subsidy) },
      { label: 'Payable', numeric: true, cell: (row) => money(row.payable) },
      ...more,
    ],
    [...largest, ...(hasOthers ? [others] : []), total],
  );
}
