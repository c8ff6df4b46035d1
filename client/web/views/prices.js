import { linkButton } from '../lib/address.js';
import { card, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { PRICE_COLUMNS, TYPE_COLUMNS } from '../parts/prices.js';

/** @type {import('../routes.js').View} */
export default async function prices() {
  return page(
    'Prices',
    {
      lead: 'For an hour of the whole instance, before subsidy and tax. A reserved term is billed whether it is used or not.',
      actions: linkButton('/estimate', 'Estimate a run'),
    },
    card(
      '',
      list({
        name: 'prices',
        path: '/v1/rates',
        search: true,
        empty: 'No prices have been published yet.',
        columns: [...TYPE_COLUMNS, ...PRICE_COLUMNS],
      }),
    ),
  );
}
