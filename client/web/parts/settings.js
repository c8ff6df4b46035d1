/** The policy as a flat list of settings. Each is shown and asked for by its name and the kind of its value,
 * and has its label and help from the API's description, so a new setting needs nothing here. */

import { Problem } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, duration, percent } from '../lib/format.js';
import { verbatim } from '../lib/layout.js';
import { listed } from './editing.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {{ name: string, label: string, help: string, value: any }} Setting `name` is its dotted path. */

/** @param {unknown} value */
export const isGroup = (value) => typeof value === 'object' && !Array.isArray(value);

/** @param {unknown} value */
const isRules = (value) => Array.isArray(value) && typeof value[0] === 'object';

/**
 * @param {Json} group
 * @param {string[]} above The keys that lead to it.
 * @param {Json} described By name.
 * @returns {Setting[]}
 */
export function settingsOf(group, above, described) {
  return Object.entries(group).flatMap(([key, value]) => {
    const keys = [...above, key];
    if (isGroup(value)) return settingsOf(value, keys, described);
    const name = keys.join('.');
    const { label, meaning } = described[name];
    return [{ name, label, help: `${meaning[0].toUpperCase()}${meaning.slice(1)}.`.replaceAll('`', ''), value }];
  });
}

/**
 * @param {string} name
 * @param {any} value
 */
export function shown(name, value) {
  if (isRules(value)) {
    const ids = value.map((/** @type {Json} */ rule) => rule?.id).join(', ');
    return h(
      'details',
      {},
      h('summary', {}, `A list of ${value.length}`),
      h('p', {}, ids),
      verbatim(JSON.stringify(value, null, 2)),
    );
  }
  if (Array.isArray(value)) return value.join(', ') || 'None';
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'number') return String(value);
  if (name.endsWith('_seconds')) return duration(value);
  return name.endsWith('_percent') ? percent(value) : count(value, 2);
}

/**
 * A changed setting as rows of a table. A list of rules has one for each rule that differs.
 * @param {Setting & { before: any }} change
 */
export function differences({ name, label, before, value }) {
  const whole = { label, before: shown(name, before), after: shown(name, value) };
  if (!isRules(before) || !isRules(value)) return [whole];
  /** @type {(rules: Json[], id: string) => string} */
  const text = (rules, id) =>
    JSON.stringify(
      rules.find((rule) => rule?.id === id),
      null,
      1,
    ) ?? 'None';
  const rows = [...new Set([...before, ...value].map((rule) => rule?.id))]
    .filter((id) => text(before, id) !== text(value, id))
    .map((id) => ({ label: `${label}: ${id}`, before: text(before, id), after: text(value, id) }));
  return [whole, ...rows];
}

/**
 * @param {Setting} setting
 * @returns {import('../lib/fields.js').Field}
 */
export function fieldOf({ name, label, help, value }) {
  const field = { name, label, value, hint: help, required: true };
  if (isRules(value))
    return {
      ...field,
      type: 'lines',
      value: JSON.stringify(value, null, 2),
      hint: `${help} In JSON, as in a policy file.`,
    };
  if (Array.isArray(value)) return { name, label, value: value.join(', '), hint: `${help} With commas between.` };
  if (typeof value === 'boolean') return { ...field, type: 'checkbox', required: false };
  if (typeof value !== 'number') return field;
  if (name.endsWith('_seconds')) return { ...field, type: 'duration' };
  if (name.endsWith('_percent')) return { ...field, type: 'percent', hint: `${help} In percent.` };
  return { ...field, type: 'number' };
}

/**
 * What its field gave, as the policy writes it.
 * @param {Setting} setting
 * @param {any} given
 */
export function valueOf({ name, value }, given) {
  if (!Array.isArray(value)) return given;
  if (!isRules(value)) return listed(given ?? '').map((item) => (/^\d+(\.\d+)?$/.test(item) ? Number(item) : item));
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new Problem({ field: name, detail: `This is not JSON. ${error instanceof Error ? error.message : ''}` });
  }
}

/**
 * The part of a policy file that gives just these settings.
 * @param {Setting[]} settings
 */
export function policyOf(settings) {
  /** @type {Json} */
  const policy = {};
  for (const { name, value } of settings) {
    const keys = name.split('.');
    keys.slice(0, -1).reduce((group, key) => (group[key] ??= {}), policy)[keys[keys.length - 1]] = value;
  }
  return policy;
}
