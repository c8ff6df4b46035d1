/** The policy in force. A change is shown, setting by setting, before it can be sent. */

import { refresh } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { button, dialog, form } from '../lib/form.js';
import { words } from '../lib/format.js';
import { announce, card, facts, page } from '../lib/layout.js';
import { table } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers } from '../parts/editing.js';
import { differences, fieldOf, isGroup, policyOf, settingsOf, shown, valueOf } from '../parts/settings.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../parts/settings.js').Setting} Setting */

/** The books are kept in these, so they never change. */
const FIXED = ['currency', 'utc_offset'];

const [REVIEW, APPLY] = ['See what will change', 'Change the policy'];

/** @type {import('../lib/table.js').Column[]} */
const CHANGE_COLUMNS = [
  { label: 'Setting', cell: (change) => change.label },
  { label: 'Now', cell: (change) => change.before },
  { label: 'Will be', cell: (change) => change.after },
];

/**
 * @param {Setting[]} settings
 * @param {Json} values
 */
function changesOf(settings, values) {
  return settings
    .map((setting) => ({ ...setting, before: setting.value, value: valueOf(setting, values[setting.name]) }))
    .filter(({ before, value }) => JSON.stringify(before) !== JSON.stringify(value));
}

/**
 * @param {Json} record The policy that they are of.
 * @param {Setting[]} settings
 * @param {() => void} close
 */
function changeForm(record, settings, close) {
  /** @type {import('../lib/writes.js').Sight} */
  const sight = { target: '/v1/policy', record, shown: [] };
  const preview = h('div', { class: 'stack', 'aria-live': 'polite' });

  /** @param {Json[]} changes With none, the next press only shows them. */
  function show(changes) {
    fill(preview, changes.length > 0 && table('changes', CHANGE_COLUMNS, changes));
    fill(submitter, changes.length > 0 ? APPLY : REVIEW);
  }

  const element = form({
    fields: settings.map(fieldOf),
    submit: REVIEW,
    beside: h('button', { type: 'button', onclick: close }, 'Go back'),
    edited: () => show([]),
    async run(values) {
      const changes = changesOf(settings, values);
      if (changes.length === 0) throw new Error('Nothing differs from the policy in force.');
      if (!preview.hasChildNodes()) return show(changes.flatMap(differences));
      sight.shown = changes.map(({ name, label }) => ({ name, label, show: (value) => shown(name, value) }));
      await sendAsSeen('PATCH', sight.target, policyOf(changes), { seen: [sight] });
      close();
      announce('The policy is changed.');
      refresh();
    },
  });
  const submitter = /** @type {HTMLElement} */ (element.querySelector('button'));
  submitter.parentElement?.before(preview);
  return element;
}

/**
 * @param {Json} record
 * @param {string} title
 * @param {Setting[]} settings
 */
function section(record, title, settings) {
  const label = `Change ${title.toLowerCase()}`;
  const changeable = settings.filter(({ name }) => !FIXED.includes(name));
  const ask = async () => dialog(label, (close) => changeForm(record, changeable, close));
  return card(
    { title, actions: administers() && button(label, ask) },
    facts(
      settings.map((setting) => [
        setting.label,
        [shown(setting.name, setting.value), h('p', { class: 'hint' }, setting.help)],
      ]),
    ),
  );
}

/** @type {import('../routes.js').View} */
export default async function policy() {
  const [record, api] = await Promise.all([get('/v1/policy'), get('/v1/openapi.json')]);
  const described = api.components.schemas.PolicyChange['x-settings'];
  const entries = Object.entries(record);
  return page(
    'Policy',
    { lead: 'A change binds what follows it. Jobs keep the terms, and timers the dates, that they were given.' },
    section(
      record,
      'Basics',
      settingsOf(Object.fromEntries(entries.filter(([, value]) => !isGroup(value))), [], described),
    ),
    entries
      .filter(([, value]) => isGroup(value))
      .map(([name, group]) => section(record, words(name), settingsOf(group, [name], described))),
  );
}
