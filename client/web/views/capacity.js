import { getAll } from '../lib/api.js';
import { count, time } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { pagedTable } from '../lib/table.js';
import { capacityChart } from '../parts/capacity.js';

const FIGURES = {
  GPUs: 'gpus',
  Free: 'free_gpus',
  Busy: 'busy_gpus',
  Booked: 'booked_gpus',
  Down: 'down_gpus',
  'Most free on a node': 'most_free_on_one_node',
};

/** @type {import('../routes.js').View} */
export default async function capacity() {
  const rows = await getAll('/v1/capacity');
  return page(
    'Capacity',
    { lead: `What the pool has, and what was free on ${time(session.info.now)}.` },
    card('', capacityChart(rows)),
    rows.length > 0 &&
      card(
        'By region',
        pagedTable(
          'models and regions',
          [
            { label: 'Model', cell: (row) => row.model },
            { label: 'Region', cell: (row) => row.region },
            ...Object.entries(FIGURES).map(([label, field]) => ({
              label,
              numeric: true,
              cell: (/** @type {import('../lib/api.js').Json} */ row) => count(row[field]),
            })),
          ],
          rows,
        ),
      ),
  );
}
