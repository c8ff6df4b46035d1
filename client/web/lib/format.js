/** Amounts and times as the pool's policy writes them. Money never passes through a float. */

import { session } from './session.js';

export const BLANK = '–';

/** @param {string} digits */
export function grouped(digits) {
  const pattern = session.info.digit_grouping === 'indian' ? /\B(?=(\d\d)*\d{3}$)/g : /\B(?=(\d{3})+$)/g;
  return digits.replace(pattern, ',');
}

/**
 * @param {number | null | undefined} value
 * @param {number} [decimals] At most.
 */
export function count(value, decimals = 0) {
  if (value === null || value === undefined) return BLANK;
  const [whole, fraction = ''] = Math.abs(value).toFixed(decimals).split('.');
  const rest = fraction.replace(/0+$/, '');
  return `${value < 0 ? '−' : ''}${grouped(whole)}${rest && `.${rest}`}`;
}

/** @param {string | null | undefined} amount As the API writes it: "-1234.50". */
export function money(amount) {
  if (!amount) return BLANK;
  const [whole, fraction] = amount.replace('-', '').split('.');
  return `${amount.startsWith('-') ? '−' : ''}${session.info.currency_symbol}${grouped(whole)}.${fraction}`;
}

/**
 * For a chart's axis: "₹1.2 crore".
 * @param {number} value
 */
export function roughMoney(value) {
  /** @type {[number, string][]} */
  const units =
    session.info.digit_grouping === 'indian'
      ? [
          [1e7, ' crore'],
          [1e5, ' lakh'],
        ]
      : [
          [1e9, ' bn'],
          [1e6, ' m'],
        ];
  const [size, name] = units.find(([least]) => Math.abs(value) >= least) ?? [1, ''];
  return `${session.info.currency_symbol}${count(value / size, 2)}${name}`;
}

/** @param {string[]} amounts */
export function sumMoney(amounts) {
  const minor = amounts.reduce((sum, amount) => sum + BigInt(amount.replace('.', '')), 0n);
  const digits = (minor < 0n ? -minor : minor).toString().padStart(3, '0');
  return `${minor < 0n ? '-' : ''}${digits.slice(0, -2)}.${digits.slice(-2)}`;
}

/** @param {number | null | undefined} seconds A few get more decimals, so that they do not read as none. */
export function hours(seconds) {
  if (seconds === null || seconds === undefined) return BLANK;
  return count(seconds / 3600, Math.abs(seconds) < 36 ? 4 : 2);
}

/** @param {number | null | undefined} value */
export function percent(value) {
  return value === null || value === undefined ? BLANK : `${count(value, 2)}%`;
}

/**
 * Its two largest units: "1 d 12 h".
 * @param {number | null | undefined} seconds
 */
export function duration(seconds) {
  if (seconds === null || seconds === undefined) return BLANK;
  const whole = Math.round(seconds);
  const parts = [
    [Math.floor(whole / 86400), 'd'],
    [Math.floor(whole / 3600) % 24, 'h'],
    [Math.floor(whole / 60) % 60, 'min'],
    [whole % 60, 's'],
  ];
  const first = parts.findIndex(([size]) => size);
  return first < 0
    ? '0 s'
    : parts
        .slice(first, first + 2)
        .filter(([size]) => size)
        .map((part) => part.join('\u00a0'))
        .join(' ');
}

/**
 * A Date whose UTC fields read as the pool's own clock does.
 * @param {string | number} moment
 */
export function inPoolTime(moment) {
  const offsetMs = -Date.parse(`1970-01-01T00:00:00${session.info.utc_offset}`);
  return new Date(new Date(moment).getTime() + offsetMs);
}

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** @param {string | number | null | undefined} moment */
export function date(moment) {
  if (!moment) return BLANK;
  const local = inPoolTime(moment);
  return [local.getUTCDate(), MONTHS[local.getUTCMonth()], local.getUTCFullYear()].join('\u00a0');
}

/** @param {string | number | null | undefined} moment */
export function time(moment) {
  return moment ? `${date(moment)}, ${inPoolTime(moment).toISOString().slice(11, 16)}` : BLANK;
}

/** @param {string | null | undefined} period "2026-03" */
export function month(period) {
  return period ? `${MONTHS[Number(period.slice(5)) - 1]}\u00a0${period.slice(0, 4)}` : BLANK;
}

/** The month that it is in the pool: "2026-03". */
export function thisPeriod() {
  return inPoolTime(session.info.now).toISOString().slice(0, 7);
}

/**
 * One of the API's words, for people: "timed_out" is "Timed out".
 * @param {string | null | undefined} word
 */
export function words(word) {
  return word ? word[0].toUpperCase() + word.slice(1).replaceAll('_', ' ') : BLANK;
}

/** Orders names as people count: n2 before n10. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;
