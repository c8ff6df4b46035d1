/** Searching the ledger, newest first. */

import { link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { time, words } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';

const TYPES = `application award bids charge cluster dispute dispute_decided flag flag_accepted flag_dismissed fund job
  job_ended key month_closed payment payment_reversed placement policy provider quota rate registration request
  reservation restore tenant timer user vote`.split(/\s+/);

/** @type {import('../routes.js').View} */
export default async function ledger() {
  return page(
    'Ledger',
    {
      lead: 'Everything that has happened to the books. Search by an id, a name or an amount, and open an entry to check its proof.',
    },
    card(
      '',
      list({
        name: 'entries',
        path: '/v1/ledger/search',
        search: true,
        filters: [{ name: 'type', label: 'Type', choices: TYPES }],
        empty: 'The ledger is empty.',
        columns: [
          { label: 'Entry', cell: (item) => link(`/ledger/${item.entry}`, `Entry\u00a0${item.entry}`) },
          { label: 'At', cell: (item) => h('span', { class: 'nowrap' }, time(item.at)) },
          { label: 'Type', cell: (item) => words(item.type) },
          { label: 'Says', cell: (item) => h('p', { class: 'hint' }, item.summary) },
        ],
      }),
    ),
  );
}
