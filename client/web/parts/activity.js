/** The charts of GET /v1/reports/activity. */

import { link } from '../lib/address.js';
import { path } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { count, date, duration, percent } from '../lib/format.js';
import { card, columns, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { chargesAddress, chargesLink } from './charges.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/api.js').Query} Query */

const NO_TELEMETRY = 'No agent has sent measurements in these months.';

/** @param {Json[]} days */
const dayLabels = (days) => days.map(({ id }) => date(`${id}T00:00:00${session.info.utc_offset}`));

/** @type {(part: number, whole: number) => number | null} */
const share = (part, whole) => (whole > 0 ? Math.round((1000 * part) / whole) / 10 : null);

/** @type {(value: number | null, unit: number) => number | null} */
const inUnits = (value, unit) => (value === null ? null : value / unit);

/**
 * @param {string} name
 * @param {'bar' | 'rows'} type
 * @param {Json[]} rows
 * @param {{ labels?: string[], addresses?: (string | undefined)[] }} options
 */
function gpuTime(name, type, rows, { labels = rows.map(({ id }) => id), addresses }) {
  const hoursOf = (/** @type {string} */ field) => rows.map((row) => row[field] / 3600);
  const series = [
    { label: 'Busy', values: hoursOf('busy_gpu_seconds') },
    { label: 'Idle', values: hoursOf('idle_gpu_seconds'), colour: '#b9c6d6' },
    { label: 'Down', values: hoursOf('down_gpu_seconds'), colour: '#d55e00' },
  ];
  const empty = 'No provider had GPUs in the pool in these months.';
  return card(name, chart({ name, type, labels, addresses, series, format: (value) => count(value, 1), empty }));
}

/**
 * @param {string} name
 * @param {Json[]} days
 * @param {Record<string, (day: Json) => number | null>} figures By their labels.
 * @param {(value: number) => string} format
 * @param {string} empty
 */
function daily(name, days, figures, format, empty) {
  const series = Object.entries(figures).map(([label, figure]) => ({ label, values: days.map(figure) }));
  return card(name, chart({ name, type: 'bar', labels: dayLabels(days), series, format, empty }));
}

/**
 * @param {Json} total
 * @param {Query} scope
 */
function headline(total, scope) {
  const { busy_gpu_seconds: busy, idle_gpu_seconds: idle, down_gpu_seconds: down, attempts } = total;
  const all = busy + idle + down;
  return stats([
    {
      label: 'GPUs busy',
      value: percent(share(busy, all)),
      hint: chargesLink(scope, `${count(busy / 3600)} GPU-hours`),
    },
    {
      label: 'GPUs down',
      value: percent(share(down, all)),
      hint: link(
        scope.provider ? path`/providers/${String(scope.provider)}` : '/providers',
        `${count(down / 3600)} GPU-hours`,
      ),
    },
    {
      label: 'Mean queue time',
      value: duration(total.mean_queue_seconds),
      hint: link('/jobs?state=queued', 'Jobs that wait now'),
    },
    {
      label: 'Failure rate',
      value: percent(share(total.attempts_failed + total.attempts_dropped, attempts)),
      hint: [
        `of ${count(attempts)} ${attempts === 1 ? 'attempt' : 'attempts'}. `,
        link('/jobs?state=failed', 'Failed jobs'),
      ],
    },
    { label: 'Duty cycle', value: percent(total.duty_percent), hint: 'of the time measured' },
  ]);
}

/**
 * @param {Json} report
 * @param {Query} scope Its months, model and provider.
 */
export function activity({ total, days, models, providers }, scope) {
  /** @type {(filter: string, rows: Json[]) => HTMLElement} */
  const by = (filter, rows) =>
    gpuTime(`GPU-hours by ${filter}`, 'rows', rows, {
      addresses: rows.map(({ id }) => chargesAddress({ ...scope, [filter]: id })),
    });
  const waitUnit = total.mean_queue_seconds > 3600 ? { seconds: 3600, name: 'h' } : { seconds: 60, name: 'min' };
  return [
    headline(total, scope),
    gpuTime('GPU-hours by day', 'bar', days, { labels: dayLabels(days) }),
    columns(by('model', models), by('provider', providers)),
    columns(
      daily(
        'Queue time',
        days,
        { 'Mean wait': (day) => inUnits(day.mean_queue_seconds, waitUnit.seconds) },
        (wait) => `${count(wait, 1)} ${waitUnit.name}`,
        'No job had to wait in these months.',
      ),
      daily(
        'Failure rate',
        days,
        {
          'The job failed': (day) => share(day.attempts_failed, day.attempts),
          'The provider dropped it': (day) => share(day.attempts_dropped, day.attempts),
        },
        percent,
        'No attempt failed in these months.',
      ),
    ),
    columns(
      daily('Duty cycle', days, { 'Time spent computing': (day) => day.duty_percent }, percent, NO_TELEMETRY),
      daily(
        'Memory use',
        days,
        { 'Mean peak on one GPU': (day) => inUnits(day.mean_memory_peak_mib, 1024) },
        (gib) => `${count(gib, 1)} GiB`,
        NO_TELEMETRY,
      ),
    ),
  ];
}
