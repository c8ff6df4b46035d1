/** Charges that tenants have questioned, newest first. */

import { linkButton } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { date, money } from '../lib/format.js';
import { badge, card, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { disputeLink, jobLink, oversees, reservationLink, tenantColumn } from '../parts/links.js';

function heading() {
  if (oversees()) return { lead: 'Charges that tenants have questioned. Upholding a dispute refunds them.' };
  if (session.role === 'provider') {
    return { lead: 'Your charges that tenants have questioned. If an administrator upholds one, it is refunded.' };
  }
  return {
    lead: "To dispute all of a job's charges, open the job. An administrator decides.",
    actions: linkButton('/charges', 'Find a charge to dispute'),
  };
}

/** @type {import('../routes.js').View} */
export default async function disputes({ query: { tenant, provider } }) {
  const parties = [tenant && ` of ${tenant}`, provider && ` against ${provider}`].filter(Boolean).join('');
  return page(
    `Disputes${parties}`,
    heading(),
    card(
      '',
      list({
        name: 'disputes',
        path: '/v1/disputes',
        query: { tenant, provider, order: 'newest' },
        search: true,
        filters: [{ name: 'state', label: 'State', choices: ['open', 'upheld', 'rejected'] }],
        empty: 'Nothing has been disputed.',
        columns: [
          { label: 'Dispute', cell: ({ id }) => disputeLink(id) },
          { label: 'State', cell: (dispute) => badge(dispute.state) },
          ...tenantColumn(),
          { label: 'About', cell: (dispute) => jobLink(dispute.job) ?? reservationLink(dispute.reservation) },
          { label: 'Opened', cell: (dispute) => date(dispute.opened_at) },
          { label: 'Gross in dispute', numeric: true, cell: (dispute) => dispute.gross && money(dispute.gross) },
          {
            label: 'Gross refunded',
            numeric: true,
            cell: (dispute) => (dispute.state === 'upheld' ? money(dispute.refunded_gross) : null),
          },
          { label: 'Reason', cell: (dispute) => h('p', {}, dispute.reason) },
        ],
      }),
    ),
  );
}
