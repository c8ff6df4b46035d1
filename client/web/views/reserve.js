/** Booking instances for a term, with the price shown first. */

import { go } from '../lib/address.js';
import { getAll, path } from '../lib/api.js';
import { announce, card, empty, note, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { booking } from '../parts/booking.js';
import { placeFields, quotaField, withPlace } from '../parts/placing.js';
import { pricedForm } from '../parts/priced-form.js';

/** @param {import('../lib/api.js').Json} quote */
function price(quote) {
  const start =
    quote.state === 'pending' ? 'You can cancel it until it begins.' : 'It begins at once, so you cannot cancel it.';
  return [...booking(quote), note('warn', `${start} Prices are before tax.`)];
}

/** @type {import('../routes.js').View} */
export default async function reserve() {
  const [rates, clusters, quotas] = await Promise.all([
    getAll('/v1/rates'),
    getAll('/v1/clusters'),
    getAll('/v1/quotas', { tenant: session.me?.tenant }),
  ]);
  const types = rates
    .filter((rate) => rate.reserved_1m ?? rate.reserved_6m ?? rate.reserved_12m)
    .map((rate) => rate.instance_type);
  /** @type {import('../lib/fields.js').Field[]} */
  const fields = [
    { name: 'id', label: 'Name', required: true, hint: 'Lower-case letters, digits and hyphens.' },
    { name: 'instance_type', label: 'Instance type', required: true, choices: types },
    { name: 'instances', label: 'Instances', type: 'integer', required: true, value: 1 },
    {
      name: 'months',
      label: 'Term',
      required: true,
      value: 1,
      choices: [
        ['1', '1 month'],
        ['6', '6 months'],
        ['12', '12 months'],
      ],
    },
    { name: 'starts_at', label: 'From', type: 'start', hint: 'Blank or today is now.' },
    quotaField(quotas.filter(({ state }) => state !== 'ended')),
    ...placeFields(clusters),
  ];
  const { asking, offer, notice } = pricedForm({
    fields,
    bodyOf: (values) => ({ ...withPlace(values), months: Number(values.months) }),
    target: '/v1/reservations',
    price: [
      { name: 'booked_gross', label: 'Payable if none is used', type: 'money' },
      { name: 'min_payable', label: 'Payable if all of it is used', type: 'money' },
    ],
    terms: [
      { name: 'quota', label: 'Quota' },
      { name: 'provider', label: 'Provider' },
      { name: 'cluster', label: 'Cluster' },
    ],
    show: price,
    label: 'Book at this price',
    done({ id }) {
      announce(`The reservation ${id} is booked.`);
      go(path`/reservations/${id}`);
    },
  });
  return page(
    'Book instances',
    { lead: 'You will see the price before anything is booked.' },
    types.length > 0
      ? [notice, card('', asking), offer]
      : card('', empty('The pool has no reserved rates, so nothing can be booked.')),
  );
}
