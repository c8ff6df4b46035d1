/** All that a provider has been given to run, newest first. */

import { path } from '../lib/api.js';
import { card, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { ATTEMPT_COLUMNS } from '../parts/attempts.js';

const OUTCOMES =
  'completed failed cancelled timed_out preempted reservation_ended node_failed declined withdrawn lost forgotten'.split(
    ' ',
  );

/** @type {import('../routes.js').View} */
export default async function attempts({ params: { provider = session.me?.provider }, query: { cluster } }) {
  return page(
    'Attempts',
    { lead: `Each run of a job on ${cluster ? `${provider}/${cluster}` : provider}, newest first.` },
    card(
      '',
      list({
        name: 'attempts',
        path: path`/v1/providers/${provider}/attempts`,
        query: { cluster, order: 'newest' },
        search: true,
        isLive: true,
        filters: [{ name: 'outcome', label: 'Outcome', choices: OUTCOMES }],
        empty: 'No job has been placed here yet.',
        columns: ATTEMPT_COLUMNS,
      }),
    ),
  );
}
