/** The clusters that a job can ask for. */

import { getAll } from '../lib/api.js';
import { duration } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { pagedTable } from '../lib/table.js';

const NAMED_FEATURES = ['containers', 'network'];

/** @type {import('../lib/table.js').Column[]} */
const COLUMNS = [
  { label: 'Cluster', cell: ({ provider, id }) => `${provider}/${id}` },
  { label: 'Region', cell: ({ region }) => region },
  { label: 'GPU models', cell: ({ models }) => models.join(', ') || null },
  { label: 'Containers', cell: ({ features }) => (features.includes('containers') ? 'Yes' : 'No') },
  { label: 'Network', cell: ({ features }) => (features.includes('network') ? 'Yes' : 'Not promised') },
  {
    label: 'Other features',
    cell: ({ features }) =>
      features.filter((/** @type {string} */ each) => !NAMED_FEATURES.includes(each)).join(', ') || null,
  },
  { label: 'Longest run', cell: ({ max_time_limit_seconds: most }) => (most ? duration(most) : 'No limit') },
];

/** @type {import('../routes.js').View} */
export default async function clusters() {
  return page(
    'Clusters',
    { lead: 'Where jobs can run. A container image needs containers, and fetching data needs a network.' },
    card('', pagedTable('clusters', COLUMNS, await getAll('/v1/clusters'))),
  );
}
