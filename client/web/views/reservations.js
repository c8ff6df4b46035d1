/** Instances that are booked for a term. */

import { linkButton } from '../lib/address.js';
import { card, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { reservationColumns } from '../parts/reservation-columns.js';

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
        columns: reservationColumns(),
      }),
    ),
  );
}
