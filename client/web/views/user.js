/** One user, the keys that sign for them, and their open jobs. */

import { get, path, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { count, date, time, words } from '../lib/format.js';
import { badge, card, facts, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { administers, editing, suspending } from '../parts/editing.js';
import { newLinkButton } from '../parts/invite.js';
import { jobList } from '../parts/job-list.js';
import { cancellingJobs, homeOf } from '../parts/users.js';

/** @typedef {import('../lib/api.js').Json} Json */

/**
 * @param {Json} user
 * @returns {import('../lib/fields.js').Field[]}
 */
function userFields(user) {
  const name = { name: 'name', label: 'Name', required: true, value: user.name };
  if (!user.tenant) return [name];
  return [
    name,
    {
      name: 'role',
      label: 'Role',
      required: true,
      value: user.role,
      choices: ['manager', 'member'].map((role) => [role, words(role)]),
    },
    {
      name: 'shares',
      label: 'Shares',
      type: 'integer',
      required: true,
      value: user.shares,
      hint: "Their weight among their tenant's users.",
    },
  ];
}

/** @param {Json} key */
function revoking(key) {
  if (key.state !== 'active') return '';
  return action({
    label: 'Revoke',
    title: `Revoke ${key.label ?? `this ${key.kind}`}`,
    kind: 'danger',
    explain: 'It will never work again. This cannot be undone.',
    run: () => post(path`/v1/keys/${key.public_key}/revoke`).then(() => `The ${key.kind} is revoked.`),
  });
}

/** @param {string} user */
function keyList(user) {
  return list({
    name: 'keys',
    path: '/v1/keys',
    query: { user },
    empty: 'They have no keys.',
    columns: [
      { label: 'Device', cell: (key) => key.label ?? (key.kind === 'invitation' ? 'Invitation' : 'Unnamed') },
      { label: 'Key', cell: (key) => h('code', {}, `${key.public_key.slice(0, 10)}…`) },
      { label: 'Added', cell: (key) => time(key.created_at) },
      { label: 'By', cell: (key) => key.enrolled_by },
      { label: 'State', cell: (key) => badge(key.state) },
      ...(administers() ? [{ label: 'Action', cell: revoking }] : []),
    ],
  });
}

/** @type {import('../routes.js').View} */
export default async function userView({ params: { id } }) {
  const target = path`/v1/users/${id}`;
  const user = await get(target);
  const actions = administers() && [
    editing({ name: user.name, path: target, record: user, fields: userFields(user) }),
    id !== session.me?.id &&
      suspending(user, target, 'All their keys will be refused and their queued jobs will wait. Running jobs go on.'),
  ];
  return page(
    user.name,
    { lead: `The user ${id}`, actions },
    card(
      '',
      facts([
        ['State', badge(user.state)],
        ['Role', words(user.role)],
        ['Of', homeOf(user)],
        ['Shares', user.tenant && count(user.shares)],
        ['Added', date(user.created_at)],
      ]),
    ),
    card(
      { title: 'Keys and invitations', actions: administers() && user.state === 'active' && newLinkButton(id) },
      keyList(id),
    ),
    user.tenant &&
      card(
        { title: 'Open jobs', actions: administers() && cancellingJobs(user) },
        jobList({ user: id, open: 'true' }, 'They have no open jobs.'),
      ),
  );
}
