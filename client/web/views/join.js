/** Signing in: this browser makes a key, and a one-time code enrols it. A link first shows whose it is. */

import { go, linkButton } from '../lib/address.js';
import { Problem, identity, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { form } from '../lib/form.js';
import { words } from '../lib/format.js';
import { signerOfCode } from '../lib/keys.js';
import { announce, card, facts, note, page } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { session, signInWith, warningsOfLeaving, whose } from '../lib/session.js';

/** @typedef {import('../lib/api.js').Json} Json */

const LEAD =
  'There is no password. This browser makes a key that cannot be copied out of it, and signs each thing that you do.';

function deviceName() {
  const find = (/** @type {string[]} */ names) => names.find((name) => navigator.userAgent.includes(name));
  const system = find(['Android', 'iPhone', 'iPad', 'Windows', 'Mac', 'Linux']);
  return [find(['Firefox', 'Edg', 'Chrome', 'Safari'])?.replace('Edg', 'Edge') ?? 'Browser', system]
    .filter(Boolean)
    .join(' on ');
}

/**
 * Asks for a link, and goes there once the pool has taken it.
 * @param {unknown} refusal Of the link that was opened, or of this browser's key.
 */
function askForLink(refusal) {
  /** @param {Json} values */
  async function run(values) {
    const code = values.code.split(/[/\s]/).at(-1);
    const { refusal: detail } = await signerOfCode(code).then(whose, (error) => ({ refusal: error.message }));
    if (detail) throw new Problem({ detail, field: 'code' });
    history.replaceState({ code }, '', '#/join');
    go('/join');
  }
  const hint = 'From your manager, an administrator, or the command gpupool console.';
  const fields = [{ name: 'code', label: 'Invitation link or code', required: true, hint }];
  return page(
    'Sign in',
    { lead: LEAD },
    refusal ? note('warn', sentence(refusal)) : null,
    card('', form({ fields, submit: 'Go on', run })),
  );
}

/**
 * What becomes of the account that is signed in. It throws if the pool cannot do without its key.
 * @param {Json} me
 * @param {Json} invitee
 */
async function leaving(me, invitee) {
  if (me.id === invitee.id)
    return note('info', 'This browser is signed in as them already. Going on replaces its key.');
  const warnings = await warningsOfLeaving();
  return note(
    'warn',
    h(
      'p',
      {},
      `This browser is signed in as ${me.name} (${me.id}). Going on revokes that key for good. To keep it, open the link in another browser or profile.`,
    ),
    warnings.map((warning) => h('p', {}, sentence(warning))),
  );
}

/** @type {import('../routes.js').View} */
export default async function signIn({ params }) {
  // The code leaves the address at once, so that no list of visits has it. It stays with the tab, for a reload.
  const code = params.code ?? history.state?.code;
  history.replaceState({ code }, '', '#/join');
  if (!code) return askForLink(session.refusal);

  const invitation = await signerOfCode(code).catch((/** @type {Error} */ error) => error);
  if (invitation instanceof Error) return askForLink(invitation);
  if (!params.code && identity.signer?.origin === invitation.id)
    return page('You are signed in', { actions: linkButton('/', 'Go to your start page', 'primary') });
  const { me: invitee, refusal } = await whose(invitation);
  if (!invitee) return askForLink(refusal);

  /** @param {Json} values */
  const run = async ({ label }) => {
    await signInWith(
      (signer) => send('POST', '/v1/enrolments', { public_key: signer.id, label }, invitation),
      invitation.id,
    );
    history.replaceState(null, '', '#/join');
    announce(`This device is signed in as ${invitee.name}.`);
    go('/');
  };
  return page(
    `Sign in as ${invitee.name}`,
    { lead: LEAD },
    session.me && (await leaving(session.me, invitee)),
    card(
      '',
      facts([
        ['User id', invitee.id],
        ['Role', words(invitee.role)],
        ['Of', invitee.tenant ?? invitee.provider ?? 'The pool'],
      ]),
      h('p', {}, 'A link works once. Use it only on a device that is yours.'),
      form({
        fields: [{ name: 'label', label: 'A name for this device', value: deviceName(), required: true }],
        submit: 'Sign in on this device',
        run,
      }),
    ),
  );
}
