/** What tenants owe providers, month by month. */

import { link } from '../lib/address.js';
import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { money, month } from '../lib/format.js';
import { badge, card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { tenantColumn } from '../parts/links.js';

/** @type {import('../routes.js').View} */
export default async function statements({ query: { tenant, provider, period } }) {
  return page(
    ['Statements', tenant && `of ${tenant}`, provider && `from ${provider}`, period && `for ${month(period)}`]
      .filter(Boolean)
      .join(' '),
    { lead: 'What a tenant owes a provider for a month. It can change until the month is closed.' },
    card(
      '',
      list({
        name: 'statements',
        path: '/v1/statements',
        query: { tenant, provider, period, order: 'newest' },
        search: true,
        empty: 'There are no statements yet. The first comes with the first charge.',
        columns: [
          {
            label: 'Month',
            cell: (row) => link(path`/statements/${row.period}/${row.tenant}/${row.provider}`, month(row.period)),
          },
          ...tenantColumn(),
          { label: 'Provider', cell: (row) => row.provider },
          { label: 'State', cell: (row) => badge(row.closed ? 'closed' : 'open') },
          {
            label: 'Payable before tax',
            numeric: true,
            cell: ({ payable }) => [
              money(payable),
              payable.startsWith('-') && h('p', { class: 'hint' }, 'Owed to the tenant'),
            ],
          },
        ],
      }),
    ),
  );
}
