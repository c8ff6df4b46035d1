/** A researcher's start page: what the team has left and how long it will last, then its latest news. */

import { link, linkButton } from '../lib/address.js';
import { get, getAll, path } from '../lib/api.js';
import { date } from '../lib/format.js';
import { card, empty, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { attention } from '../parts/attention.js';
import { balance } from '../parts/balance.js';
import { burnDown } from '../parts/burn-down.js';
import { jobColumns } from '../parts/job-list.js';
import { latest } from '../parts/latest.js';
import { noticeColumns } from '../parts/notice-columns.js';
import { suspensionNote } from '../parts/tenants.js';

/** @param {import('../lib/api.js').Json} quota */
function quotaCard(quota) {
  const term = quota.state === 'pending' ? `from ${date(quota.starts_at)}` : `until ${date(quota.ends_at)}`;
  return card(
    { title: `${quota.id}, ${term}`, actions: link(path`/quotas/${quota.id}`, 'Open the quota') },
    balance(quota),
    burnDown(quota),
  );
}

function noQuota() {
  const advice =
    session.role === 'manager' ? link('/applications/new', 'Apply for one') : 'Your manager can apply for one';
  return card('GPU-hours', empty('Your team has no current quota, and jobs need one. ', advice, '.'));
}

/** @type {import('../routes.js').View} */
export default async function overview() {
  const id = session.me?.tenant;
  const [tenant, quotas] = await Promise.all([get(path`/v1/tenants/${id}`), getAll('/v1/quotas', { tenant: id })]);
  const current = quotas.filter((quota) => quota.state !== 'ended').sort((a, b) => a.ends_at.localeCompare(b.ends_at));
  return page(
    tenant.name,
    { actions: current.length > 0 && linkButton('/submit', 'Submit a job', 'primary') },
    suspensionNote(tenant),
    attention(),
    current.length > 0 ? current.map(quotaCard) : noQuota(),
    latest('jobs', jobColumns()),
    latest('notices', noticeColumns()),
  );
}
