import { card, page } from '../lib/layout.js';
import { claimList } from '../parts/claims.js';

/** @type {import('../routes.js').View} */
export default async function claims({ query: { provider } }) {
  return page(
    provider ? `Claims of ${provider}` : 'Claims',
    {
      lead: 'The subsidy that the programme owes for each quarter. A claim can be paid once its three months are closed.',
    },
    card('', claimList({ prefix: '', provider })),
  );
}
