/** Searching the ledger, newest first. */

import { link } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { time, words } from '../lib/format.js';
import { card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';

const TYPES = `accelerator application application_state attempt_closed attempt_recalled attempt_started
  attempt_stopping award bids charge clock cluster dispute dispute_decided exception flag flag_accepted
  flag_dismissed fund idleness interest job job_confirmed job_ended job_extended job_released
  job_reordered job_requeued key key_ended month_closed payment payment_reversed placement policy pool
  preemption provider quota quota_ended quota_hours_lost quota_limits_changed rate rate_retired
  registration request reservation reservation_released restore restore_ended step steps_dropped tenant
  timer upgrade user vote`.split(/\s+/);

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
