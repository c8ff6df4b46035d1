/** Who gets the subsidy, and how much of what was awarded is used. */

import { get, getAll } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { count, date, hours, money, percent, words } from '../lib/format.js';
import { card, columns, empty, page, stats } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { chargesLink } from '../parts/charges.js';
import { chooser, monthsOf, oneOrAll, range, rangeStart } from '../parts/chooser.js';
import { costChart, costTable } from '../parts/cost-chart.js';
import { oversees, quotaLink, tenantLink } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/**
 * @param {Json} report
 * @param {import('../lib/api.js').Query} query
 */
function largestTenants({ largest, others, total }, query) {
  if (!largest.length) return empty('Nothing was charged in these months.');
  return costTable('Largest tenants', { largest, others, total }, query, [
    { label: 'Share of the subsidy', numeric: true, cell: (row) => percent(row.share_percent) },
  ]);
}

/** @param {Json[]} categories */
function uptakeChart(categories) {
  const inHours = (/** @type {(row: Json) => number} */ seconds) => categories.map((row) => seconds(row) / 3600);
  return chart({
    name: 'GPU-hours awarded, by category',
    type: 'rows',
    labels: categories.map(({ id }) => words(id)),
    series: [
      { label: 'Used', values: inHours((row) => row.used_gpu_seconds) },
      { label: 'Lost as idle', values: inHours((row) => row.lost_gpu_seconds), colour: '#d55e00' },
      {
        label: 'Not used',
        values: inHours((row) => row.awarded_gpu_seconds - row.used_gpu_seconds - row.lost_gpu_seconds),
        colour: '#b9c6d6',
      },
    ],
    format: (value) => count(value, 1),
    empty: 'Nothing has been awarded.',
  });
}

/** @param {import('../lib/api.js').Query} query */
function uptakeByQuota(query) {
  return list({
    name: 'quotas',
    path: '/v1/reports/uptake/quotas',
    query,
    empty: 'No quota was valid or charged in these months.',
    columns: [
      { label: 'Quota', cell: (row) => (oversees() ? quotaLink(row.quota) : row.quota) },
      { label: 'Tenant', cell: (row) => tenantLink(row.tenant) },
      { label: 'Ends', cell: (row) => date(row.ends_at) },
      { label: 'Hours awarded', numeric: true, cell: (row) => hours(row.awarded_gpu_seconds) },
      { label: 'Hours used so far', numeric: true, cell: (row) => hours(row.used_gpu_seconds) },
      { label: 'Uptake', numeric: true, cell: (row) => percent(row.used_percent) },
      {
        label: 'Subsidy',
        numeric: true,
        cell: (row) => chargesLink({ ...query, award: row.quota }, money(row.subsidy)),
      },
    ],
  });
}

/** @param {Record<string, string>} chosen */
async function report({ months, fund }) {
  const query = { from: rangeStart(months), fund };
  const [spent, uptake] = await Promise.all([get('/v1/reports/subsidy', query), get('/v1/reports/uptake', query)]);
  /** @type {(filter: string, rows: Json[]) => HTMLElement} */
  const by = (filter, rows) => costChart(`Charges by ${filter}`, rows, (id) => ({ ...query, [filter]: id }));
  return [
    stats([
      { label: 'Subsidy', value: chargesLink(query, money(spent.total.subsidy)), hint: monthsOf(spent) },
      { label: 'Payable by tenants', value: chargesLink(query, money(spent.total.payable)) },
      { label: 'GPU-hours', value: chargesLink(query, hours(spent.total.gpu_seconds)) },
      { label: 'Uptake', value: percent(uptake.total.used_percent), hint: 'of the hours awarded' },
    ]),
    columns(
      card(
        'By category',
        by(
          'category',
          spent.categories.map((/** @type {Json} */ row) => ({ ...row, name: words(row.id) })),
        ),
      ),
      card('GPU-hours awarded and used', uptakeChart(uptake.categories)),
    ),
    columns(card('By region', by('region', spent.regions)), card('By provider', by('provider', spent.providers))),
    card('Largest tenants', largestTenants(spent, query)),
    card('Uptake by quota', uptakeByQuota(query)),
  ];
}

/** @type {import('../routes.js').View} */
export default async function subsidy() {
  const funds = oversees() ? (await getAll('/v1/funds')).map(({ id }) => id) : [];
  return page(
    'Subsidy',
    { lead: 'Where the public money goes. An organisation counts together with all its sub-tenants.' },
    chooser([range('12'), ...(funds.length ? [oneOrAll('fund', 'Fund', funds)] : [])], report),
  );
}
