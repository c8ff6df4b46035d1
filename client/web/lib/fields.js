/** One field of a form: its label, its control, and what was typed as the API takes it. */

import { fill, h, newId } from './dom.js';
import { date } from './format.js';
import { session } from './session.js';
import {
  NOT_A_DATE,
  readDate,
  readDecimal,
  readDuration,
  readMonth,
  readPercent,
  writeDate,
  writeDuration,
  writePercent,
} from './typed.js';

/**
 * @typedef {object} Field
 * @property {string} name As the API has it, so that a refusal finds its place.
 * @property {string} label
 * @property {keyof typeof KINDS} [type] Text, unless it has `choices`.
 * @property {any} [value] To start with, as the API writes it.
 * @property {boolean} [required]
 * @property {boolean} [clearable] Left blank it is null, where otherwise it is left out.
 * @property {string} [hint]
 * @property {(string | [string, string])[]} [choices] Values, or [value, label].
 * @property {string[]} [suggestions]
 */

/** @typedef {{ input?: Record<string, string>, read: (text: string) => unknown, write?: (value: any) => string }} Kind */

const KINDS = /** @satisfies {Record<string, Kind>} */ ({
  text: { read: (text) => text },
  lines: { read: (text) => text },
  secret: { input: { type: 'password' }, read: (text) => text },
  checkbox: { read: (text) => text },
  file: { input: { type: 'file' }, read: (text) => text },
  integer: { input: { inputmode: 'numeric' }, read: (text) => Number(readDecimal(text, /^$/, 'Give a whole number.')) },
  number: {
    input: { inputmode: 'decimal' },
    read: (text) => Number(readDecimal(text, /^/, 'Give a number, such as 12.5.')),
  },
  percent: { read: readPercent, write: writePercent },
  money: {
    input: { inputmode: 'decimal' },
    read: (text) =>
      readDecimal(
        text.replace(session.info.currency_symbol, '').trim(),
        /^(\.\d\d?)?$/,
        'Give an amount, such as 1500 or 1,500.50.',
      ),
  },
  duration: { read: readDuration, write: writeDuration },
  date: { input: { type: 'date', max: '9999-12-31' }, read: readDate, write: writeDate },
  /** When something begins. Today has begun already, so it is left out, which means now. */
  start: {
    input: { type: 'date', max: '9999-12-31' },
    read: (text) => (text === writeDate(session.info.now) ? undefined : readDate(text)),
    write: writeDate,
  },
  month: { input: { type: 'month', placeholder: 'YYYY-MM' }, read: readMonth },
});

/**
 * @param {Field} field
 * @param {Kind} kind
 * @param {Record<string, string | boolean | undefined>} attributes
 */
function makeControl(field, kind, attributes) {
  const text = (field.value ?? '') === '' ? '' : (kind.write ?? String)(field.value);
  if (field.choices) {
    const pairs = field.choices.map((choice) => (typeof choice === 'string' ? [choice, choice] : choice));
    if (!field.required || (!text && pairs.length !== 1)) pairs.unshift(['', '']);
    return h(
      'select',
      attributes,
      pairs.map(([value, label]) => h('option', { value, selected: value === text }, label)),
    );
  }
  if (field.type === 'lines') return h('textarea', { ...attributes, rows: text.includes('\n') ? 10 : 3 }, text);
  if (field.type === 'checkbox') return h('input', { ...attributes, type: 'checkbox', checked: Boolean(field.value) });
  return h('input', { ...attributes, autocomplete: 'off', value: text, ...kind.input });
}

/**
 * A browser puts the day or the month first by its own language, and not by the pool's.
 * @param {HTMLElement & { value: string }} control Of a date.
 */
function inWords(control) {
  const said = h('p', { class: 'hint' });
  const say = () => fill(said, /^2\d{3}-/.test(control.value) && `That is ${date(readDate(control.value))}.`);
  control.addEventListener('input', say);
  return said;
}

/** @typedef {{ name: string, element: HTMLElement, control: HTMLElement, error: HTMLElement, read: () => unknown }} Input */

/**
 * @param {Field} field
 * @returns {Input}
 */
export function makeField(field) {
  /** @type {Kind} */
  const kind = KINDS[field.type ?? 'text'];
  const id = newId();
  const error = h('p', { class: 'field-error', id: `${id}-error` });
  const control = makeControl(field, kind, {
    id,
    name: field.name,
    required: field.required,
    list: field.suggestions && `${id}-list`,
    'aria-describedby': field.hint ? `${id}-hint ${error.id}` : error.id,
  });
  const isBox = field.type === 'checkbox';
  const label = h(
    'label',
    { for: id },
    field.label,
    !field.required && !isBox && h('span', { class: 'hint' }, ' (optional)'),
  );
  const element = h(
    'div',
    { class: `field ${field.type ?? ''}` },
    isBox ? [control, label] : [label, control],
    control.type === 'date' && inWords(control),
    field.hint && h('p', { class: 'hint', id: `${id}-hint` }, field.hint),
    field.suggestions &&
      h(
        'datalist',
        { id: `${id}-list` },
        field.suggestions.map((value) => h('option', { value })),
      ),
    error,
  );

  /** Undefined if it was left blank. Throws what is wrong with it. */
  function read() {
    if (control instanceof HTMLInputElement && isBox) return control.checked;
    const text = field.type === 'secret' ? control.value : control.value.trim();
    // A browser gives a date that it cannot read as a blank.
    if (control.validity.badInput) throw new Error(NOT_A_DATE);
    if (!text && field.required) throw new Error('This is required.');
    if (!text) return field.clearable ? null : undefined;
    if (control instanceof HTMLInputElement && control.files) return control.files[0];
    // A date shows no time of day, so one that was not touched keeps the time that it had.
    return control.type === 'date' && field.value && text === writeDate(field.value) ? field.value : kind.read(text);
  }

  return { name: field.name, element, control, error, read };
}
