/** The public register. */

import { h } from '../lib/dom.js';
import { date, hours, money, percent, words } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';

/** @type {Record<string, string>} */
const KINDS = { end: 'Taken back at its end', lapse: 'Taken back, never used', idle_loss: 'Taken back as idle' };

/** @type {import('../routes.js').View} */
export default async function awards() {
  return page(
    'Register of awards',
    { lead: 'Who has been given hours and subsidy, and what was taken back. Individuals are not named.' },
    card(
      '',
      list({
        name: 'awards',
        path: '/v1/awards',
        query: { order: 'newest' },
        search: true,
        empty: 'Nothing has been awarded yet.',
        columns: [
          { label: 'To', cell: (award) => award.name ?? h('span', { class: 'hint' }, 'An individual') },
          { label: 'Category', cell: (award) => words(award.category.replaceAll('-', ' ')) },
          { label: 'What', cell: (award) => KINDS[award.kind] ?? words(award.kind) },
          { label: 'On', cell: (award) => date(award.awarded_at) },
          { label: 'Until', cell: (award) => date(award.ends_at) },
          { label: 'GPU-hours', numeric: true, cell: (award) => hours(award.gpu_seconds) },
          {
            label: 'Rate',
            numeric: true,
            cell: (award) => [percent(award.subsidy_percent), award.exception_percent !== null && ', by exception'],
          },
          { label: 'Subsidy', numeric: true, cell: (award) => money(award.subsidy) },
        ],
      }),
    ),
  );
}
