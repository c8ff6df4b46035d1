/** Where administrators and auditors start: what waits for a decision, and how the pool is doing. */

import { linkButton } from '../lib/address.js';
import { get, getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { hours } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { activity } from '../parts/activity.js';
import { attention } from '../parts/attention.js';
import { chooser, oneOrAll, range, rangeStart } from '../parts/chooser.js';
import { costChart, costTable } from '../parts/cost-chart.js';
import { administers } from '../parts/editing.js';
import { firstSteps } from '../parts/first-steps.js';

/**
 * @param {import('../lib/api.js').Json} report
 * @param {import('../lib/api.js').Query} scope
 */
function costs(
  { tenants: largest, other_tenants: others, all_tenants: total, total: { busy_gpu_seconds: busy } },
  scope,
) {
  const difference =
    `GPUs were busy for ${hours(busy)} hours, and ${hours(total.gpu_seconds)} are charged. The hours charged, here ` +
    'and in the export, are less any refunds, include the idle time of reservations, and count in the month of booking.';
  return card(
    { title: 'Cost by tenant', actions: linkButton('/subsidy', 'Who gets the subsidy') },
    costChart('The organisations charged most', largest, (organisation) => ({ ...scope, organisation })),
    largest.length > 0 && costTable('Cost by tenant', { largest, others, total }, scope),
    busy !== total.gpu_seconds && h('p', { class: 'hint' }, difference),
  );
}

/** @param {Record<string, string>} chosen */
async function report({ months, model, provider }) {
  const scope = { from: rangeStart(months), model, provider };
  const found = await get('/v1/reports/activity', scope);
  return [...activity(found, scope), costs(found, scope)];
}

/** @type {import('../routes.js').View} */
export default async function dashboard() {
  const [rates, providers, steps] = await Promise.all([
    getAll('/v1/rates'),
    getAll('/v1/providers'),
    administers() && firstSteps(),
  ]);
  const models = rates.map(({ model }) => model);
  const ids = providers.map(({ id }) => id);
  return page(
    'Overview',
    {},
    steps,
    attention(),
    h('h2', {}, 'How the pool is used'),
    chooser([range('3'), oneOrAll('model', 'Model', models), oneOrAll('provider', 'Provider', ids)], report),
  );
}
