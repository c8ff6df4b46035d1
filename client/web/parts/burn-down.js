/** How fast a quota is being used, and when its hours and its subsidy would run out at that pace. */

import { getAll, path } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { h } from '../lib/dom.js';
import { count, date, inPoolTime } from '../lib/format.js';
import { empty, later, note } from '../lib/layout.js';
import { session } from '../lib/session.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {{ day: number, hours: number, subsidy: number }} Use A forecast is no account, so floats will do. */

const DAY_MS = 86400000;
const PACE_DAYS = 30;

/** @param {string | number} moment Gives its day in the pool, counted from 1970. */
const dayOf = (moment) => Math.floor(inPoolTime(moment).getTime() / DAY_MS);

/** @param {number} day */
const dateOf = (day) => date(day * DAY_MS - inPoolTime(0).getTime());

/**
 * @param {Use[]} uses
 * @param {'hours' | 'subsidy'} what
 * @param {number} day
 */
const usedAfter = (uses, what, day) => uses.reduce((sum, use) => sum + (use.day > day ? use[what] : 0), 0);

/**
 * What is held has not been used yet, so it counts as left.
 * @param {Json} quota
 * @param {Use[]} uses
 */
function forecast(quota, uses) {
  const [first, last] = [dayOf(quota.starts_at), dayOf(Date.parse(quota.ends_at) - 1)];
  const today = Math.min(dayOf(session.info.now), last);
  const days = Math.min(today - first + 1, PACE_DAYS);
  /** @type {(what: 'hours' | 'subsidy', left: number) => { left: number, pace: number, outOn: number }} */
  const outlook = (what, left) => {
    const pace = usedAfter(uses, what, today - days) / days;
    return { left, pace, outOn: pace > 0 ? today + Math.ceil(left / pace) : Infinity };
  };
  return {
    first,
    last,
    today,
    days,
    hours: outlook('hours', (quota.limit_gpu_seconds - quota.used_gpu_seconds) / 3600),
    subsidy: outlook('subsidy', Number(quota.subsidy_cap) - Number(quota.subsidy_used)),
  };
}

/** @typedef {ReturnType<typeof forecast>} Forecast */

/** @param {Forecast} forecast */
function verdict({ last, days, hours, subsidy }) {
  if (hours.left <= 0) return note('warn', 'All its hours are used.');
  if (hours.pace <= 0) return note('info', `Nothing was used in the last ${days} days.`);
  const pace = `At ${count(hours.pace, 1)} GPU-hours a day, as ${days > 1 ? `in the last ${days} days` : 'today'}, `;
  const hoursFate = hours.outOn > last ? 'last until the quota ends' : `run out on ${dateOf(hours.outOn)}`;
  const subsidyFirst = subsidy.outOn < hours.outOn && subsidy.outOn <= last;
  const subsidyFate = subsidy.left > 0 ? `runs out sooner, on ${dateOf(subsidy.outOn)}` : 'is used up';
  return note(
    hours.outOn <= last || subsidyFirst ? 'warn' : 'good',
    pace,
    h('strong', {}, `the hours ${hoursFate}.`),
    subsidyFirst && ` The subsidy ${subsidyFate}.`,
  );
}

/**
 * @param {Forecast} forecast
 * @param {Use[]} uses
 * @param {boolean} isActive
 */
function picture({ first, last, today, hours }, uses, isActive) {
  const looksAhead = isActive && hours.pace > 0;
  const end = looksAhead ? Math.min(hours.outOn, last) : today;
  const days = Array.from({ length: end - first + 2 }, (_, index) => first - 1 + index);
  const past = days.map((day) => (day > today ? null : hours.left + usedAfter(uses, 'hours', day)));
  const ahead = days.map((day) => (day < today ? null : Math.max(hours.left - hours.pace * (day - today), 0)));
  return chart({
    name: 'GPU-hours not yet used',
    type: 'line',
    labels: days.map((day) => (day < first ? 'Start' : dateOf(day))),
    series: [
      { label: 'GPU-hours not yet used', values: past },
      ...(looksAhead ? [{ label: 'At this pace', values: ahead, dashed: true }] : []),
    ],
    format: (value) => count(value),
  });
}

/** @param {Json} quota */
export function burnDown(quota) {
  return later(async () => {
    /** @type {Json[]} */
    const items = await getAll(path`/v1/quotas/${quota.id}/days`);
    if (items.length === 0)
      return empty('Nothing has been charged to it. Once something has, you will see how long it lasts.');
    const uses = items.map((item) => ({
      day: Date.parse(item.day) / DAY_MS,
      hours: item.gpu_seconds / 3600,
      subsidy: Number(item.subsidy),
    }));
    const outlook = forecast(quota, uses);
    const isActive = quota.state === 'active';
    return [isActive && verdict(outlook), picture(outlook, uses, isActive)];
  });
}
