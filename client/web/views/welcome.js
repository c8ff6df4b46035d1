/** What a visitor sees first. */

import { link, linkButton } from '../lib/address.js';
import { getAll } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { card, columns, note, page, stats } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { session } from '../lib/session.js';
import { capacityChart, total } from '../parts/capacity.js';

/** @type {import('../routes.js').View} */
export default async function welcome() {
  const rows = await getAll('/v1/capacity');
  const distinct = (/** @type {string} */ field) => count(new Set(rows.map((row) => row[field])).size);
  return page(
    'GPUs for startups and research',
    {
      lead: 'A shared, subsidised pool. You pay for the seconds that you use, and every charge can be checked against a signed ledger.',
      actions: linkButton('/register', 'Register', 'primary'),
    },
    session.refusal && note('warn', sentence(session.refusal)),
    stats([
      { label: 'GPUs in the pool', value: count(total(rows, 'gpus')) },
      { label: 'Free now', value: count(total(rows, 'free_gpus')) },
      { label: 'Models', value: distinct('model') },
      { label: 'Regions', value: distinct('region') },
    ]),
    columns(
      card({ title: 'What is free', actions: link('/capacity', 'By region') }, capacityChart(rows)),
      card(
        'How to get GPUs',
        h(
          'ol',
          { class: 'steps' },
          h('li', {}, link('/estimate', 'Estimate your run'), ', or look at the ', link('/prices', 'prices'), '.'),
          h('li', {}, link('/register', 'Register'), ' with the evidence for your category. A reviewer verifies it.'),
          h('li', {}, 'Apply for hours, and for subsidy. Each ', link('/awards', 'award'), ' may be published.'),
          h('li', {}, 'Submit jobs. You see the most that each can cost before it starts.'),
        ),
      ),
    ),
  );
}
