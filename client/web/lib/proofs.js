/** Checks, here in the browser, that the pool signed for an entry and that a user signed a request. */

import { get, getBlob } from './api.js';
import { fromBase64, toBase64 } from './keys.js';
import { session } from './session.js';

const encode = (/** @type {string} */ text) => new TextEncoder().encode(text);

/**
 * @param {...(Uint8Array | number[])} parts
 */
async function sha256(...parts) {
  return new Uint8Array(
    await crypto.subtle.digest('SHA-256', await new Blob(parts.map((part) => new Uint8Array(part))).arrayBuffer()),
  );
}

/**
 * @param {Uint8Array} publicKey
 * @param {Uint8Array} signature
 * @param {string} text
 */
async function isSigned(publicKey, signature, text) {
  const key = await crypto.subtle.importKey('raw', new Uint8Array(publicKey), 'Ed25519', false, ['verify']);
  return crypto.subtle.verify('Ed25519', key, new Uint8Array(signature), encode(text));
}

/**
 * A C2SP signed note.
 * @param {string} note
 * @param {string} ledgerKey
 */
async function openCheckpoint(note, ledgerKey) {
  const [, name, id, key] = /^([^+]+)\+([0-9a-f]{8})\+(A[\w+/]{43})$/.exec(ledgerKey) ?? [];
  if (!name) throw new Error('That is not a whole ledger key. It looks like NAME+ID+KEY. Copy all of it again.');
  const [text, signatures = ''] = note.split('\n\n');
  const [origin, size, root] = text.split('\n');
  const signature = signatures
    .split('\n')
    .find((line) => line.startsWith(`— ${name} `))
    ?.split(' ')[2];
  if (
    origin !== name ||
    !signature ||
    new DataView(fromBase64(signature).buffer).getUint32(0) !== parseInt(id, 16) ||
    !(await isSigned(fromBase64(key).slice(1), fromBase64(signature).slice(4), `${text}\n`))
  ) {
    throw new Error('The checkpoint is not signed by this ledger key.');
  }
  return { size: Number(size), root };
}

/**
 * RFC 9162, section 2.1.3.2. Empty if the proof has the wrong length.
 * @param {string} line
 * @param {number} index
 * @param {number} size
 * @param {string[]} proof
 */
async function rootOf(line, index, size, proof) {
  let hash = await sha256([0], encode(line));
  let [position, last] = [BigInt(index), BigInt(size - 1)];
  for (const sibling of proof.map(fromBase64)) {
    if (last === 0n) return '';
    const isRight = position % 2n === 1n || position === last;
    hash = await (isRight ? sha256([1], sibling, hash) : sha256([1], hash, sibling));
    while (isRight && position % 2n === 0n && position !== 0n) [position, last] = [position / 2n, last / 2n];
    [position, last] = [position / 2n, last / 2n];
  }
  return last === 0n ? toBase64(hash) : '';
}

/**
 * Throws unless these very bytes are that entry under a checkpoint that the key signed.
 * @param {number} entry
 * @param {string} line
 * @param {string} ledgerKey
 */
export async function checkInclusion(entry, line, ledgerKey) {
  const checkpoint = await openCheckpoint(await (await getBlob('/v1/ledger/checkpoint')).text(), ledgerKey);
  const { proof } = await get('/v1/ledger/inclusion', { entry, size: checkpoint.size });
  if ((await rootOf(line, entry, checkpoint.size, proof)) !== checkpoint.root) {
    throw new Error(`Entry ${entry} is not in the ledger that the pool has signed.`);
  }
  return checkpoint;
}

/**
 * What a request's signature covers, by name.
 * @param {import('./api.js').Json} request
 * @returns {Record<string, string>}
 */
export function covered(request) {
  return Object.fromEntries([...request.base.matchAll(/^"([^"]+)": (.*)$/gm)].map(([, name, value]) => [name, value]));
}

/**
 * Throws unless the request was signed for this pool, over this body. Gives the signer's key.
 * @param {import('./api.js').Json} request
 */
export async function checkSignature(request) {
  const { '@signature-params': parameters, 'content-digest': digests = '' } = covered(request);
  const [key = '', pool] = ['keyid', 'tag'].map((name) => new RegExp(`;${name}="([^"]*)"`).exec(parameters)?.[1]);
  const body = encode(request.body ?? '');
  const ours = await Promise.all(
    ['SHA-256', 'SHA-512'].map(
      async (name) => `${name.toLowerCase()}=:${toBase64(await crypto.subtle.digest(name, body))}:`,
    ),
  );
  const coversBody = digests ? ours.some((digest) => digests.includes(digest)) : body.length === 0;
  if (
    pool !== session.info.pool ||
    !coversBody ||
    !(await isSigned(fromBase64(key), fromBase64(request.signature), request.base))
  ) {
    throw new Error(`The signature of entry ${request.entry} does not hold.`);
  }
  return key;
}
