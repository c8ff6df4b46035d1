/** What a new pool still lacks before its first job can run. */

import { link } from '../lib/address.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { badge, card } from '../lib/layout.js';

const STEPS = [
  { list: 'rates', address: '/rates', label: 'Set the rates', why: 'Each instance type needs an hourly price.' },
  { list: 'providers', address: '/providers', label: 'Add a provider', why: 'Then invite its agent.' },
  {
    list: 'capacity',
    address: '/providers',
    label: 'Bring in GPUs',
    why: "The provider's agent publishes its cluster when it starts.",
  },
  { list: 'funds', address: '/funds', label: 'Make a fund', why: 'It pays the subsidy.', isOptional: true },
  { list: 'tenants', address: '/tenants', label: 'Add a tenant', why: 'Or wait for one to register.' },
  { list: 'quotas', address: '/tenants', label: 'Give it a quota', why: "Do that on the tenant's page." },
];

/** Null once the pool has all that a job needs. */
export async function firstSteps() {
  const pages = await Promise.all(STEPS.map(({ list }) => get(`/v1/${list}`, { limit: 1 })));
  const steps = STEPS.map((step, index) => ({ ...step, isDone: pages[index].items.length > 0 }));
  if (steps.every(({ isDone, isOptional }) => isDone || isOptional)) return null;
  return card(
    { title: 'First steps', actions: link('/import', 'Or import spreadsheets') },
    h(
      'ol',
      { class: 'stack' },
      steps.map(({ address, label, why, isDone }) =>
        h('li', {}, isDone ? [label, ' ', badge('completed')] : [link(address, label), `. ${why}`]),
      ),
    ),
  );
}
