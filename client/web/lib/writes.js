/** The one way to act on what was seen. The write carries it, and if it has changed, or the pool warns of a slip,
 * the user is asked before anything is done. */

import { Problem, get, send, withQuery } from './api.js';
import { h } from './dom.js';
import { BLANK, count, duration, hours, money, time } from './format.js';
import { sentence } from './sentence.js';
import { table } from './table.js';

/** @typedef {import('./api.js').Json} Json */
/** @typedef {import('./dom.js').Content} Content */

/**
 * A member of a record, with dots between levels. A form's field will do.
 * @typedef {{ name: string, label: string, type?: string, show?: (value: any) => Content }} Shown
 */

/**
 * @typedef {object} Sight
 * @property {string} target That was read, or "reply" for the write's own dry run.
 * @property {Json} record What it gave. It is replaced once the user has agreed to a change.
 * @property {Shown[]} shown The members that the user went by.
 * @property {(record: Json) => Json} [fields] Of the body, where the route has its own for this, such as `max_gross`.
 * @property {() => Promise<Json>} [again] Reads it afresh, where `target` does not say how.
 * @property {(was: Json, now: Json) => Content} [compare] Shows a change, where those members only stand for the rest.
 */

/** Thrown by a write that needs the user's word. A form or a button shows it, and runs again after `agree`. */
export class Question extends Error {
  /**
   * @param {string} message
   * @param {Content} content
   * @param {() => void} agree
   */
  constructor(message, content, agree) {
    super(message);
    this.content = content;
    this.agree = agree;
  }
}

/** @type {Record<string, (value: any) => string>} */
const FORMATS = { money, duration, date: time, start: time, gpu_hours: hours, checkbox: (is) => (is ? 'Yes' : 'No') };

/**
 * @param {Shown} shown
 * @param {any} value
 * @returns {Content}
 */
function written({ type = '', show }, value) {
  if (value === null) return BLANK;
  if (show) return show(value);
  if (FORMATS[type]) return FORMATS[type](value);
  if (typeof value === 'number') return count(value, 6);
  return typeof value === 'object'
    ? Object.values(value)
        .map((each) => (typeof each === 'object' ? JSON.stringify(each) : each))
        .join(', ')
    : String(value);
}

/**
 * @param {Json} record
 * @param {string} name
 */
function memberOf(record, name) {
  return name.split('.').reduce((part, key) => part?.[key], record) ?? null;
}

/** @param {Sight} sight */
function partSeen({ record, shown }) {
  /** @type {Json} */
  const part = {};
  for (const { name } of shown) {
    const keys = name.split('.');
    const last = String(keys.pop());
    keys.reduce((level, key) => (level[key] ??= {}), part)[last] = memberOf(record, name);
  }
  return part;
}

/**
 * @param {Json | undefined} body
 * @param {Sight} sight
 * @returns {Json | undefined}
 */
function withSight(body, sight) {
  return { ...body, ...(sight.fields?.(sight.record) ?? { seen: { ...body?.seen, [sight.target]: partSeen(sight) } }) };
}

/**
 * Null if nothing that was shown differs.
 * @param {Sight[]} sights
 * @param {Json[]} fresh For each of them.
 */
function changeQuestion(sights, fresh) {
  const rows = sights
    .flatMap(({ record, shown }, index) =>
      shown.map((each) => ({ each, was: memberOf(record, each.name), now: memberOf(fresh[index], each.name) })),
    )
    .filter(({ was, now }) => JSON.stringify(was) !== JSON.stringify(now));
  if (rows.length === 0) return null;
  /** @type {import('./table.js').Column[]} */
  const columns = [
    { label: 'What', cell: ({ each }) => each.label },
    { label: 'You saw', cell: ({ each, was }) => written(each, was) },
    { label: 'It is now', cell: ({ each, now }) => written(each, now) },
  ];
  const content = sights[0].compare?.(sights[0].record, fresh[0]) ?? table('changes', columns, rows);
  return new Question('This has changed since you looked, so nothing was done.', content, () =>
    sights.forEach((sight, index) => (sight.record = fresh[index])),
  );
}

/** Writes whose warnings the user has agreed to, until they are sent. */
const agreed = new Set();

/**
 * @param {string} method
 * @param {string} target
 * @param {Json} [body]
 * @param {object} [options]
 * @param {Sight[]} [options.seen] Make them once for the form, and not in each run.
 * @param {boolean} [options.mayWarn] The route has a dry run, which may have `warnings`.
 * @param {Shown[]} [options.fields] Of the form, for the warnings' words.
 */
export async function sendAsSeen(method, target, body, { seen = [], mayWarn, fields = [] } = {}) {
  const dryRun = () => send(method, withQuery(target, { dry_run: true }), body);
  const warnings = (mayWarn && (await dryRun()).warnings) || [];
  const essence = JSON.stringify([method, target, body, warnings]);
  if (warnings.length > 0 && !agreed.has(essence)) {
    const items = warnings.map((/** @type {string} */ text) => h('li', {}, sentence(text, fields)));
    throw new Question('Is this what you mean?', h('ul', {}, items), () => agreed.add(essence));
  }
  try {
    const reply = await send(method, target, seen.reduce(withSight, body));
    agreed.delete(essence);
    return reply;
  } catch (error) {
    if (!(error instanceof Problem) || error.code !== 'changed') throw error;
    const fresh = await Promise.all(
      seen.map((sight) => sight.again?.() ?? (sight.target === 'reply' ? dryRun() : get(sight.target))),
    );
    throw changeQuestion(seen, fresh) ?? error;
  }
}
