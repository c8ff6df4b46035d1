/** The one way to show what the pool says: with fields by their labels, times in pool time and amounts grouped. */

import { Problem } from './api.js';
import { h } from './dom.js';
import { duration, grouped, time, words } from './format.js';

/** @typedef {{ name: string, label: string, type?: string }} Named */

const API_NAME = /^(\w+(\[\d+\])?\.)*(\w+\[\d+\]|\w+_(at|from|seconds|hours|percent|cap|gpus|gross|payable|demand))$/;

/**
 * The one of `fields` that a path such as "bids[0].on_demand" means.
 * @template {{ name: string }} T
 * @param {string} path
 * @param {T[]} fields
 */
export function fieldMeant(path, fields) {
  const names = [path, path.split('.').at(-1), path.split(/[.[]/)[0]];
  return names.map((name) => fields.find((field) => field.name === name)).find(Boolean);
}

/**
 * @param {string} text
 * @param {Named | undefined} atFault
 */
function plain(text, atFault) {
  const range = /a whole number from (\d+) to (\d+)/;
  // A refusal that stands beside its field needs no word of the list that the form was sent in.
  return (atFault ? text.replace(/^In \w+\[\d+\]: /, '') : text)
    .replace(range, (all, least, most) =>
      atFault?.type === 'duration' ? `from ${duration(Number(least))} to ${duration(Number(most))}` : all,
    )
    .replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, time)
    .replace(/(?<=^|[ (])[1-9]\d{3,}(?=\.\d| GPU)|(?<= to )[1-9]\d{4,}\b/g, grouped)
    .replace(/\b[a-z]+\[(\d+)\]/g, (_, index) => `row ${Number(index) + 1}`);
}

/**
 * The pool marks names with backticks: a field's, or an id, which stays as it is.
 * @param {string} name
 * @param {Named[]} fields
 * @param {string} faulty The path of the field at fault.
 */
function marked(name, fields, faulty) {
  const isField = /[_.[]/.test(name) || fieldMeant(faulty, [{ name }]);
  const label =
    isField && (/\[/.test(name) ? fieldMeant(name, fields) : fields.find((each) => each.name === name))?.label;
  if (label) return `“${label}”`;
  if (!API_NAME.test(name)) return h('code', {}, name);
  return `“${words((name.split('.').at(-1) ?? '').replace(/\[\d+\]|_at$|_seconds$/, ''))}”`;
}

/**
 * @param {unknown} said An error, or any sentence of the pool's.
 * @param {Named[]} [fields] Of the form that it is about.
 */
export function sentence(said, fields = []) {
  if (said instanceof DOMException || said instanceof TypeError) {
    console.error(said);
    return ['Something went wrong in this page. Reload it, and tell the operator if it happens again.'];
  }
  const faulty = said instanceof Problem ? said.field : '';
  return (said instanceof Error ? said.message : String(said))
    .split('`')
    .map((piece, index) => (index % 2 ? marked(piece, fields, faulty) : plain(piece, fieldMeant(faulty, fields))));
}
