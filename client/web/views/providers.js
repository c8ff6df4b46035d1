/** Every provider, with its standing and its record. */

import { go, link } from '../lib/address.js';
import { path, post } from '../lib/api.js';
import { action } from '../lib/form.js';
import { count, date } from '../lib/format.js';
import { badge, card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { administers, idField } from '../parts/editing.js';

function newProvider() {
  return action({
    label: 'Add a provider',
    kind: 'primary',
    fields: [
      idField('Provider id'),
      { name: 'name', label: 'Name', required: true },
      { name: 'ends_at', label: 'Term ends', type: 'date', hint: 'As that day begins. Blank sets no end.' },
    ],
    async run(values) {
      const { id, name } = await post('/v1/providers', values);
      go(path`/providers/${id}`);
      return `${name} is empanelled.`;
    },
  });
}

/** @type {import('../routes.js').View} */
export default async function providers() {
  return page(
    'Providers',
    {
      lead: "Those who supply the pool's GPUs, and how their attempts have gone.",
      actions: administers() && newProvider(),
    },
    card(
      '',
      list({
        name: 'providers',
        path: '/v1/providers',
        search: true,
        empty: 'No provider is empanelled yet.',
        columns: [
          { label: 'Provider', cell: ({ id, name }) => link(path`/providers/${id}`, name) },
          { label: 'Standing', cell: (provider) => badge(provider.state) },
          { label: 'Term ends', cell: (provider) => date(provider.ends_at) },
          { label: 'Started', numeric: true, cell: (provider) => count(provider.attempts_started) },
          { label: 'Late', numeric: true, cell: (provider) => count(provider.attempts_started_late) },
          { label: 'Node failed', numeric: true, cell: (provider) => count(provider.attempts_node_failed) },
          { label: 'Lost', numeric: true, cell: (provider) => count(provider.attempts_lost) },
        ],
      }),
    ),
  );
}
