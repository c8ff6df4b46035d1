/** Reservations in a table. */

import { count, date, hours, money } from '../lib/format.js';
import { badge } from '../lib/layout.js';
import { reservationLink, tenantColumn } from './links.js';

/** @returns {import('../lib/table.js').Column[]} */
export function reservationColumns() {
  return [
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
  ];
}
