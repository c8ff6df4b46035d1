/** A quota's hours and subsidy: used, held and left. */

import { h } from '../lib/dom.js';
import { hours, money, percent, time } from '../lib/format.js';
import { badge, columns, meter, note } from '../lib/layout.js';
import { chargesLink } from './charges.js';

/**
 * @template {string | number} Amount
 * @param {string} title
 * @param {Amount[]} amounts Used, held and the rest.
 * @param {(amount: Amount) => string} format
 * @param {string} rest What the last is called.
 * @param {string} quota
 */
function gauge(title, amounts, format, rest, quota) {
  const parts = ['Used', 'Held', rest].map((label, at) => ({
    label,
    size: Number(amounts[at]),
    text: at === 0 ? chargesLink({ quota }, format(amounts[at])) : format(amounts[at]),
  }));
  return h('div', { class: 'stack' }, h('h3', {}, title), meter(parts));
}

/**
 * None is coming after its end, or while it holds hours for a job or a booking.
 * @param {import('../lib/api.js').Json} quota
 */
export function lapseIsComing({ state, lapses_at, ends_at, lapse_is_put_off }) {
  return state !== 'ended' && lapses_at && lapses_at < ends_at && !lapse_is_put_off;
}

/** @param {import('../lib/api.js').Json} quota */
export function balance(quota) {
  const seconds = [quota.used_gpu_seconds, quota.held_gpu_seconds, quota.available_gpu_seconds];
  const subsidy = [quota.subsidy_used, quota.subsidy_held, quota.subsidy_available];
  const hasEnded = quota.state === 'ended';
  return [
    hasEnded
      ? note(
          'info',
          `It ${quota.end_reason === 'lapsed' ? 'lapsed' : 'ended'} on ${time(quota.ends_at)}, and has nothing left.`,
        )
      : lapseIsComing(quota) &&
        note('warn', `It lapses on ${time(quota.lapses_at)}, unless its use has started by then.`),
    columns(
      gauge(`${hours(quota.limit_gpu_seconds)} GPU-hours`, seconds, hours, hasEnded ? 'Taken back' : 'Left', quota.id),
      Number(quota.subsidy_cap) > 0 &&
        gauge(
          `${percent(quota.subsidy_percent)} subsidy, up to ${money(quota.subsidy_cap)}`,
          subsidy,
          money,
          hasEnded ? 'Returned to the fund' : 'Left',
          quota.id,
        ),
    ),
    h(
      'p',
      { class: 'hint' },
      'What is held is set aside for open jobs and reservations. Hours that a job does not use return, but booked hours do not.',
    ),
  ];
}

/** @param {import('../lib/api.js').Json} quota */
export function quotaState(quota) {
  return badge(quota.end_reason === 'lapsed' ? 'lapsed' : quota.state);
}
