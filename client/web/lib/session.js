/** The pool, and who is using it. Being signed in is no more than holding a key that the pool knows. A browser holds
 * one key, and a tab never takes up another by itself. */

import { Problem, STALE_TAB, get, identity, isTabStale, path, post, send } from './api.js';
import { loadSigner, makeSigner, saveSigner } from './keys.js';

/** @typedef {import('./api.js').Json} Json */
/** @typedef {import('./keys.js').Signer} Signer */

export const session = {
  /** GET /v1/info, as of the last page that was opened. */
  info: /** @type {Json} */ ({}),
  /** GET /v1/me, or null. */
  me: /** @type {Json | null} */ (null),
  /** A user's role, `applicant` until its tenant is verified, or `public`. */
  role: 'public',
  /** Why this browser's key no longer works, if it has one that does not. */
  refusal: '',
  /** Another tab has signed in or out, so this one can only be reloaded. */
  isStale: false,
  /** This tab has signed in since it was loaded. */
  isNew: false,
};

/** A new key waits here from before the pool is told of it, so that a lost reply cannot lose it. */
const pendingSlot = () => `${identity.pool} pending`;
let mayHavePending = true;

/**
 * Whose a key or an invitation is, or else why the pool refuses it.
 * @param {Signer} signer
 * @returns {Promise<{ me: Json | null, refusal: string }>}
 */
export async function whose(signer) {
  try {
    return { me: await send('GET', '/v1/me', undefined, signer), refusal: '' };
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 401) throw error;
    return { me: null, refusal: error.message };
  }
}

/**
 * Makes an enrolled key this browser's. The one that it replaces is revoked, since nobody will hold it.
 * @param {Signer} signer
 */
async function adopt(signer) {
  const old = await loadSigner(identity.pool);
  if (old && old.id !== signer.id && (await whose(old)).me)
    await send('POST', path`/v1/keys/${old.id}/revoke`, undefined, old);
  await saveSigner(identity.pool, signer);
  await saveSigner(pendingSlot(), null);
  identity.signer = signer;
  session.isNew = true;
  // Firefox asks its user, who need never answer.
  void navigator.storage?.persist?.();
}

/** Finishes a sign-in whose reply was lost, and gives its key. */
async function recover() {
  const pending = await loadSigner(pendingSlot());
  if (!pending || !(await whose(pending)).me) return undefined;
  await adopt(pending);
  return pending;
}

export async function refreshSession() {
  session.info = await get('/v1/info');
  identity.pool = session.info.pool;
  if (await isTabStale()) {
    Object.assign(session, { me: null, role: 'public', isStale: true });
    return;
  }
  if (mayHavePending)
    mayHavePending = await recover().then(
      () => false,
      () => true,
    );
  const signer = await loadSigner(identity.pool).catch(() => undefined);
  const { me, refusal } = signer ? await whose(signer) : { me: null, refusal: '' };
  identity.signer = me ? signer : undefined;
  Object.assign(session, { me, refusal, role: me?.acts_as ?? 'public' });
}

/**
 * Makes this browser a new key and has `enrol` tell the pool of it. It is safe to try again.
 * @param {(signer: Signer) => Promise<unknown>} enrol
 * @param {string} [origin] As a Signer has it.
 */
export async function signInWith(enrol, origin = 'registration') {
  if (await isTabStale()) throw new Problem({ detail: STALE_TAB });
  if ((await recover())?.origin === origin) return;
  const pending = await loadSigner(pendingSlot());
  const signer = pending?.origin === origin ? pending : { ...(await makeSigner()), origin };
  await saveSigner(pendingSlot(), signer);
  mayHavePending = true;
  await enrol(signer);
  await adopt(signer);
}

/**
 * What revoking this browser's key would lead to. It throws if the pool would refuse.
 * @returns {Promise<string[]>}
 */
export async function warningsOfLeaving() {
  return (await post(path`/v1/keys/${identity.signer?.id ?? ''}/revoke?dry_run=true`)).warnings ?? [];
}

/** Call once this browser's key is revoked. */
export async function forgetKey() {
  if (!(await isTabStale())) await saveSigner(identity.pool, null);
  identity.signer = undefined;
}

/** Whether the browser may clear its key, as Safari does after seven days without a visit. */
export async function mayLoseKey() {
  return !(await navigator.storage?.persisted?.());
}
