/** One cluster: what it should be running, and its nodes. */

import { link } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { byName, count, duration, time, words } from '../lib/format.js';
import { badge, card, facts, page, stats } from '../lib/layout.js';
import { list, pagedTable } from '../lib/table.js';
import { nodeNames } from '../parts/attempts.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @type {import('../routes.js').View} */
export default async function clusterView({ params }) {
  const target = path`/v1/providers/${params.provider}/clusters/${params.cluster}`;
  const cluster = await get(target);
  const nodes = /** @type {Json[]} */ (cluster.nodes).sort((a, b) => byName(a.name, b.name));
  const gpusThatAre = (/** @type {string} */ state) =>
    nodes.reduce((sum, node) => sum + (node.state === state ? node.gpus : 0), 0);
  return page(
    `Cluster ${cluster.id}`,
    { lead: `Of ${cluster.provider}, in ${cluster.region}.` },
    stats(['up', 'draining', 'down'].map((state) => ({ label: `GPUs ${state}`, value: count(gpusThatAre(state)) }))),
    card(
      {
        title: 'Open attempts',
        actions: link(withQuery(path`/attempts/${cluster.provider}`, { cluster: cluster.id }), 'All attempts'),
      },
      list({
        name: 'attempts',
        path: `${target}/attempts`,
        isLive: true,
        empty: 'It has nothing to run or stop.',
        columns: [
          { label: 'Attempt', cell: (attempt) => attempt.id },
          {
            label: 'State',
            cell: (attempt) =>
              attempt.action === 'stop' ? [badge('stop'), ` ${words(attempt.stop_reason)}`] : badge(attempt.state),
          },
          { label: 'Tenant', cell: (attempt) => attempt.tenant },
          { label: 'GPUs', cell: (attempt) => `${count(attempt.gpus)} × ${attempt.model}` },
          { label: 'Nodes', cell: nodeNames },
          { label: 'Started', cell: (attempt) => time(attempt.started_at) },
          { label: 'Time limit', numeric: true, cell: (attempt) => duration(attempt.time_limit_seconds) },
        ],
      }),
    ),
    card(
      'Nodes',
      facts([
        ['Published', time(cluster.updated_at)],
        ['Features', cluster.features.join(', ')],
        ['Longest attempt', duration(cluster.max_time_limit_seconds)],
      ]),
      pagedTable(
        'nodes',
        [
          { label: 'Node', cell: (node) => node.name },
          { label: 'State', cell: (node) => badge(node.state) },
          { label: 'Model', cell: (node) => node.model },
          { label: 'Fabric', cell: (node) => node.fabric },
          { label: 'GPUs', numeric: true, cell: (node) => count(node.gpus) },
        ],
        nodes,
      ),
    ),
  );
}
