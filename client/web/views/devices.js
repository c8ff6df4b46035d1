/** A person's own keys: adding a device, revoking one, and signing out. */

import { get } from '../lib/api.js';
import { button } from '../lib/form.js';
import { card, note, page } from '../lib/layout.js';
import { mayLoseKey, session } from '../lib/session.js';
import { invite } from '../parts/invite.js';
import { keyList, signingOut } from '../parts/keys.js';

const DEVICE_LINK_MS = 15 * 60 * 1000;

/** @param {string} user */
async function addDevice(user) {
  const { now } = await get('/v1/info');
  await invite({ user, expires_at: new Date(Date.parse(now) + DEVICE_LINK_MS).toISOString() });
}

/** @type {import('../routes.js').View} */
export default async function devices() {
  const user = session.me?.id;
  return page(
    'Devices',
    {
      lead: 'Each device has a key of its own. Revoke any that you have lost or do not know.',
      actions: [button('Add a device', () => addDevice(user), 'primary'), signingOut()],
    },
    (await mayLoseKey()) &&
      note(
        'warn',
        'This browser has not promised to keep your key. It may clear it when space is short, and Safari does after seven days without a visit. Keep a second device, or you will then need a new invitation.',
      ),
    card('', keyList(user, true)),
  );
}
