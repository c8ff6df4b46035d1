/** The pool's public API. Each request is signed (RFC 9421), and a write is retried under one nonce. */

import { ED25519, loadSigner, toBase64 } from './keys.js';

/** @typedef {import('./keys.js').Signer} Signer */
/** @typedef {Record<string, any>} Json What the API sends, as api/openapi.json describes it. */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const TRIES = 4;
const FIRST_PAUSE_MS = 300;

/** A refusal by the pool, or a failure to reach it. */
export class Problem extends Error {
  /** @param {{ status?: number, code?: string, detail: string, field?: string }} problem */
  constructor({ status = 0, code = '', detail, field = '' }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = field;
  }
}

/** Who signs, and for which pool. The session sets both. */
export const identity = { pool: '', signer: /** @type {Signer | undefined} */ (undefined) };

/** Whether another tab has signed in or out since this one took up its key. */
export async function isTabStale() {
  const { pool, signer } = identity;
  return signer !== undefined && (await loadSigner(pool))?.id !== signer.id;
}

export const STALE_TAB = 'This browser has signed in or out in another tab, so this page is out of date. Reload it.';

/**
 * Fills a path with ids, escaped: path`/v1/jobs/${id}`.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * Parameters without a value are left out.
 * @param {string} base
 * @param {Query} [query]
 */
export function withQuery(base, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${base}?${text}` : base;
}

/**
 * @param {Signer} signer
 * @param {string} method
 * @param {URL} url
 * @param {string | undefined} body
 * @param {string} nonce
 */
async function signatureHeaders(signer, method, url, body, nonce) {
  const encode = (/** @type {string} */ text) => new TextEncoder().encode(text);
  /** @type {Record<string, string>} */
  const fields = {};
  if (body) fields['content-digest'] = `sha-256=:${toBase64(await crypto.subtle.digest('SHA-256', encode(body)))}:`;
  const covered = Object.entries({ '@method': method, '@path': url.pathname, '@query': url.search || '?', ...fields });
  const parameters =
    `(${covered.map(([name]) => `"${name}"`).join(' ')});created=${Math.floor(Date.now() / 1000)}` +
    `;keyid="${signer.id}";nonce="${nonce}";tag="${identity.pool}"`;
  const base = [...covered, ['@signature-params', parameters]].map(([name, value]) => `"${name}": ${value}`).join('\n');
  const signature = await crypto.subtle.sign(ED25519, signer.privateKey, encode(base));
  return { ...fields, 'signature-input': `sig=${parameters}`, signature: `sig=:${toBase64(signature)}:` };
}

/** @param {Response} response */
async function problemOf(response) {
  const problem = await response.json().catch(() => ({}));
  return new Problem({
    detail: `The pool answered with the status ${response.status}.`,
    ...problem,
    status: response.status,
  });
}

/**
 * Writes whose outcome is not known, so that sending the same again cannot do it twice.
 * @type {Map<string, string>}
 */
const noncesInDoubt = new Map();

/**
 * @template T
 * @param {string} method
 * @param {string} target
 * @param {{ body?: Json, signer?: Signer }} options
 * @param {(response: Response) => Promise<T>} read A reply that is cut short is tried again.
 * @returns {Promise<T>}
 */
async function exchange(method, target, { body, signer = identity.signer }, read) {
  if (method !== 'GET' && signer === identity.signer && (await isTabStale())) throw new Problem({ detail: STALE_TAB });
  const url = new URL(target, location.origin);
  const text = body && JSON.stringify(body);
  const essence = [signer?.id, method, target, text].join(' ');
  const nonce = noncesInDoubt.get(essence) ?? toBase64(crypto.getRandomValues(new Uint8Array(18)));
  if (method !== 'GET') noncesInDoubt.set(essence, nonce);

  for (let tries = 1; ; tries++) {
    const headers = signer ? await signatureHeaders(signer, method, url, text, nonce) : {};
    let failure = new Problem({
      code: 'unreachable',
      detail: 'The pool cannot be reached. Check your connection, and try again.',
    });
    try {
      const response = await fetch(url, { method, headers, body: text, cache: 'no-store', credentials: 'omit' });
      if (response.ok) {
        const result = await read(response);
        noncesInDoubt.delete(essence);
        return result;
      }
      failure = await problemOf(response);
    } catch {
      // The connection failed, which `failure` already says.
    }
    const mayPass = failure.status === 0 || failure.status === 429 || failure.status > 500;
    if (!mayPass) noncesInDoubt.delete(essence);
    if (!mayPass || tries === TRIES) throw failure;
    await new Promise((resume) => setTimeout(resume, FIRST_PAUSE_MS * 2 ** tries * (0.5 + Math.random() / 2)));
  }
}

/**
 * @param {string} method
 * @param {string} target
 * @param {Json} [body]
 * @param {Signer} [signer] Instead of the session's.
 * @returns {Promise<Json>}
 */
export function send(method, target, body, signer) {
  return exchange(method, target, { body, signer }, (response) => response.json());
}

/**
 * @param {string} target
 * @param {Query} [query]
 */
export function get(target, query) {
  return send('GET', withQuery(target, query));
}

/**
 * @param {string} target
 * @param {Json} [body]
 */
export function post(target, body) {
  return send('POST', target, body);
}

/** A search that has found too little after so many requests is left for the reader to go on with. */
const REQUESTS_FOR_A_PAGE = 20;

/**
 * A page of `query.limit` items. The pool's own may be short, since each looks only so far.
 * @param {string} target
 * @param {Query & { limit: number }} query
 * @returns {Promise<Json>}
 */
export async function getPage(target, query) {
  const page = await get(target, query);
  for (let asked = 1; page.next && page.items.length < query.limit && asked < REQUESTS_FOR_A_PAGE; asked++) {
    const more = await get(target, { ...query, limit: query.limit - page.items.length, after: page.next });
    page.items.push(...more.items);
    page.next = more.next;
  }
  return page;
}

/**
 * The items of every page, for a list that is known to be short.
 * @param {string} target
 * @param {Query} [query]
 * @returns {Promise<Json[]>}
 */
export async function getAll(target, query = {}) {
  const items = [];
  for (let after; after !== null;) {
    const page = await get(target, { ...query, limit: 1000, after });
    items.push(...page.items);
    after = page.next;
  }
  return items;
}

/**
 * A reply that is not JSON, whole or not at all.
 * @param {string} target
 * @param {Query} [query]
 */
export function getBlob(target, query) {
  return exchange('GET', withQuery(target, query), {}, (response) => response.blob());
}
