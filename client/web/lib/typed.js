/** Numbers, durations and dates as people type them. Each reader throws what is wrong, and none falls back to a
 * default. Durations are read as common/typed_time.c reads them. */

import { count, inPoolTime } from './format.js';
import { session } from './session.js';

/**
 * Drops the digits' grouping, but never a comma that could be a decimal one.
 * @param {string} text
 * @param {RegExp} decimals
 * @param {string} advice
 */
export function readDecimal(text, decimals, advice) {
  const [, whole, fraction = ''] = /^(-?\d+|-?\d{1,3}(?:,\d{2,3})*,\d{3})(\.\d+)?$/.exec(text) ?? [];
  if (!whole || !decimals.test(fraction)) throw new Error(advice);
  return whole.replaceAll(',', '') + fraction;
}

/** @param {string} text As common/typed.c reads it: 0.4 could be 40%, so it needs its sign. */
export function readPercent(text) {
  const bare = text.replace(/\s*%$/, '');
  const value = Number(readDecimal(bare, /^/, 'Give a percent, such as 40 or 12.5%.'));
  if (bare === text && value > 0 && value <= 1)
    throw new Error(`That could be ${count(value * 100, 2)}% or ${text}%. Write it with its % sign.`);
  return value;
}

/** @param {number} value */
export function writePercent(value) {
  return value > 0 && value <= 1 ? `${value}%` : String(value);
}

/** @type {[number, string[]][]} */
const UNITS = [
  [604800, ['w', 'wk', 'wks', 'week', 'weeks']],
  [86400, ['d', 'day', 'days']],
  [3600, ['h', 'hr', 'hrs', 'hour', 'hours']],
  [60, ['m', 'min', 'mins', 'minute', 'minutes']],
  [1, ['s', 'sec', 'secs', 'second', 'seconds']],
];

/**
 * "1d12h" or "2 weeks": units from the largest down, each at most once. "M" may well mean months. NaN otherwise.
 * @param {string} text
 */
function inUnits(text) {
  const part = /(\d+(?:\.\d\d?)?)\s*([a-z]+)\s*/gi;
  let [hundredths, larger] = [text.replace(part, '') ? NaN : 0, Infinity];
  for (const [, size, name] of text.matchAll(part)) {
    const [unit = NaN] = UNITS.find(([, names]) => name !== 'M' && names.includes(name.toLowerCase())) ?? [];
    hundredths += unit < larger ? Math.round(Number(size) * 100) * unit : NaN;
    larger = unit;
  }
  return hundredths / 100;
}

/**
 * "04:00:00", or with days as Slurm writes them, "1-04:00:00". NaN otherwise.
 * @param {string} text
 */
function inColons(text) {
  const [, days, hours, minutes, seconds] = /^(?:(\d+)-)?(\d+):([0-5]?\d):([0-5]?\d)$/.exec(text) ?? [];
  if (days && Number(hours) > 23) return NaN;
  return ((Number(days ?? 0) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
}

/** @param {string} text */
export function readDuration(text) {
  if (/mo|year/i.test(text)) throw new Error('Months and years have no fixed length. Give days or weeks: 30d, 2w.');
  const seconds = text === '0' ? 0 : text.includes(':') ? inColons(text) : inUnits(text);
  if (!Number.isSafeInteger(seconds)) throw new Error('Give a time with its unit, such as 90m, 4h or 1d 12h.');
  return seconds;
}

/** @param {number} seconds Written exactly, in the largest unit that can, up to days. */
export function writeDuration(seconds) {
  const [size, [name]] = UNITS.slice(1).find(([unit]) => seconds % unit === 0) ?? [1, ['s']];
  return seconds === 0 ? '0' : `${seconds / size}${name}`;
}

export const NOT_A_DATE = 'That is not a whole date, or there is no such day.';

/**
 * The start of that day, in pool time. A browser's control takes a year "26" for the year 0026.
 * @param {string} text "2027-03-31"
 */
export function readDate(text) {
  if (!/^2\d{3}-\d\d-\d\d$/.test(text)) throw new Error('Give the year in full, such as 2027.');
  return `${text}T00:00:00${session.info.utc_offset}`;
}

/** @param {string | number} moment */
export function writeDate(moment) {
  return inPoolTime(moment).toISOString().slice(0, 10);
}

/** @param {string} text Firefox has no control for months, so there it is whatever was typed. */
export function readMonth(text) {
  if (!/^2\d{3}-(0[1-9]|1[0-2])$/.test(text)) throw new Error('Give a year and a month, such as 2027-03.');
  return text;
}
