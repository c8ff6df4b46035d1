/** Users, for those who oversee or manage them. */

import { link } from '../lib/address.js';
import { getPage, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { count, date, words } from '../lib/format.js';
import { badge } from '../lib/layout.js';
import { list, table } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { jobColumns } from './job-list.js';
import { tenantLink } from './links.js';

const JOBS_SHOWN = 10;

/** @param {string | null} id */
export function providerLink(id) {
  return id && link(path`/providers/${id}`, id);
}

/** @param {import('../lib/api.js').Json} user */
export function homeOf(user) {
  return tenantLink(user.tenant) ?? providerLink(user.provider) ?? 'The pool';
}

/** @param {import('../lib/api.js').Json} user */
function standingSeen(user) {
  const shown = [
    { name: 'state', label: 'State', show: words },
    { name: 'role', label: 'Role', show: words },
    { name: 'tenant', label: 'Tenant' },
  ];
  return [{ target: path`/v1/users/${user.id}`, record: user, shown }];
}

/** @param {string} user */
async function openJobs(user) {
  const { items, next } = await getPage('/v1/jobs', { user, open: true, order: 'newest', limit: JOBS_SHOWN });
  const columns = jobColumns().filter(({ label }) => ['Job', 'State', 'GPUs'].includes(label));
  return [
    items.length > 0 && table('their open jobs', columns, items),
    next &&
      h('p', {}, 'They may have older open jobs too. ', link(path`/users/${user}`, 'Their page'), ' has them all.'),
    items.length === 0 && !next && h('p', {}, 'They have no open jobs.'),
  ];
}

/** @param {import('../lib/api.js').Json} user */
export function cancellingJobs(user) {
  const { id, name, state } = user;
  const seen = standingSeen(user);
  return action({
    label: 'Cancel their jobs',
    title: `Cancel the open jobs of ${name}`,
    kind: 'danger',
    explain: async () => [
      h('p', {}, 'Queued jobs end now, and running ones are told to stop. This cannot be undone.'),
      ...(await openJobs(id)),
      state === 'active' && h('p', {}, 'They are not suspended, so any that they submit meanwhile are cancelled too.'),
    ],
    run: () =>
      sendAsSeen('POST', path`/v1/users/${id}/cancel-jobs`, undefined, { seen }).then(
        ({ jobs }) => `Jobs cancelled: ${count(jobs)}.`,
      ),
  });
}

/**
 * Suspends a user and names their open jobs, or restores one who is suspended.
 * @param {import('../lib/api.js').Json} user
 */
export function suspendingUser(user) {
  const { id, name, state } = user;
  const target = path`/v1/users/${id}`;
  const seen = standingSeen(user);
  if (state !== 'active') {
    return action({
      label: 'Restore',
      title: `Restore ${name}`,
      explain: 'Their devices, and the links that they made, will work again.',
      run: () => sendAsSeen('PATCH', target, { state: 'active' }, { seen }).then(() => `${name} is restored.`),
    });
  }
  return action({
    label: 'Suspend',
    title: `Suspend ${name}`,
    kind: 'danger',
    explain: async () => [
      h(
        'p',
        {},
        `Until you restore them, their devices and the links that they made are refused.${user.tenant ? ' Their queued jobs wait, and running ones go on.' : ''}${user.provider ? ' An agent that signs as them stops.' : ''}`,
      ),
      ...(user.tenant ? await openJobs(id) : []),
    ],
    async run() {
      const { open_jobs: open, open_job_ids: ids } = await sendAsSeen(
        'PATCH',
        target,
        { state: 'suspended' },
        { seen },
      );
      const jobs = `${ids.join(', ')}${open > ids.length ? ` and ${count(open - ids.length)} more` : ''}`;
      return `${name} is suspended.${open > 0 ? ` Their open jobs: ${jobs}.` : ''}`;
    },
  });
}

/** @param {{ tenant?: string, provider?: string }} [owner] By default, everyone is listed. */
export function userList(owner) {
  const roles = ['admin', 'reviewer', 'auditor', 'manager', 'member', 'provider'];
  return list({
    name: 'users',
    path: '/v1/users',
    query: owner,
    search: !owner?.provider,
    filters: owner ? [] : [{ name: 'role', label: 'Role', choices: roles }],
    prefix: owner && 'users-',
    empty: 'Nobody has been invited yet.',
    columns: [
      { label: 'Name', cell: (user) => link(path`/users/${user.id}`, user.name) },
      { label: 'User id', cell: (user) => user.id },
      { label: 'Role', cell: (user) => words(user.role) },
      ...(owner ? [] : [{ label: 'Of', cell: homeOf }]),
      { label: 'State', cell: (user) => badge(user.state) },
      { label: 'Added', cell: (user) => date(user.created_at) },
    ],
  });
}
