/** Providers' quarterly claims for subsidy. */

import { link } from '../lib/address.js';
import { path } from '../lib/api.js';
import { money, month } from '../lib/format.js';
import { badge } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';

/** @param {import('../lib/api.js').Json} claim In a list, or as a document. */
export function claimState({ closed, outstanding }) {
  if (!closed) return badge('open');
  if (outstanding.startsWith('-')) return badge('provider_owes');
  return badge(outstanding === '0.00' ? 'paid' : 'due');
}

/** @param {{ prefix?: string, provider?: string }} [options] */
export function claimList({ prefix = 'claims-', provider } = {}) {
  const isOwn = session.role === 'provider';
  return list({
    name: 'claims',
    path: '/v1/claims',
    search: !isOwn,
    filters: [{ name: 'state', label: 'State', choices: ['open', 'due', 'paid', 'provider_owes'] }],
    prefix,
    query: { provider, order: 'newest' },
    empty: 'No claims yet. One starts with the first subsidised charge of a quarter.',
    columns: [
      {
        label: 'Quarter from',
        cell: (claim) => link(path`/claims/${claim.provider}/${claim.quarter}`, month(claim.quarter)),
      },
      ...(isOwn
        ? []
        : [{ label: 'Provider', cell: (/** @type {import('../lib/api.js').Json} */ claim) => claim.provider }]),
      { label: 'State', cell: claimState },
      { label: 'Subsidy', numeric: true, cell: (claim) => money(claim.subsidy) },
      { label: 'Paid', numeric: true, cell: (claim) => money(claim.paid) },
      { label: 'Deducted', numeric: true, cell: (claim) => money(claim.deductions) },
      { label: 'Outstanding', numeric: true, cell: (claim) => money(claim.outstanding) },
    ],
  });
}
