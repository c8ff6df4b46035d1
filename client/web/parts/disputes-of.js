/** The disputes about one job or reservation. */

import { getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { date, money } from '../lib/format.js';
import { badge, card } from '../lib/layout.js';
import { table } from '../lib/table.js';
import { disputeLink } from './links.js';

/**
 * Nothing, if there are none.
 * @param {{ job: string } | { reservation: string }} subject
 */
export async function disputesOf(subject) {
  const disputes = await getAll('/v1/disputes', subject);
  /** @type {import('../lib/table.js').Column[]} */
  const columns = [
    { label: 'Dispute', cell: ({ id }) => disputeLink(id) },
    { label: 'State', cell: ({ state }) => badge(state) },
    { label: 'Opened', cell: ({ opened_at }) => date(opened_at) },
    { label: 'Reason', cell: ({ reason }) => h('p', {}, reason) },
    { label: 'Gross in dispute', numeric: true, cell: ({ gross }) => gross && money(gross) },
    {
      label: 'Gross refunded',
      numeric: true,
      cell: ({ state, refunded_gross }) => (state === 'upheld' ? money(refunded_gross) : null),
    },
  ];
  return disputes.length > 0 && card('Disputes', table('disputes', columns, disputes));
}
