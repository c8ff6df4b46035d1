/** What a reservation books, and what it costs at best and at worst. */

import { count, hours, money, percent, time } from '../lib/format.js';
import { facts, stats } from '../lib/layout.js';
import { quotaLink } from './links.js';

/** @param {import('../lib/api.js').Json} reservation */
export function booking(reservation) {
  // Once hours have passed, neither case need still be possible.
  const isAhead = reservation.usable_gpu_seconds === reservation.booked_gpu_seconds;
  const whole = [
    {
      label: 'Price of the term',
      value: money(reservation.booked_gross),
      hint: `Hours that are used get ${percent(reservation.subsidy_percent)} subsidy`,
    },
  ];
  const cases = [
    {
      label: 'Payable if all of it is used',
      value: money(reservation.min_payable),
      hint: `The subsidy pays ${money(reservation.max_subsidy)}`,
    },
    { label: 'Payable if none is used', value: money(reservation.booked_gross), hint: 'Idle hours get no subsidy' },
  ];
  return [
    stats([...(isAhead ? cases : whole), { label: 'GPU-hours booked', value: hours(reservation.booked_gpu_seconds) }]),
    facts([
      ['Instances', `${count(reservation.instances)} × ${reservation.instance_type}`],
      ['Rate', `${money(reservation.rate)} an hour each`],
      ['Cluster', `${reservation.provider}/${reservation.cluster}`],
      ['Quota', quotaLink(reservation.quota)],
      ['From', time(reservation.starts_at)],
      ['Until', time(reservation.ends_at)],
    ]),
  ];
}
