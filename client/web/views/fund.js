/** A fund: what is left of it, each financial year's use, and the quotas that draw on it. */

import { linkButton } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { h } from '../lib/dom.js';
import { downloadButton } from '../lib/download.js';
import { action } from '../lib/form.js';
import { date, hours, inPoolTime, money, month, roughMoney, sumMoney } from '../lib/format.js';
import { badge, card, empty, facts, meter, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list, pagedTable } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { quotaState } from '../parts/balance.js';
import { chargesLink } from '../parts/charges.js';
import { chooser, monthsOf } from '../parts/chooser.js';
import { quotaLink, tenantLink } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} fund */
function changing(fund) {
  const target = path`/v1/funds/${fund.id}`;
  /** @type {import('../lib/fields.js').Field[]} */
  const fields = [{ name: 'budget', label: 'Budget', type: 'money', required: true, value: fund.budget }];
  const seen = [{ target, record: fund, shown: fields }];
  return action({
    label: 'Change the budget',
    explain: `Quotas have committed ${money(fund.committed)}, so it cannot be less than that.`,
    fields,
    async run(values) {
      const { budget } = await sendAsSeen('PATCH', target, values, { seen });
      return `The budget is now ${money(budget)}.`;
    },
  });
}

/** @param {Json} fund */
function balance({ committed, subsidy_used: used, available }) {
  const parts = [
    ['Used', used],
    ['Committed, not yet used', sumMoney([committed, `-${used}`])],
    ['Available', available],
  ];
  return meter(parts.map(([label, amount]) => ({ label, size: Number(amount), text: money(amount) })));
}

/**
 * The fund's financial years, latest first. Each is known by the year in which it starts.
 * @param {Json} fund
 * @param {number} firstMonth 1 for January.
 * @returns {[string, string][]}
 */
function years(fund, firstMonth) {
  const [first, last] = [fund.created_at, session.info.now]
    .map(inPoolTime)
    .map((local) => local.getUTCFullYear() - Number(local.getUTCMonth() + 1 < firstMonth));
  return Array.from({ length: last - first + 1 }, (_, age) => last - age).map((year) => [
    String(year),
    firstMonth === 1 ? String(year) : `${year}–${String(year + 1).slice(2)}`,
  ]);
}

/**
 * @param {string} fund
 * @param {Json[]} lines
 */
function use(fund, lines) {
  if (!lines.length) return [empty('No subsidy was drawn in this year.')];
  const periods = [...new Set(lines.map(({ period }) => period))];
  const subsidyIn = (/** @type {string} */ period) =>
    Number(sumMoney(lines.filter((line) => line.period === period).map(({ subsidy }) => subsidy)));
  return [
    chart({
      name: 'Subsidy by month',
      type: 'bar',
      labels: periods.map(month),
      series: [{ label: 'Subsidy', values: periods.map(subsidyIn) }],
      format: roughMoney,
    }),
    pagedTable(
      'months',
      [
        { label: 'Month', cell: (line) => [month(line.period), line.mends && ` (corrects ${month(line.mends)})`] },
        { label: 'Provider', cell: (line) => line.provider_name },
        { label: 'GPU-hours', numeric: true, cell: (line) => hours(line.gpu_seconds) },
        { label: 'Gross', numeric: true, cell: (line) => money(line.gross) },
        {
          label: 'Subsidy',
          numeric: true,
          cell: ({ period, mends, provider, subsidy }) =>
            chargesLink({ fund, period, provider, used_in: mends ?? period }, money(subsidy)),
        },
      ],
      lines,
    ),
  ];
}

/**
 * @param {string} id
 * @param {string} year
 */
async function yearOf(id, year) {
  const source = path`/v1/funds/${id}/years/${year}`;
  const found = await get(source);
  return [
    facts([
      ['Months', monthsOf({ from: found.first_period, to: found.last_period })],
      ['State', badge(found.closed ? 'closed' : 'open')],
      ['GPU-hours', hours(found.gpu_seconds)],
      ['Subsidy', chargesLink({ fund: id, from: found.first_period, to: found.last_period }, money(found.subsidy))],
    ]),
    ...use(id, found.lines),
    h(
      'div',
      { class: 'actions' },
      downloadButton('Download to print', source, { format: 'html' }, `${id}-${year}.html`),
      downloadButton('Download CSV', source, { format: 'csv' }, `${id}-${year}.csv`),
    ),
  ];
}

/** @param {string} id */
function quotas(id) {
  return list({
    name: 'quotas',
    path: '/v1/quotas',
    query: { fund: id },
    search: true,
    empty: 'No quota draws on this fund yet.',
    columns: [
      { label: 'Quota', cell: (quota) => quotaLink(quota.id) },
      { label: 'Tenant', cell: (quota) => tenantLink(quota.tenant) },
      { label: 'State', cell: quotaState },
      { label: 'Ends', cell: (quota) => date(quota.ends_at) },
      { label: 'Subsidy cap', numeric: true, cell: (quota) => money(quota.subsidy_cap) },
      {
        label: 'Committed',
        numeric: true,
        cell: (quota) => money(sumMoney([quota.subsidy_used, quota.subsidy_held, quota.subsidy_left])),
      },
      { label: 'Used', numeric: true, cell: (quota) => chargesLink({ quota: quota.id }, money(quota.subsidy_used)) },
    ],
  });
}

/** @type {import('../routes.js').View} */
export default async function fundPage({ params: { id } }) {
  const [found, policy] = await Promise.all([get(path`/v1/funds/${id}`), get('/v1/policy')]);
  const options = years(found, policy.documents.year_first_month);
  return page(
    `Fund ${found.id}`,
    {
      actions: [
        linkButton(withQuery('/subsidy', { fund: id }), 'Who gets it'),
        session.role === 'admin' && changing(found),
      ],
    },
    card(`A budget of ${money(found.budget)}`, balance(found)),
    card(
      'Use by year',
      chooser([{ name: 'year', label: 'Financial year', options }], ({ year }) => yearOf(id, year)),
    ),
    card('Quotas', quotas(id)),
  );
}
