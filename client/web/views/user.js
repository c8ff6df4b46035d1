/** One user, the keys that sign for them, and their open jobs. */

import { get, getAll, path } from '../lib/api.js';
import { action } from '../lib/form.js';
import { count, date, words } from '../lib/format.js';
import { badge, card, facts, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers, editing } from '../parts/editing.js';
import { newLinkButton } from '../parts/invite.js';
import { jobList } from '../parts/job-list.js';
import { keyList } from '../parts/keys.js';
import { cancellingJobs, homeOf, suspendingUser } from '../parts/users.js';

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

/**
 * Where a user might move: any of a manager's tenants, and for an administrator those next to the user's own.
 * @param {string} own
 */
async function otherTenants(own) {
  const { parent } = administers() ? await get(path`/v1/tenants/${own}`) : {};
  const lists = await Promise.all([
    getAll('/v1/tenants', administers() ? { parent: own } : {}),
    parent ? get(path`/v1/tenants/${parent}`) : [],
    parent ? getAll('/v1/tenants', { parent }) : [],
  ]);
  return /** @type {Json[]} */ (lists.flat()).filter((tenant) => tenant.id !== own);
}

/** @param {Json} user */
async function moving(user) {
  const target = path`/v1/users/${user.id}`;
  const tenants = user.tenant ? await otherTenants(user.tenant) : [];
  const shown = [
    { name: 'tenant', label: 'Tenant' },
    { name: 'role', label: 'Role', show: words },
  ];
  const seen = [{ target, record: user, shown }];
  /** @type {import('../lib/fields.js').Field} */
  const field = {
    name: 'tenant',
    label: 'To the tenant',
    required: true,
    choices: tenants.map(({ id, name }) => [id, `${name} (${id})`]),
  };
  return (
    tenants.length > 0 &&
    action({
      label: 'Move',
      title: `Move ${user.name}`,
      explain: `They will be a ${user.role} there, with its quotas and jobs. Their past jobs and usage stay with ${user.tenant}. They must have no open jobs.`,
      fields: [field],
      run: (values) =>
        sendAsSeen('PATCH', target, values, { seen }).then(() => `${user.name} is now in ${values.tenant}.`),
    })
  );
}

/** @type {import('../routes.js').View} */
export default async function userView({ params: { id } }) {
  const target = path`/v1/users/${id}`;
  const user = await get(target);
  const manages = administers() || session.role === 'manager';
  const actions = manages && [
    editing({ name: user.name, path: target, record: user, fields: userFields(user) }),
    await moving(user),
    id !== session.me?.id && suspendingUser(user),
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
      { title: 'Keys and invitations', actions: manages && user.state === 'active' && newLinkButton(id) },
      keyList(id, manages),
    ),
    user.tenant &&
      card(
        { title: 'Open jobs', actions: manages && cancellingJobs(user) },
        jobList({ user: id, open: 'true' }, 'They have no open jobs.'),
      ),
  );
}
