/** The rates in force, and all that there have been. A rate is never edited: a new one follows it. */

import { Problem, getAll, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { time } from '../lib/format.js';
import { badge, card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers } from '../parts/editing.js';
import { PRICE_COLUMNS, TYPE_COLUMNS, priceFields, pricesSeen } from '../parts/prices.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */
/** @typedef {import('../lib/table.js').Column} Column */

const BINDING = 'Jobs that are already accepted keep their rate. A rate cannot be removed, only followed by another.';

/** @type {Field} */
const FROM = { name: 'effective_from', label: 'In force from', type: 'start', hint: 'Blank, or today, is now.' };

/**
 * @param {string} instance_type
 * @param {Json} [rate] None, for a new type.
 */
function rateSeen(instance_type, rate) {
  const at = rate?.state === 'upcoming' ? rate.effective_from : undefined;
  return pricesSeen(withQuery('/v1/rates', { instance_type, at }), `The rate for ${instance_type}`, rate ? [rate] : []);
}

/**
 * @param {Json} values
 * @param {import('../lib/writes.js').Sight} sight
 * @param {Field[]} fields
 */
async function addRate({ effective_from, ...rate }, sight, fields) {
  const added = await sendAsSeen(
    'POST',
    '/v1/rates',
    { effective_from, rates: [rate] },
    { seen: [sight], mayWarn: true, fields },
  );
  const when = time(added.effective_from);
  return rate.retired
    ? `${rate.instance_type} is retired from ${when}.`
    : `The rate for ${rate.instance_type} is in force from ${when}.`;
}

function newRate() {
  /** @type {Field[]} */
  const fields = [
    { name: 'instance_type', label: 'Instance type', required: true, hint: 'Its model and size never change.' },
    { name: 'model', label: 'Model', required: true, hint: 'Such as h100-sxm.' },
    { name: 'gpus', label: 'GPUs', type: 'integer', required: true },
    { name: 'fraction', label: 'Part of a GPU', hint: 'For a slice, such as 3/7.' },
    ...priceFields({}),
    FROM,
  ];
  return action({
    label: 'Add a rate',
    kind: 'primary',
    explain: BINDING,
    fields,
    async run(values) {
      const { instance_type } = values;
      if ((await getAll('/v1/rates', { instance_type })).length > 0)
        throw new Problem({ field: 'instance_type', detail: `${instance_type} has a rate. Use its “Reprice”.` });
      return addRate(values, rateSeen(instance_type), fields);
    },
  });
}

/**
 * One that is still to come is replaced by another of the same date.
 * @param {Json} rate
 */
function rateActions(rate) {
  const { instance_type, model, gpus, fraction } = rate;
  const isAhead = rate.state === 'upcoming';
  const dated = isAhead ? { effective_from: rate.effective_from } : {};
  const name = isAhead ? `${instance_type} from ${time(rate.effective_from)}` : instance_type;
  const fields = [...priceFields(rate), ...(isAhead ? [] : [FROM])];
  const sight = rateSeen(instance_type, rate);
  return h(
    'div',
    { class: 'actions' },
    action({
      label: 'Reprice',
      title: `Reprice ${name}`,
      explain: BINDING,
      fields,
      run: (values) => addRate({ instance_type, model, gpus, fraction, ...dated, ...values }, sight, fields),
    }),
    action({
      label: 'Retire',
      title: `Retire ${name}`,
      kind: 'danger',
      explain: 'It will take no new job, booking or bid. What was accepted goes on, and a new rate offers it again.',
      run: () => addRate({ instance_type, retired: true, ...dated }, sight, []),
    }),
  );
}

/**
 * @param {string} state Of the rates that have buttons.
 * @returns {Column[]}
 */
function actionColumn(state) {
  return administers() ? [{ label: 'Actions', cell: (rate) => (rate.state === state ? rateActions(rate) : null) }] : [];
}

/** @type {import('../routes.js').View} */
export default async function rates() {
  return page(
    'Rates',
    {
      lead: 'The most that one instance costs for an hour. Providers may bid less.',
      actions: administers() && newRate(),
    },
    card(
      'In force',
      list({
        name: 'rates',
        path: '/v1/rates',
        search: true,
        empty: 'There are no rates yet, and no job can run without one.',
        columns: [...TYPE_COLUMNS, ...PRICE_COLUMNS, ...actionColumn('in_force')],
      }),
    ),
    card(
      'Past, present and to come',
      list({
        name: 'rates ever added',
        path: '/v1/rates/history',
        query: { order: 'newest' },
        prefix: 'history-',
        rows: 10,
        empty: 'None has been added.',
        columns: [
          TYPE_COLUMNS[0],
          { label: 'State', cell: (rate) => badge(rate.state) },
          ...PRICE_COLUMNS.map((column) => ({
            ...column,
            cell: (/** @type {Json} */ rate) => (rate.state === 'retired' ? null : column.cell(rate)),
          })),
          { label: 'From', cell: (rate) => time(rate.effective_from) },
          ...actionColumn('upcoming'),
        ],
      }),
    ),
  );
}
