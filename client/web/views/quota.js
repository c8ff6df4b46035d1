/** One quota: what is left, how long it will last, its terms, and what draws on it. */

import { link } from '../lib/address.js';
import { get, getAll, path } from '../lib/api.js';
import { hours, money, percent, time } from '../lib/format.js';
import { card, facts, page } from '../lib/layout.js';
import { pagedTable } from '../lib/table.js';
import { balance, quotaState } from '../parts/balance.js';
import { burnDown } from '../parts/burn-down.js';
import { chargesLink } from '../parts/charges.js';
import { jobList } from '../parts/job-list.js';
import { namedTenantLink, oversees, quotaLink } from '../parts/links.js';
import { quotaActions } from '../parts/quota-actions.js';
import { reservationColumns } from '../parts/reservation-columns.js';

/** @param {import('../lib/api.js').Json} quota */
function terms(quota) {
  return facts([
    ['State', quotaState(quota)],
    ['Starts', time(quota.starts_at)],
    ['Ends', time(quota.ends_at)],
    ['Fund', quota.fund && oversees() ? link(path`/funds/${quota.fund}`, quota.fund) : quota.fund],
    ['Passed down from', oversees() ? quotaLink(quota.parent) : quota.parent],
    ['Only the models', quota.models.join(', ')],
    ['Only the providers', quota.providers.join(', ')],
    ['Most GPUs at once', quota.max_gpus],
    ['Loses idle hours', quota.loses_idle && 'Yes'],
    ['Plan of use', quota.plan.map(percent).join(', ')],
    ['Idle GPU-hours lost', quota.lost_gpu_seconds > 0 && hours(quota.lost_gpu_seconds)],
    ['Gross so far', chargesLink({ quota: quota.id }, money(quota.gross))],
    ['Payable so far', chargesLink({ quota: quota.id }, money(quota.payable))],
  ]);
}

/** @type {import('../routes.js').View} */
export default async function quotaView({ params: { id } }) {
  const quota = await get(path`/v1/quotas/${id}`);
  const bookings = (await getAll('/v1/reservations', { tenant: quota.tenant })).filter((each) => each.quota === id);
  return page(
    id,
    { lead: ['A quota of ', await namedTenantLink(quota.tenant)], actions: quotaActions(quota) },
    card('Used, held and left', balance(quota)),
    card(quota.state === 'ended' ? 'How it was used' : 'How long it will last', burnDown(quota)),
    card('Terms', terms(quota)),
    bookings.length > 0 && card('Reservations', pagedTable('reservations', reservationColumns(), bookings)),
    card('Jobs', jobList({ quota: id }, 'No job has drawn on it.')),
  );
}
