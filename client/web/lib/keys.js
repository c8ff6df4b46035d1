/** This browser's key. WebCrypto makes it, and no script, ours included, can read its private half. */

/** @typedef {{ id: string, privateKey: CryptoKey }} Signer `id` is the public key, as the pool writes it. */

const ED25519 = { name: 'Ed25519' };

/** What stands before the seed in PKCS#8. */
const PKCS8_PREFIX = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];

/** @param {ArrayBuffer | Uint8Array} bytes */
export function toBase64(bytes) {
  return btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(''));
}

/** @param {string} text Either alphabet, with or without padding. */
export function fromBase64(text) {
  if (!/^([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?$/.test(text))
    throw new Error('That is not whole, or has other characters in it. Copy all of it again.');
  return Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));
}

/** @returns {Promise<Signer>} */
export async function makeSigner() {
  if (!globalThis.isSecureContext) {
    throw new Error('Browsers make keys only over HTTPS. Open the console at its https:// address.');
  }
  const pair = /** @type {CryptoKeyPair} */ (
    await crypto.subtle.generateKey(ED25519, false, ['sign', 'verify']).catch(() => {
      throw new Error('This browser cannot make Ed25519 keys. Update it, or use another.');
    })
  );
  const { x } = await crypto.subtle.exportKey('jwk', pair.publicKey);
  return { id: String(x), privateKey: pair.privateKey };
}

/**
 * An invitation's code is the seed of a key that may sign one enrolment.
 * @param {string} code
 * @returns {Promise<Signer>}
 */
export async function signerOfCode(code) {
  if (!/^[\w-]{43}$/.test(code)) throw new Error('That is not a whole code. Copy all of it, or open the link itself.');
  const pkcs8 = new Uint8Array([...PKCS8_PREFIX, ...fromBase64(code)]);
  const privateKey = await crypto.subtle.importKey('pkcs8', pkcs8, ED25519, true, ['sign']);
  return { id: String((await crypto.subtle.exportKey('jwk', privateKey)).x), privateKey };
}

/** The code for someone else to join with, and the public key, which is all that the pool is told. */
export async function makeInvitation() {
  const seed = toBase64(crypto.getRandomValues(new Uint8Array(32)));
  const code = seed.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  return { code, publicKey: (await signerOfCode(code)).id };
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {IDBTransactionMode} mode */
async function store(mode) {
  const opening = indexedDB.open('gpupool');
  opening.onupgradeneeded = () => opening.result.createObjectStore('signers');
  return (await finished(opening)).transaction('signers', mode).objectStore('signers');
}

/**
 * @param {string} slot
 * @returns {Promise<Signer | undefined>}
 */
export async function loadSigner(slot) {
  return finished((await store('readonly')).get(slot));
}

/**
 * @param {string} slot
 * @param {Signer | null} signer Null forgets it.
 */
export async function saveSigner(slot, signer) {
  const signers = await store('readwrite');
  if (signer) signers.put(signer, slot);
  else signers.delete(slot);
  await new Promise((resolve, reject) => {
    signers.transaction.oncomplete = resolve;
    signers.transaction.onabort = () => reject(signers.transaction.error);
  });
}
