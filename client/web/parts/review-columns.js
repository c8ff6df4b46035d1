/** How applications and registrations look in any list. */

import { link } from '../lib/address.js';
import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { date, hours, money, words } from '../lib/format.js';
import { badge } from '../lib/layout.js';

/** @typedef {import('../lib/table.js').Column} Column */

const PURPOSE_CHARACTERS = 60;

/** @param {string} text */
function shortened(text) {
  const characters = [...text.replace(/\s+/g, ' ')];
  return characters.length > PURPOSE_CHARACTERS
    ? `${characters.slice(0, PURPOSE_CHARACTERS).join('')}…`
    : characters.join('');
}

/**
 * @param {string} asked
 * @param {string | false} approved
 */
function approvedOf(asked, approved) {
  const hint = approved ? (approved === asked ? 'as asked' : `of ${asked} asked`) : 'asked';
  return [approved || asked, h('div', { class: 'hint' }, hint)];
}

/** @type {Column[]} */
export const APPLICATION_COLUMNS = [
  { label: 'Application', cell: ({ id, purpose }) => link(path`/applications/${id}`, `${id} · ${shortened(purpose)}`) },
  { label: 'Tenant', cell: ({ tenant_name }) => tenant_name },
  {
    label: 'GPU-hours',
    cell: (row) =>
      approvedOf(hours(row.gpu_seconds), row.approved_gpu_seconds !== null && hours(row.approved_gpu_seconds)),
    numeric: true,
  },
  {
    label: 'Subsidy',
    cell: (row) => approvedOf(money(row.subsidy), row.approved_subsidy !== null && money(row.approved_subsidy)),
    numeric: true,
  },
  {
    label: 'Decision',
    cell: ({ decided_at, decision_due_at, state, overdue }) =>
      state === 'under_review' && decision_due_at
        ? [`by ${date(decision_due_at)} `, overdue && h('span', { class: 'badge bad' }, 'Overdue')]
        : date(decided_at),
  },
  { label: 'State', cell: ({ state }) => badge(state) },
];

/** @type {Column[]} */
export const REGISTRATION_COLUMNS = [
  { label: 'Name', cell: ({ tenant, name }) => link(path`/registrations/${tenant}`, name) },
  { label: 'Category', cell: ({ category }) => words(category) },
  { label: 'Qualifying by', cell: ({ grounds }) => words(grounds) },
  { label: 'Submitted', cell: ({ submitted_at }) => date(submitted_at) },
  { label: 'State', cell: ({ state }) => badge(state) },
];
