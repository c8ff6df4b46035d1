/** Every quota that the user may see. */

import { date, hours, money, percent } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { quotaState } from '../parts/balance.js';
import { quotaLink, tenantColumn } from '../parts/links.js';
import { newQuota } from '../parts/quota-actions.js';

/** @type {import('../routes.js').View} */
export default async function quotas({ query: { tenant, fund } }) {
  return page(
    'Quotas',
    {
      lead: 'A quota is so many GPU-hours for a term, with the subsidy that goes with them.',
      actions: newQuota(tenant),
    },
    card(
      '',
      list({
        name: 'quotas',
        path: '/v1/quotas',
        query: { tenant, fund },
        search: true,
        empty: 'There are no quotas yet. An approved application makes one.',
        columns: [
          { label: 'Quota', cell: (quota) => quotaLink(quota.id) },
          ...tenantColumn(),
          { label: 'State', cell: quotaState },
          { label: 'Ends', cell: (quota) => date(quota.ends_at) },
          { label: 'GPU-hours', numeric: true, cell: (quota) => hours(quota.limit_gpu_seconds) },
          { label: 'Hours left', numeric: true, cell: (quota) => hours(quota.left_gpu_seconds) },
          { label: 'Subsidy', numeric: true, cell: (quota) => percent(quota.subsidy_percent) },
          { label: 'Subsidy left', numeric: true, cell: (quota) => money(quota.subsidy_left) },
        ],
      }),
    ),
  );
}
