/** A provider's start page: its standing, news, clusters and claims. */

import { link } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { count, date, time } from '../lib/format.js';
import { badge, card, page, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { ATTEMPT_COLUMNS } from '../parts/attempts.js';
import { attention } from '../parts/attention.js';
import { bidsCard } from '../parts/bids.js';
import { claimList } from '../parts/claims.js';
import { latest } from '../parts/latest.js';
import { noticeColumns } from '../parts/notice-columns.js';

const DROPPED = { declined: 'Declined', withdrawn: 'Never started', lost: 'Lost', node_failed: 'A node failed' };

/** @type {import('../routes.js').View} */
export default async function providerHome() {
  const target = path`/v1/providers/${session.me?.provider}`;
  const provider = await get(target);
  return page(
    provider.name,
    {
      lead: [
        badge(provider.state),
        provider.ends_at && ` Its term ${provider.state === 'ended' ? 'ended' : 'ends'} on ${date(provider.ends_at)}.`,
      ],
    },
    attention(),
    card(
      'Its record',
      stats([
        {
          label: 'Attempts started',
          value: link('/attempts', count(provider.attempts_started)),
          hint: `${count(provider.attempts_started_late)} of them late`,
        },
        ...Object.entries(DROPPED).map(([outcome, label]) => ({
          label,
          value: link(`/attempts?outcome=${outcome}`, count(provider[`attempts_${outcome}`])),
        })),
      ]),
    ),
    latest('notices', noticeColumns()),
    card(
      'Clusters',
      list({
        name: 'clusters',
        path: `${target}/clusters`,
        empty: 'No clusters yet. Start gpupool-agent, and it publishes one.',
        columns: [
          { label: 'Cluster', cell: (cluster) => link(path`/clusters/${provider.id}/${cluster.id}`, cluster.id) },
          { label: 'Region', cell: (cluster) => cluster.region },
          { label: 'Nodes', numeric: true, cell: (cluster) => count(cluster.node_count) },
          { label: 'GPUs', numeric: true, cell: (cluster) => count(cluster.gpus) },
          { label: 'Published', cell: (cluster) => time(cluster.updated_at) },
        ],
      }),
    ),
    latest('attempts', ATTEMPT_COLUMNS, `${target}/attempts`),
    bidsCard(provider.id),
    card('Claims', claimList()),
  );
}
