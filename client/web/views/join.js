/** Signing in: this browser makes a key, and a one-time code enrols it. */

import { go } from '../lib/address.js';
import { Problem } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { form } from '../lib/form.js';
import { announce, card, note, page } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { join, session } from '../lib/session.js';

function deviceName() {
  const find = (/** @type {string[]} */ names) => names.find((name) => navigator.userAgent.includes(name));
  const system = find(['Android', 'iPhone', 'iPad', 'Windows', 'Mac', 'Linux']);
  return [find(['Firefox', 'Edg', 'Chrome', 'Safari'])?.replace('Edg', 'Edge') ?? 'Browser', system]
    .filter(Boolean)
    .join(' on ');
}

/** @type {import('../routes.js').View} */
export default async function signIn({ params }) {
  // The code leaves the address at once, so that it stays out of the history.
  history.replaceState(null, '', '#/join');

  /** @param {import('../lib/api.js').Json} values */
  async function run(values) {
    await join(params.code ?? values.code.split('/').at(-1), values.label).catch((error) => {
      throw new Problem({ detail: error.message, field: error.field || 'code' });
    });
    announce('This device is signed in.');
    go('/');
  }

  /** @type {import('../lib/fields.js').Field[]} */
  const fields = [{ name: 'label', label: 'A name for this device', value: deviceName(), required: true }];
  if (!params.code) {
    fields.unshift({
      name: 'code',
      label: 'Invitation link or code',
      required: true,
      hint: 'From your manager, an administrator, or the command gpupool console.',
    });
  }
  return page(
    'Sign in',
    {
      lead: 'There is no password. This browser makes a key that cannot be copied out of it, and signs each thing that you do.',
    },
    session.refusal && note('warn', sentence(session.refusal)),
    session.me &&
      note(
        'warn',
        `This browser is signed in as ${session.me.name}. Going on forgets that key, which no one can bring back.`,
      ),
    card(
      '',
      h('p', {}, 'A code works once. Use it only on a device that is yours.'),
      form({ fields, submit: 'Sign in on this device', run }),
    ),
  );
}
