/** The charges that a figure is the sum of. Any figure can link to its own, by the filters of GET /v1/charges. */

import { link } from '../lib/address.js';
import { path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { hours, money, month, sumMoney, time, words } from '../lib/format.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { disputeChargeAction } from './dispute-actions.js';
import { disputeLink, jobLink, oversees, reservationLink, tenantColumn } from './links.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/api.js').Query} Query */

/**
 * Undefined for a reviewer, who sees sums alone.
 * @param {Query} filters
 */
export function chargesAddress(filters) {
  return session.role === 'reviewer' ? undefined : withQuery('/charges', filters);
}

/**
 * @param {Query} filters
 * @param {import('../lib/dom.js').Content} content
 */
export function chargesLink(filters, content) {
  const address = chargesAddress(filters);
  return address ? link(address, content) : content;
}

/** @param {import('../lib/dom.js').Content} content */
const hint = (content) => content && h('p', { class: 'hint' }, content);

/** @param {Json} charge */
function source({ job, job_name, reservation, provider, instance_type }) {
  return [
    job ? [jobLink(job), job_name && ` ${job_name}`] : reservationLink(reservation),
    hint(session.role === 'provider' ? instance_type : `${instance_type} at ${provider}`),
  ];
}

/**
 * @param {Json[]} charges
 * @param {boolean} isWhole
 */
function sums(charges, isWhole) {
  const sum = (/** @type {string} */ name) => money(sumMoney(charges.map((charge) => charge[name])));
  const gpuHours = hours(charges.reduce((total, charge) => total + charge.gpu_seconds, 0));
  return h(
    'p',
    { class: 'numeric' },
    isWhole ? 'In all ' : 'On this page ',
    `${gpuHours} GPU-hours: ${sum('gross')}, less a subsidy of ${sum('subsidy')}, is `,
    h('strong', {}, sum('payable')),
  );
}

/**
 * @param {Query} query
 * @param {{ byKind?: boolean }} [options] The reader may choose a kind.
 */
export function chargeList(query, { byKind } = {}) {
  const kinds = ['usage', 'reserved', 'idle', 'accepted', 'refund', 'retracted'];
  return list({
    name: 'charges',
    path: '/v1/charges',
    query: { ...query, order: 'newest' },
    filters: byKind ? [{ name: 'kind', label: 'Kind', choices: kinds }] : [],
    empty: 'Nothing has been charged.',
    below: sums,
    columns: [
      {
        label: 'Charge',
        cell: ({ entry, kind, from, period, mends }) => [
          `${words(kind)}, no.\u00a0`,
          oversees() ? link(path`/ledger/${entry}`, entry) : entry,
          hint(time(from)),
          hint(mends && `Booked in ${month(period)}`),
        ],
      },
      { label: 'For', cell: source },
      ...(query.tenant ? [] : tenantColumn()),
      { label: 'GPU-hours', numeric: true, cell: (charge) => hours(charge.gpu_seconds) },
      { label: 'Gross', numeric: true, cell: (charge) => money(charge.gross) },
      { label: 'Subsidy', numeric: true, cell: (charge) => money(charge.subsidy) },
      { label: 'Payable', numeric: true, cell: (charge) => money(charge.payable) },
      { label: 'Dispute', cell: (charge) => disputeLink(charge.dispute) ?? disputeChargeAction(charge) },
    ],
  });
}
