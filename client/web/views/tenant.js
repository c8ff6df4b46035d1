/** One tenant: its settings, its quotas, its people and the tenants below it. */

import { linkButton } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, date, hours, money, words } from '../lib/format.js';
import { badge, card, facts, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { administers, suspending } from '../parts/editing.js';
import { inviteButton } from '../parts/invite.js';
import { quotaLink, tenantLink } from '../parts/links.js';
import { newQuota } from '../parts/quota-actions.js';
import { editingTenant, newTenant, tenantList, tenantState } from '../parts/tenants.js';
import { userList } from '../parts/users.js';

/** @param {import('../lib/api.js').Json} tenant */
function settings(tenant) {
  const inherited = tenant.parent && `As for ${tenant.parent}`;
  return facts([
    ['State', tenantState(tenant)],
    ['Category', words(tenant.category)],
    ['Part of', tenantLink(tenant.parent)],
    ['Shares', count(tenant.shares)],
    ['Most GPUs at once', tenant.max_gpus === null ? (inherited ?? 'No limit') : count(tenant.max_gpus)],
    ['Region', tenant.region ?? inherited ?? 'Any'],
    ['Added', date(tenant.created_at)],
  ]);
}

/** @param {string} tenant */
function quotaList(tenant) {
  return list({
    name: 'quotas',
    path: '/v1/quotas',
    query: { tenant },
    prefix: 'quotas-',
    empty: 'It has no quota of its own.',
    columns: [
      { label: 'Quota', cell: (quota) => quotaLink(quota.id) },
      { label: 'State', cell: (quota) => badge(quota.state) },
      { label: 'Ends', cell: (quota) => date(quota.ends_at) },
      { label: 'GPU-hours', numeric: true, cell: (quota) => hours(quota.limit_gpu_seconds) },
      { label: 'Hours left', numeric: true, cell: (quota) => hours(quota.left_gpu_seconds) },
      { label: 'Subsidy left', numeric: true, cell: (quota) => money(quota.subsidy_left) },
    ],
  });
}

/** @type {import('../routes.js').View} */
export default async function tenantView({ params: { id } }) {
  const target = path`/v1/tenants/${id}`;
  const tenant = await get(target);
  const actions = administers() && [
    editingTenant(tenant),
    suspending(tenant, target, 'Neither it nor any tenant below it can submit or start anything. Running jobs go on.'),
  ];
  const inviting = administers() && inviteButton({ roles: ['manager', 'member'], given: { tenant: id } });
  const records = ['jobs', 'charges', 'statements', 'disputes'].map((name) =>
    linkButton(withQuery(`/${name}`, name === 'charges' ? { organisation: id } : { tenant: id }), words(name)),
  );
  return page(
    tenant.name,
    { lead: `The tenant ${id}`, actions },
    card('', settings(tenant), h('div', { class: 'actions' }, records)),
    card({ title: 'Quotas', actions: newQuota(id) }, quotaList(id)),
    card({ title: 'People', actions: inviting }, userList({ tenant: id })),
    card({ title: 'Sub-tenants', actions: newTenant(id) }, tenantList(id)),
  );
}
