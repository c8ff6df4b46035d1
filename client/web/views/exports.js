/** Downloading charges, in each form that the pool offers. */

import { get, getBlob } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { save } from '../lib/download.js';
import { form } from '../lib/form.js';
import { byName, month, thisPeriod, words } from '../lib/format.js';
import { announce, card, note, page, verbatim } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { oversees } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @type {Record<string, { label: string, query: import('../lib/api.js').Query, suffix: string }>} */
const FORMS = {
  tenants: {
    label: 'Spreadsheet, summed by tenant',
    query: { by: 'tenant', spreadsheet: true },
    suffix: 'by-tenant.csv',
  },
  jobs: { label: 'Spreadsheet, summed by job', query: { by: 'job', spreadsheet: true }, suffix: 'by-job.csv' },
  charges: { label: 'Spreadsheet, every charge', query: { spreadsheet: true }, suffix: 'charges.csv' },
  csv: { label: 'CSV, for programs', query: {}, suffix: 'usage.csv' },
  jsonl: { label: 'JSON Lines', query: { format: 'jsonl' }, suffix: 'usage.jsonl' },
  focus: { label: 'FinOps FOCUS 1.2', query: { format: 'focus' }, suffix: 'focus.csv' },
};

/** Where each filter's ids come from, and who may list them. */
const FILTERS = [
  { name: 'tenant', list: '/v1/tenants', roles: ['admin', 'auditor', 'manager'] },
  { name: 'provider', list: '/v1/providers', roles: ['admin', 'auditor'] },
  { name: 'fund', list: '/v1/funds', roles: ['admin', 'auditor'] },
  { name: 'model', list: '/v1/rates/history' },
];

/** A file that is longer has more than a header. */
const HEADER_MAX_BYTES = 4096;

/**
 * Of a list that is too long to choose from, the first ids are only suggested.
 * @param {(typeof FILTERS)[number]} filter
 * @returns {Promise<import('../lib/fields.js').Field>}
 */
async function filterField({ name, list }) {
  const { items, next } = await get(list, { limit: 1000 });
  /** @type {Map<string, string>} */
  const labels = new Map(
    items.map((/** @type {Json} */ item) =>
      name === 'model' ? [item.model, item.model] : [item.id, item.name ? `${item.name} (${item.id})` : item.id],
    ),
  );
  const choices = [...labels].sort((a, b) => byName(a[1], b[1]));
  return { name, label: words(name), ...(next ? { suggestions: [...labels.keys()] } : { choices }) };
}

/**
 * @param {Blob} blob
 * @param {number} headerLines
 */
async function hasRows(blob, headerLines) {
  return blob.size > HEADER_MAX_BYTES || (await blob.text()).split('\n').length > headerLines + 1;
}

/**
 * @param {Json} values
 * @param {HTMLElement} outcome
 */
async function download({ form: chosen, period, ...filters }, outcome) {
  const { query, suffix } = FORMS[chosen];
  fill(outcome);
  const blob = await getBlob('/v1/exports/usage', { ...query, period, ...filters });
  if (!(await hasRows(blob, query.format === 'jsonl' ? 0 : 1))) {
    const terms = [period && month(period), ...Object.entries(filters).map((pair) => pair.join(' '))].filter(Boolean);
    const cause = terms.length > 0 ? `No charge matches ${terms.join(', ')}` : 'There are no charges yet';
    return fill(outcome, note('warn', `${cause}, so there is nothing to save.`));
  }
  const name = [period ?? 'all', ...Object.entries(filters).flat(), suffix].join('-');
  save(blob, name);
  announce(`${name} is saved.`);
}

/** @type {import('../routes.js').View} */
export default async function exportsView() {
  const seesAll = oversees();
  const offered = FILTERS.filter(({ roles }) => !roles || roles.includes(session.role));
  const filters = await Promise.all(offered.map(filterField));
  const outcome = h('div', { role: 'status' });
  return page(
    'Exports',
    {
      lead: `${seesAll ? 'Every charge' : 'Your charges'}, with all that it takes to redo the sums. A closed month's exports never change.`,
    },
    card(
      '',
      form({
        fields: [
          {
            name: 'form',
            label: 'Form',
            required: true,
            value: 'tenants',
            choices: Object.entries(FORMS).map(([name, { label }]) => /** @type {[string, string]} */ ([name, label])),
          },
          { name: 'period', label: 'Month', type: 'month', value: thisPeriod(), hint: 'Clear it for all months.' },
          ...filters,
        ],
        submit: 'Download',
        edited: () => fill(outcome),
        run: (values) => download(values, outcome),
      }),
      outcome,
    ),
    seesAll &&
      card(
        'The whole ledger',
        h('p', {}, 'To recompute every charge on your own machine, and to hold an export against the result:'),
        verbatim(`gpupool audit export bundle\ngpupool audit verify bundle --ledger-key KEY --export FILE`),
      ),
  );
}
