/** One statement, and its downloads. */

import { link } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { downloadButton } from '../lib/download.js';
import { hours, money, month, percent, time, words } from '../lib/format.js';
import { card, note, page, stats } from '../lib/layout.js';
import { table } from '../lib/table.js';
import { chargesLink } from '../parts/charges.js';
import { quotaLink, tenantLink } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/**
 * A line is the sum of the charges that agree in all of these.
 * @param {Json} statement
 * @param {Json} line
 */
function filtersOf({ period, tenant, provider }, { mends, quota, fund, instance_type, kind, rate, subsidy_percent }) {
  const used_in = mends ?? period;
  const unfunded = fund ? null : true;
  return { period, tenant, provider, used_in, quota, fund, unfunded, instance_type, kind, rate, subsidy_percent };
}

/** @param {Json} statement */
function lines(statement) {
  /** @type {import('../lib/table.js').Column[]} */
  const columns = [
    {
      label: 'Charges',
      cell: (line) =>
        chargesLink(filtersOf(statement, line), [
          `${words(line.kind)}: ${line.instance_type}`,
          line.mends && `, for ${month(line.mends)}`,
        ]),
    },
    { label: 'Quota', cell: (line) => quotaLink(line.quota) },
    { label: 'Instance-hours', numeric: true, cell: (line) => hours(line.instance_seconds) },
    { label: 'Rate', numeric: true, cell: (line) => money(line.rate) },
    { label: 'Gross', numeric: true, cell: (line) => money(line.gross) },
    { label: 'Subsidy', numeric: true, cell: (line) => money(line.subsidy) },
    { label: 'Payable', numeric: true, cell: (line) => money(line.payable) },
  ];
  const { tenant, provider } = statement;
  return card(
    { title: 'Lines', actions: link(withQuery('/disputes', { tenant, provider }), 'Disputes') },
    table('lines', columns, statement.lines),
    h('p', { class: 'hint' }, 'Open a line for its charges. Its tenant can dispute any of them there.'),
  );
}

/** @type {import('../routes.js').View} */
export default async function statementView({ params: { period, tenant, provider } }) {
  const source = path`/v1/statements/${period}/${tenant}/${provider}`;
  const statement = await get(source);
  const name = `${period}-${tenant}-${provider}`;
  const isCredit = statement.total_due.startsWith('-');
  const parties = [tenantLink(tenant, statement.tenant_name), statement.provider_name];
  const [debtor, creditor] = isCredit ? parties.reverse() : parties;
  return page(
    `Statement for ${month(period)}`,
    { lead: ['What ', debtor, ' owes ', creditor] },
    !statement.closed && note('info', `The month is open, so this may change. It is as of ${time(statement.as_of)}.`),
    stats([
      {
        label: isCredit ? 'Owed to the tenant' : 'Total due',
        value: money(statement.total_due.replace('-', '')),
        hint: 'With tax',
      },
      {
        label: 'Gross',
        value: chargesLink({ period, tenant, provider }, money(statement.gross)),
        hint: `${hours(statement.gpu_seconds)} GPU-hours`,
      },
      { label: 'Subsidy', value: money(statement.subsidy) },
      { label: 'Payable', value: money(statement.payable) },
      {
        label: statement.tax_name || 'Tax',
        value: money(statement.tax),
        hint: `${percent(statement.tax_percent)} of the ${statement.tax_on}`,
      },
    ]),
    lines(statement),
    card(
      'Download',
      h(
        'div',
        { class: 'actions' },
        downloadButton('Page to print', source, { format: 'html' }, `statement-${name}.html`),
        downloadButton('Spreadsheet', source, { format: 'csv' }, `statement-${name}.csv`),
        downloadButton('JSON', source, { format: 'json' }, `statement-${name}.json`),
        downloadButton(
          'Every charge',
          '/v1/exports/usage',
          { format: 'csv', spreadsheet: true, period, tenant, provider },
          `charges-${name}.csv`,
        ),
      ),
    ),
  );
}
