/** The budgets that subsidy is drawn from. */

import { go, link } from '../lib/address.js';
import { path, post } from '../lib/api.js';
import { action } from '../lib/form.js';
import { money } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { chargesLink } from '../parts/charges.js';
import { administers, idField } from '../parts/editing.js';

function making() {
  return action({
    label: 'Make a fund',
    kind: 'primary',
    fields: [
      idField('Id'),
      { name: 'budget', label: 'Budget', type: 'money', required: true, hint: 'The most that quotas may commit.' },
    ],
    async run(values) {
      const { id } = await post('/v1/funds', values);
      go(path`/funds/${id}`);
      return `Made the fund ${id}.`;
    },
  });
}

/** @type {import('../routes.js').View} */
export default async function funds() {
  return page(
    'Funds',
    {
      lead: 'A subsidised quota commits part of a fund when it is awarded, so no fund can be overspent.',
      actions: administers() && making(),
    },
    card(
      '',
      list({
        name: 'funds',
        path: '/v1/funds',
        search: true,
        empty: 'There are no funds yet. An administrator makes one before awarding any subsidy.',
        columns: [
          { label: 'Fund', cell: (fund) => link(path`/funds/${fund.id}`, fund.id) },
          { label: 'Budget', numeric: true, cell: (fund) => money(fund.budget) },
          { label: 'Committed', numeric: true, cell: (fund) => money(fund.committed) },
          { label: 'Used', numeric: true, cell: (fund) => chargesLink({ fund: fund.id }, money(fund.subsidy_used)) },
          { label: 'Available', numeric: true, cell: (fund) => money(fund.available) },
        ],
      }),
    ),
  );
}
