/** One dispute: what is at stake, its charges, and how it was decided. */

import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { hours, money, month, time } from '../lib/format.js';
import { badge, card, empty, facts, note, page, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { chargeList, chargesLink } from '../parts/charges.js';
import { AMOUNTS, disputeActions, isCharged } from '../parts/dispute-actions.js';
import { jobLink, namedTenantLink, reservationLink } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} dispute */
function atStake(dispute) {
  if (!isCharged(dispute)) return note('info', 'All that is disputed has been given back since.');
  return stats(AMOUNTS.map(({ name, label, show }) => ({ label: `${label} in dispute`, value: show(dispute[name]) })));
}

/** @param {Json} dispute */
function decision(dispute) {
  if (dispute.state === 'open') return empty('It awaits an administrator. No money moves until it is upheld.');
  const isUpheld = dispute.state === 'upheld';
  const refunds = { job: dispute.job, reservation: dispute.reservation, kind: 'refund' };
  return [
    h('p', {}, dispute.answer),
    facts([
      ['Decided', time(dispute.decided_at)],
      ['By', dispute.decided_by],
      ['GPU-hours returned', isUpheld && hours(dispute.refunded_gpu_seconds)],
      ['Refunded to the tenant', isUpheld && money(dispute.refunded_payable)],
      ['Subsidy returned', isUpheld && money(dispute.refunded_subsidy)],
    ]),
    isUpheld && h('p', {}, chargesLink(refunds, `Every refund of this ${dispute.job ? 'job' : 'reservation'}`)),
  ];
}

/** @type {import('../routes.js').View} */
export default async function disputeView({ params: { id } }) {
  const dispute = await get(path`/v1/disputes/${id}`);
  const { tenant, job, charge, period } = dispute;
  const opener = session.role === 'provider' ? tenant : [dispute.opened_by, ', of ', await namedTenantLink(tenant)];
  return page(
    `Dispute ${id}`,
    { lead: ['Opened by ', opener], actions: disputeActions(dispute) },
    dispute.state === 'open' && atStake(dispute),
    card(
      'What is disputed',
      h('p', {}, dispute.reason ?? 'This dispute is older than the rule that shows a provider its words.'),
      facts([
        ['State', badge(dispute.state)],
        ['Against', dispute.providers.join(', ')],
        ['Job', jobLink(job)],
        ['Reservation', reservationLink(dispute.reservation)],
        ['Month', month(period)],
        ['Opened', time(dispute.opened_at)],
      ]),
    ),
    card('The decision', decision(dispute)),
    charge === null
      ? card("The job's charges", chargeList({ tenant, job, from: period }))
      : card('The charge', chargeList({ tenant, entry: charge })),
  );
}
