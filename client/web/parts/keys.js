/** A user's keys and invitations, and revoking them. */

import { go } from '../lib/address.js';
import { getAll, identity, path, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { time } from '../lib/format.js';
import { badge, empty, facts, later } from '../lib/layout.js';
import { forgetKey } from '../lib/session.js';
import { list, table } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/table.js').Column} Column */

/** @param {Json} key */
const nameOf = (key) => key.label ?? (key.kind === 'invitation' ? 'Invitation' : 'Unnamed');
/** @param {Json} key */
const isOwn = (key) => key.public_key === identity.signer?.id;
/** @param {Json} key */
const lastUse = (key) => (key.last_used_at ? time(key.last_used_at) : 'No record');

/** @type {Column[]} */
const NAMING = [
  { label: 'Device', cell: (key) => [nameOf(key), isOwn(key) && ' (this one)'] },
  { label: 'Key', cell: (key) => h('code', {}, `${key.public_key.slice(0, 10)}…`) },
  { label: 'Added', cell: (key) => time(key.created_at) },
];

/** @type {Column[]} */
const COLUMNS = [
  ...NAMING,
  { label: 'By', cell: (key) => key.enrolled_by },
  { label: 'Last used', cell: (key) => (key.kind === 'key' ? lastUse(key) : null) },
  {
    label: 'State',
    cell: (key) => [badge(key.state), key.state === 'active' && key.expires_at && ` until ${time(key.expires_at)}`],
  },
];

/** @param {Json} invitation */
function withdrawing({ public_key: key, user }) {
  return action({
    label: 'Withdraw',
    title: `Withdraw the link for ${user}`,
    kind: 'danger',
    explain: 'It will never work again.',
    async run() {
      const { state } = await post(path`/v1/keys/${key}/revoke`);
      if (state === 'used')
        throw new Error('Too late: it has been used. Reload this page, and revoke the key that it let in.');
      return 'The link is withdrawn.';
    },
  });
}

/**
 * It offers to revoke the keys that came of this one, and then revokes only those that it showed.
 * @param {Json} key
 */
function revoking(key) {
  const target = path`/v1/keys/${key.public_key}/revoke`;
  const show = (/** @type {Json[]} */ keys) =>
    keys.map((each) => `${nameOf(each)} of ${each.user}`).join(', ') || 'None';
  const shown = [{ name: 'enrolled', label: 'Keys that came of it', show }];
  const sight = { target: 'reply', record: /** @type {Json} */ ({}), shown };
  /** @type {Promise<Json>} */
  let trial;
  return action({
    label: 'Revoke',
    title: `Revoke the key “${nameOf(key)}” of ${key.user}`,
    kind: 'danger',
    async explain() {
      trial = post(`${target}?dry_run=true`);
      const { enrolled } = (sight.record = await trial);
      return [
        facts([
          ['Added', time(key.created_at)],
          ['Last used', lastUse(key)],
        ]),
        h('p', {}, 'It will never work again. This cannot be undone.'),
        enrolled.length > 0 && h('p', {}, 'These keys came of it. If it was stolen, they may be the thief’s.'),
        enrolled.length > 0 &&
          table('keys that came of it', [...NAMING, { label: 'User', cell: (each) => each.user }], enrolled),
      ];
    },
    fields: async () =>
      (await trial).enrolled.length > 0 ? [{ name: 'with_enrolled', label: 'Revoke these too', type: 'checkbox' }] : [],
    async run(values) {
      await sendAsSeen('POST', target, values, { seen: values.with_enrolled ? [sight] : [], mayWarn: true });
      return values.with_enrolled ? 'The keys are revoked.' : 'The key is revoked.';
    },
  });
}

export function signingOut() {
  const target = path`/v1/keys/${identity.signer?.id ?? ''}/revoke`;
  return action({
    label: 'Sign out',
    kind: 'danger',
    explain: 'This revokes the key of this device for good. To come back you will need a new link.',
    async run() {
      await sendAsSeen('POST', target, undefined, { mayWarn: true });
      await forgetKey();
      go('/');
      return 'This device is signed out.';
    },
  });
}

/**
 * @param {string} user
 * @param {boolean} mayRevoke
 */
export function keyList(user, mayRevoke) {
  const query = { user, with_last_use: true };
  /** @type {Column} */
  const acting = {
    label: 'Action',
    cell: (key) => (isOwn(key) ? '' : key.kind === 'key' ? revoking(key) : withdrawing(key)),
  };
  return [
    later(async () => {
      const keys = await getAll('/v1/keys', { ...query, active: true });
      keys.sort((a, b) => a.created_at.localeCompare(b.created_at));
      return keys.length > 0
        ? table('keys', mayRevoke ? [...COLUMNS, acting] : COLUMNS, keys)
        : empty('No key or link works now.');
    }),
    h(
      'details',
      {},
      h('summary', {}, 'All keys and links, with those that have ended'),
      list({
        name: 'keys and links',
        path: '/v1/keys',
        query,
        prefix: 'keys-',
        empty: 'There are none.',
        columns: COLUMNS,
      }),
    ),
  ];
}
