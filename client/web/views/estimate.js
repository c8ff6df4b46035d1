/** What a training run would take and cost, on each model. The question is kept in the address. */

import { link, remember } from '../lib/address.js';
import { get, getAll, withQuery } from '../lib/api.js';
import { chart } from '../lib/chart.js';
import { h } from '../lib/dom.js';
import { follow, staleNote, update } from '../lib/follow.js';
import { form } from '../lib/form.js';
import { count, duration, money, percent, roughMoney } from '../lib/format.js';
import { card, load, note, page } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { session } from '../lib/session.js';
import { table } from '../lib/table.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @type {import('../lib/fields.js').Field[]} */
const FIELDS = [
  { name: 'parameters', label: 'Parameters', required: true, value: '7B', hint: 'Such as 350M, 7B or 1.5T.' },
  { name: 'gpus', label: 'GPUs', type: 'integer', required: true, value: 64 },
  {
    name: 'mode',
    label: 'Kind of run',
    required: true,
    value: 'pretrain',
    choices: [
      ['pretrain', 'Pretraining'],
      ['full', 'Full fine-tuning'],
      ['lora', 'LoRA fine-tuning'],
    ],
  },
  { name: 'tokens', label: 'Tokens', hint: 'Needed for fine-tuning. Such as 500M.' },
  {
    name: 'subsidy_percent',
    label: 'Subsidy, in percent',
    type: 'percent',
    hint: "By default your quota's, or else the policy's.",
  },
  { name: 'failure_factor', label: 'Allowance for failed runs', hint: '1.5 adds half as much again.' },
];

/**
 * The team's valid quota that ends soonest, which a job would try first.
 * @returns {Promise<Json | undefined>}
 */
async function ownQuota() {
  if (session.role !== 'manager' && session.role !== 'member') return undefined;
  const quotas = await getAll('/v1/quotas', { tenant: session.me?.tenant });
  return quotas.filter(({ state }) => state === 'active').sort((a, b) => a.ends_at.localeCompare(b.ends_at))[0];
}

/** @param {Json} values */
async function compare(values) {
  const quota = (values.subsidy_percent ?? '') === '' && (await ownQuota());
  const comparison = await get('/v1/estimate', quota ? { ...values, subsidy_percent: quota.subsidy_percent } : values);
  if (quota) comparison.assumptions.push(`That is the percent of your quota ${quota.id}.`);
  return comparison;
}

/**
 * @param {Json} row
 * @param {Json} comparison
 */
function remarks(row, { subsidy_percent }) {
  const notes = row.notes.map((/** @type {string} */ text) => h('p', {}, sentence(text)));
  if (session.role !== 'manager' || !row.gross || row.fits_in_memory === false) return notes;
  const line = { instance_type: row.instance_type, instances: row.instances, hours: row.hours_per_instance };
  return [...notes, link(withQuery('/applications/new', { ...line, subsidy_percent }), 'Apply for this')];
}

/** @param {Json} comparison */
function answer(comparison) {
  /** @type {Json[]} */
  const rows = comparison.models;
  const cheapest = rows
    .filter((row) => row.gross && row.fits_in_memory !== false)
    .sort((a, b) => Number(a.gross) - Number(b.gross))
    .slice(0, 8);
  const isBeyondPool =
    cheapest.length > 0 && rows.every((row) => row.pool_lacks_gpus || !row.gross || row.fits_in_memory === false);
  return [
    isBeyondPool && note('warn', `No cluster of the pool could run this on ${count(comparison.gpus)} GPUs.`),
    card(
      'The cheapest models',
      chart({
        name: 'Cost by model',
        type: 'rows',
        labels: cheapest.map((row) => (row.pool_lacks_gpus ? `${row.model} (too few)` : row.model)),
        series: [
          { label: 'You pay', values: cheapest.map((row) => Number(row.payable)) },
          {
            label: `Subsidy at ${percent(comparison.subsidy_percent)}`,
            values: cheapest.map((row) => Number(row.subsidy)),
            colour: '#009e73',
          },
        ],
        format: roughMoney,
        empty: 'No model with a price and known figures can run this. Try more GPUs.',
      }),
    ),
    rows.length > 0 &&
      card(
        'Every model',
        table(
          'models',
          [
            { label: 'Model', cell: (row) => row.model },
            {
              label: 'Takes',
              numeric: true,
              cell: (row) => (row.wall_hours === null ? 'Unknown' : duration(row.wall_hours * 3600)),
            },
            { label: 'GPU-hours', numeric: true, cell: (row) => count(row.gpu_hours) },
            { label: 'kWh', numeric: true, cell: (row) => count(row.energy_kwh) },
            { label: 'List price', numeric: true, cell: (row) => money(row.gross) },
            { label: 'You pay', numeric: true, cell: (row) => money(row.payable) },
            { label: 'Remarks', cell: (row) => remarks(row, comparison) },
          ],
          rows,
        ),
      ),
    card(
      'What this assumes',
      h(
        'ul',
        {},
        comparison.assumptions.map((/** @type {string} */ text) => h('li', {}, text)),
      ),
    ),
  ];
}

/** @type {import('../routes.js').View} */
export default async function estimate({ query }) {
  const place = h('div', { class: 'stack' });
  const stale = h('div', { hidden: true });
  const blank = Object.fromEntries(FIELDS.map(({ name }) => [name, undefined]));
  let asked = Object.fromEntries(FIELDS.map(({ name, value }) => [name, query[name] ?? value]));
  let [shown, edits, editsAsked] = ['', 0, 0];

  /** @param {Json} comparison */
  function draw(comparison) {
    shown = JSON.stringify(comparison);
    return answer(comparison);
  }

  /** @param {unknown} [error] */
  function tellIfStale(error) {
    const edited =
      edits !== editsAsked && note('warn', 'What follows is for the earlier figures. Press “Estimate” again.');
    update(stale, edited || (error ? staleNote(error) : null));
  }

  /** @param {Json} values */
  async function run(values) {
    const editsNow = edits;
    const comparison = await compare(values);
    [asked, editsAsked] = [values, editsNow];
    remember({ ...blank, ...values });
    await load(place, async () => draw(comparison));
    tellIfStale();
  }

  /** Rates, clusters and the quota can change too. */
  async function recheck() {
    const question = asked;
    const comparison = await compare(question);
    if (question === asked && JSON.stringify(comparison) !== shown) await load(place, async () => draw(comparison));
  }

  void load(place, async () => draw(await compare(asked)));
  follow(place, async () => {
    if (shown) await recheck().then(() => tellIfStale(), tellIfStale);
    return true;
  });
  const fields = FIELDS.map((field) => ({ ...field, value: asked[field.name] }));
  return page(
    'Estimate a training run',
    { lead: 'From the size of the model to hours, energy and cost, on every kind of GPU in the pool.' },
    card('', form({ fields, submit: 'Estimate', run, edited: () => [edits++, tellIfStale()] })),
    stale,
    place,
  );
}
