/** This browser's key. WebCrypto makes it, and no script, ours included, can read its private half. */

/**
 * @typedef {object} Signer
 * @property {string} id The public key, as the pool writes it.
 * @property {CryptoKey} privateKey
 * @property {string} [origin] What it was made for: an invitation's public key, or "registration".
 */

export const ED25519 = { name: 'Ed25519' };

const X25519 = { name: 'X25519' };

/**
 * @param {typeof ED25519} algorithm
 * @param {Uint8Array} secret 32 bytes.
 * @param {KeyUsage} usage
 */
function importSecret(algorithm, secret, usage) {
  const pkcs8 = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, algorithm === ED25519 ? 112 : 110, 4, 34, 4, 32, ...secret];
  return crypto.subtle.importKey('pkcs8', new Uint8Array(pkcs8), algorithm, true, [usage]);
}

/** @param {ArrayBuffer | Uint8Array} bytes */
export function toBase64(bytes) {
  return btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(''));
}

/** @param {Uint8Array} bytes */
export function toBase64Url(bytes) {
  return toBase64(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** @param {string} text Either alphabet, with or without padding. */
export function fromBase64(text) {
  if (!/^([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?$/.test(text))
    throw new Error('That is not whole, or has other characters in it. Copy all of it again.');
  return Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));
}

function requireSecureContext() {
  if (!globalThis.isSecureContext)
    throw new Error('Browsers make keys only over HTTPS. Open the console at its https:// address.');
}

function lackEd25519() {
  return Promise.reject(new Error('This browser cannot make Ed25519 keys. Update it, or use another.'));
}

/** @returns {Promise<Signer>} */
export async function makeSigner() {
  requireSecureContext();
  const pair = /** @type {CryptoKeyPair} */ (
    await crypto.subtle.generateKey(ED25519, false, ['sign', 'verify']).catch(lackEd25519)
  );
  const { x } = await crypto.subtle.exportKey('jwk', pair.publicKey);
  return { id: String(x), privateKey: pair.privateKey };
}

/**
 * For a Firefox that cannot export a key which it has imported (Mozilla's bug 1932396). X25519 gives the same point
 * as u, and then y = (u - 1) / (u + 1), by RFC 7748. The sign of x is that under which a signature holds. Only
 * WebCrypto computes with the secret.
 * @param {Uint8Array<ArrayBuffer>} seed
 * @param {CryptoKey} privateKey
 */
async function publicKeyOf(seed, privateKey) {
  const { subtle } = crypto;
  const p = 2n ** 255n - 19n;
  const toBytes = (/** @type {bigint} */ n) => Uint8Array.from(seed, (_, i) => Number((n >> BigInt(8 * i)) & 255n));
  const scalar = await importSecret(X25519, new Uint8Array(await subtle.digest('SHA-512', seed), 0, 32), 'deriveBits');
  const base = await subtle.importKey('raw', toBytes(9n), X25519, true, []);
  const point = new Uint8Array(await subtle.deriveBits({ ...X25519, public: base }, scalar, 256));
  const u = point.reduceRight((sum, byte) => (sum << 8n) + BigInt(byte), 0n);
  let y = u - 1n;
  for (let power = u + 1n, exponent = p - 2n; exponent > 0n; power = power ** 2n % p, exponent >>= 1n)
    if (exponent & 1n) y = (y * power) % p;
  const even = await subtle.importKey('raw', toBytes(y), ED25519, true, ['verify']);
  const isEven = await subtle.verify(ED25519, even, await subtle.sign(ED25519, privateKey, point), point);
  return toBase64Url(toBytes(isEven ? y : y + 2n ** 255n));
}

/**
 * An invitation's code is the seed of a key that may sign one enrolment.
 * @param {string} code
 * @returns {Promise<Signer>}
 */
export async function signerOfCode(code) {
  if (!/^[\w-]{43}$/.test(code)) throw new Error('That is not a whole code. Copy all of it, or open the link itself.');
  requireSecureContext();
  const seed = fromBase64(code);
  const privateKey = await importSecret(ED25519, seed, 'sign').catch(lackEd25519);
  const exported = await crypto.subtle.exportKey('jwk', privateKey).catch(() => undefined);
  return { id: exported?.x || (await publicKeyOf(seed, privateKey)), privateKey };
}

/** The code for someone else to join with, and the public key, which is all that the pool is told. */
export async function makeInvitation() {
  const code = toBase64Url(crypto.getRandomValues(new Uint8Array(32)));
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
