/** One reservation: how much of it is used and owed, and ending it early. */

import { linkButton } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { hours, money, time, words } from '../lib/format.js';
import { badge, card, facts, meter, page, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { sendAsSeen } from '../lib/writes.js';
import { booking } from '../parts/booking.js';
import { chargesLink } from '../parts/charges.js';
import { disputesOf } from '../parts/disputes-of.js';
import { jobList } from '../parts/job-list.js';
import { namedTenantLink } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} reservation */
function ending(reservation) {
  const target = path`/v1/reservations/${reservation.id}`;
  const seen = [{ target, record: reservation, shown: [{ name: 'state', label: 'State', show: words }] }];

  /** @param {string} verb */
  async function close(verb) {
    const { state, owed } = await sendAsSeen('POST', `${target}/${verb}`, undefined, { seen });
    return state === 'cancelled'
      ? 'The reservation is cancelled.'
      : `The reservation has ended, and ${money(owed)} is owed for it.`;
  }

  if (reservation.state === 'pending' && ['admin', 'manager'].includes(session.role)) {
    return action({
      label: 'Cancel the reservation',
      kind: 'danger',
      explain: 'It has not begun, so this costs nothing. Its GPUs go back to the pool. This cannot be undone.',
      run: () => close('cancel'),
    });
  }
  if (reservation.state !== 'active' || session.role !== 'admin') return null;
  return action({
    label: 'End it now',
    kind: 'danger',
    explain: async () =>
      `Only the time that has passed is billed, for which ${money((await get(target)).owed)} is owed so far. ` +
      'Its jobs are told to stop. This cannot be undone.',
    run: () => close('end'),
  });
}

/** @param {Json} reservation */
function standing(reservation) {
  const { id, tenant, state, used_gpu_seconds, unreported_gpu_seconds, idle_gpu_seconds, unbilled_idle_gpu_seconds } =
    reservation;
  const part = (/** @type {string} */ label, /** @type {number} */ size) => ({ label, size, text: hours(size) });
  const unlessNothing = (/** @type {string} */ amount) => amount !== '0.00' && money(amount);
  return card(
    { title: 'Where it stands', actions: chargesLink({ reservation: id, tenant }, 'Its charges') },
    stats([
      { label: 'Owed so far', value: money(reservation.owed), hint: 'Before tax, and less any refunds' },
      {
        label: 'GPU-hours that can still be used',
        value: hours(reservation.usable_gpu_seconds),
        hint: reservation.held_gpu_seconds > 0 && `Its open jobs hold ${hours(reservation.held_gpu_seconds)}`,
      },
    ]),
    meter([
      part('Used', used_gpu_seconds + unreported_gpu_seconds),
      part('Idle', idle_gpu_seconds + unbilled_idle_gpu_seconds),
      part('Still usable', reservation.usable_gpu_seconds),
    ]),
    facts([
      ['Billed as payable', money(reservation.payable)],
      ['Of which idle', unlessNothing(reservation.idle_gross)],
      ['Not yet billed', unlessNothing(reservation.unbilled_payable)],
      ['Refunded', unlessNothing(reservation.refunded_payable)],
      ['Subsidy so far', money(reservation.subsidy)],
      ['Idle time billed until', reservation.billed_until !== reservation.starts_at && time(reservation.billed_until)],
    ]),
    state === 'active' &&
      h('p', { class: 'hint' }, 'Idle hours are billed when the month or the term ends, with no subsidy.'),
  );
}

/** @type {import('../routes.js').View} */
export default async function reservationView({ params: { id } }) {
  const reservation = await get(path`/v1/reservations/${id}`);
  const { tenant, state } = reservation;
  const isProvider = session.role === 'provider';
  const [owner, disputes] = await Promise.all([
    isProvider ? tenant : namedTenantLink(tenant),
    disputesOf({ reservation: id }),
  ]);
  const takesJobs = tenant === session.me?.tenant && (state === 'active' || state === 'pending');
  return page(
    id,
    {
      lead: ['A reservation of ', owner, ' ', badge(state)],
      actions: [
        takesJobs && linkButton(withQuery('/submit', { reservation: id }), 'Run a job on it'),
        ending(reservation),
      ],
    },
    (state === 'active' || state === 'ended') && standing(reservation),
    disputes,
    card('What is booked', booking(reservation)),
    !isProvider && card('Jobs', jobList({ reservation: id }, 'No job has run on it.')),
  );
}
