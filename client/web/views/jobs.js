/** Every job that the user may see. */

import { link, linkButton } from '../lib/address.js';
import { card, page } from '../lib/layout.js';
import { jobList } from '../parts/job-list.js';
import { oversees } from '../parts/links.js';

/** @type {import('../routes.js').View} */
export default async function jobs({ query: { tenant, group } }) {
  const whose = [tenant, group && `the group ${group}`].filter(Boolean).join(', in ');
  const empty = oversees() ? 'No job has been submitted.' : ['No jobs yet. ', link('/submit', 'Submit the first'), '.'];
  return page(
    'Jobs',
    {
      lead: whose ? `Those of ${whose}, newest first.` : 'Newest first.',
      actions: !oversees() && linkButton('/submit', 'Submit a job', 'primary'),
    },
    card('', jobList({ tenant, group }, empty)),
  );
}
