/** Inviting someone by a link. Its code is made here and shown once: the pool learns only its public key. */

import { invitationLink, refresh } from '../lib/address.js';
import { post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { button, dialog, form } from '../lib/form.js';
import { time, words } from '../lib/format.js';
import { makeInvitation } from '../lib/keys.js';
import { announce, verbatim } from '../lib/layout.js';
import { session } from '../lib/session.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */

/**
 * Shows a new link, which takes the place of any earlier one.
 * @param {Json} invitee A `user`, with a name and a role if it is new.
 */
export async function invite(invitee) {
  const { code, publicKey } = await makeInvitation();
  const { expires_at } = await post('/v1/invitations', { ...invitee, public_key: publicKey, withdraw_earlier: true });
  refresh();
  const link = invitationLink(code);
  const copy = () => navigator.clipboard.writeText(link).then(() => announce('The link is copied.'));
  const isOwn = invitee.user === session.me?.id;
  dialog(isOwn ? 'Add a device' : `The link for ${invitee.user}`, (close) => [
    h(
      'p',
      {},
      (isOwn
        ? 'Open this link on the other device. Whoever has it can sign in as you. '
        : `Send it privately: whoever has it can sign in as ${invitee.user}. `) +
        `It works once, until ${time(expires_at)}, and will not be shown again.`,
    ),
    h('p', {}, 'Any earlier link is withdrawn. This one stops working if you sign out of this device.'),
    verbatim(link),
    h(
      'div',
      { class: 'actions' },
      button('Copy the link', copy, 'primary'),
      h('button', { type: 'button', onclick: close }, 'Done'),
    ),
  ]);
}

/**
 * A button that makes a new user and shows the link to join by.
 * @param {object} options
 * @param {string} [options.label]
 * @param {string[]} options.roles To choose from. The first is chosen.
 * @param {Json} [options.given] What need not be asked: `{ tenant: 'lab' }`.
 * @param {Field[]} [options.fields] What else must be.
 */
export function inviteButton({ label = 'Invite someone', roles, given, fields = [] }) {
  async function ask() {
    dialog(label, (close) =>
      form({
        fields: [
          { name: 'name', label: 'Name', required: true },
          { name: 'user', label: 'User id', required: true, hint: 'Lower-case letters, digits and hyphens.' },
          {
            name: 'role',
            label: 'Role',
            required: true,
            value: roles[0],
            choices: roles.map((role) => [role, words(role)]),
          },
          ...fields,
        ],
        submit: 'Make the link',
        beside: h('button', { type: 'button', onclick: close }, 'Go back'),
        async run(values) {
          await invite({ ...given, ...values });
          close();
        },
      }),
    );
  }
  return button(label, ask, 'primary');
}

/**
 * A button that shows a new link for someone who is a user already.
 * @param {string} user
 */
export function newLinkButton(user) {
  return button('New link', () => invite({ user }));
}
