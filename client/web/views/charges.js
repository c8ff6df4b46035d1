/** The charges that the address's filters find, newest first. */

import { linkButton } from '../lib/address.js';
import { money, month, percent, words } from '../lib/format.js';
import { card, facts, page } from '../lib/layout.js';
import { chargeList } from '../parts/charges.js';
import { jobLink, quotaLink, reservationLink, tenantLink } from '../parts/links.js';

/** @type {Record<string, [string, ((value: string) => import('../lib/dom.js').Content)?]>} */
const FILTERS = {
  entry: ['Charge'],
  period: ['Booked in', month],
  from: ['Booked from', month],
  to: ['Through', month],
  used_in: ['Used in', month],
  tenant: ['Tenant', (id) => tenantLink(id)],
  organisation: ['Tenant, with those below it', (id) => tenantLink(id)],
  category: ['Present category', words],
  quota: ['Quota', quotaLink],
  award: ['Quota, with all passed down', quotaLink],
  fund: ['Fund'],
  unfunded: ['Fund', () => 'None'],
  job: ['Job', jobLink],
  reservation: ['Reservation', reservationLink],
  provider: ['Provider'],
  region: ['Present region'],
  model: ['Model'],
  instance_type: ['Instance type'],
  rate: ['Rate', (rate) => (/\.\d\d$/.test(rate) ? money(rate) : rate)],
  subsidy_percent: ['Subsidy', (share) => percent(Number(share))],
};

/** @type {import('../routes.js').View} */
export default async function charges({ query }) {
  const given = Object.entries(FILTERS).filter(([name]) => query[name]);
  const isNarrowed = given.length > 0;
  return page(
    'Charges',
    {
      lead: 'Every statement, claim and report is a sum of these. A refund is a charge below zero.',
      actions: isNarrowed && linkButton('/charges', 'All charges'),
    },
    isNarrowed &&
      card('Only those with', facts(given.map(([name, [label, show = String]]) => [label, show(query[name])]))),
    // All of the query is sent, so that a mistyped filter is refused and does not find too much.
    card('', chargeList(query, { byKind: true })),
  );
}
