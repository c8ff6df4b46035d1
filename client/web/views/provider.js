/** One provider: its term, its record, its clusters, its bids and its people. */

import { link } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { count, date, time } from '../lib/format.js';
import { badge, card, facts, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { bidsCard } from '../parts/bids.js';
import { administers, editing, suspending } from '../parts/editing.js';
import { inviteButton } from '../parts/invite.js';
import { userList } from '../parts/users.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} provider */
function term(provider) {
  return facts([
    ['Standing', badge(provider.state)],
    ['Term began', date(provider.starts_at)],
    ['Term ends', provider.ends_at ? date(provider.ends_at) : 'No end is set'],
    ['Its flags', link(path`/flags?provider=${provider.id}`, 'See the open ones')],
  ]);
}

/** @param {Json} provider */
function record(provider) {
  return facts([
    ['Started', count(provider.attempts_started)],
    ['Started late', count(provider.attempts_started_late)],
    ['Withdrawn unstarted', count(provider.attempts_withdrawn)],
    ['Declined', count(provider.attempts_declined)],
    ['Node failed', count(provider.attempts_node_failed)],
    ['Lost', count(provider.attempts_lost)],
  ]);
}

/** @param {string} provider */
function clusterList(provider) {
  return list({
    name: 'clusters',
    path: path`/v1/providers/${provider}/clusters`,
    prefix: 'clusters-',
    empty: 'It has no clusters yet. Each appears when its agent first publishes its nodes.',
    columns: [
      { label: 'Cluster', cell: ({ id }) => link(path`/clusters/${provider}/${id}`, id) },
      { label: 'Region', cell: (cluster) => cluster.region },
      { label: 'Updated', cell: (cluster) => time(cluster.updated_at) },
      { label: 'Nodes', numeric: true, cell: (cluster) => count(cluster.node_count) },
      { label: 'GPUs', numeric: true, cell: (cluster) => count(cluster.gpus) },
    ],
  });
}

/** @type {import('../routes.js').View} */
export default async function providerView({ params: { id } }) {
  const target = path`/v1/providers/${id}`;
  const provider = await get(target);
  const actions = administers() && [
    editing({
      name: provider.name,
      path: target,
      record: provider,
      fields: [
        { name: 'name', label: 'Name', required: true, value: provider.name },
        { name: 'ends_at', label: 'Term ends', type: 'date', clearable: true, value: provider.ends_at },
      ],
    }),
    suspending(provider, target, 'It will get no new attempts.', 'empanelled'),
  ];
  const inviting = administers() && inviteButton({ roles: ['provider'], given: { provider: id } });
  return page(
    provider.name,
    { lead: `The provider ${id}`, actions },
    card('', term(provider)),
    card('Its record of attempts', record(provider)),
    card('Clusters', clusterList(id)),
    bidsCard(id),
    card({ title: 'People and agents', actions: inviting }, userList({ provider: id })),
  );
}
