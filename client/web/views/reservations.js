/** Instances that are booked for a term. */

import { linkButton } from '../lib/address.js';
import { count, date, hours, money } from '../lib/format.js';
import { badge, card, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { reservationLink, tenantColumn } from '../parts/links.js';

/** @type {import('../routes.js').View} */
export default async function reservations({ query: { tenant } }) {
  return page(
    'Reservations',
    {
      lead: 'Instances booked for months, at a lower rate. Every booked hour is billed, and idle ones get no subsidy.',
      actions: session.role === 'manager' && linkButton('/reserve', 'Book instances', 'primary'),
    },
    card(
      '',
      list({
        name: 'reservations',
        path: '/v1/reservations',
        query: { tenant },
        search: true,
        empty: "Nothing is booked. A team's manager can book.",
        columns: [
          { label: 'Reservation', cell: (row) => reservationLink(row.id) },
          { label: 'State', cell: (row) => badge(row.state) },
          ...tenantColumn(),
          { label: 'Instances', cell: (row) => `${count(row.instances)} × ${row.instance_type}` },
          { label: 'From', cell: (row) => date(row.starts_at) },
          { label: 'Until', cell: (row) => date(row.ends_at) },
          {
            label: 'GPU-hours used',
            numeric: true,
            cell: (row) => hours(row.used_gpu_seconds + row.unreported_gpu_seconds),
          },
          { label: 'Still usable', numeric: true, cell: (row) => hours(row.usable_gpu_seconds) },
          { label: 'Owed so far', numeric: true, cell: (row) => money(row.owed) },
        ],
      }),
    ),
  );
}
