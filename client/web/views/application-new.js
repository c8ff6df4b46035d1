/** A manager applies: for a new quota, or to renew or top up one. The address may give the bill's first
 * line (`instance_type`, `instances`, `hours`), `subsidy_percent`, and the quota (`renews` or `tops_up`). */

import { go, linkButton } from '../lib/address.js';
import { getAll, path } from '../lib/api.js';
import { draftHere } from '../lib/draft.js';
import { announce, card, note, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { sendAsSeen } from '../lib/writes.js';
import { applicationFields } from '../parts/application-fields.js';
import { billEditor } from '../parts/bill.js';
import { branchingForm } from '../parts/branching-form.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Record<string, string>} query */
function linesOf({ instance_type, instances = '1', hours }) {
  const line = { instance_type, term: 'on_demand', instances: Number(instances), hours: Math.ceil(Number(hours)) };
  const isSound = instance_type && [line.instances, line.hours].every((size) => Number.isSafeInteger(size) && size > 0);
  return isSound ? [line] : [];
}

/**
 * What can be applied for, each with the members that say so. A quota that was passed down has neither
 * renewals nor top-ups.
 * @param {Json[]} tenants
 * @param {Json[]} quotas
 * @returns {{ label: string, members: Json }[]}
 */
function aimsOf(tenants, quotas) {
  const granted = quotas.filter((quota) => !quota.parent);
  return [
    { label: 'A new quota', members: {} },
    ...granted.map(({ id, tenant }) => ({ label: `Renewing ${id}`, members: { tenant, renews: id } })),
    ...granted
      .filter((quota) => !quota.end_reason)
      .map(({ id, tenant }) => ({ label: `Topping up ${id}`, members: { tenant, tops_up: id } })),
    ...tenants
      .filter(({ id }) => id !== session.me?.tenant)
      .map(({ id }) => ({ label: `A new quota for ${id}`, members: { tenant: id } })),
  ];
}

/** @type {import('../routes.js').View} */
export default async function newApplication({ query }) {
  const [rates, tenants, quotas] = await Promise.all([
    getAll('/v1/rates'),
    getAll('/v1/tenants'),
    getAll('/v1/quotas'),
  ]);
  const draft = draftHere();
  const bill = billEditor(linesOf(query), rates, draft);
  const aims = aimsOf(tenants, quotas);
  const first = aims.find(({ members }) => members.renews === query.renews && members.tops_up === query.tops_up);
  if (!first)
    return page(
      'Apply for GPU time',
      { actions: linkButton('/applications/new', 'Start a new application') },
      note('warn', 'That quota cannot be renewed or topped up.'),
    );

  const request = branchingForm(
    ['aim'],
    (typed) => {
      const { label, members } = aims.find((aim) => aim.label === typed.aim) ?? first;
      const fields = [
        { name: 'aim', label: 'Applying for', required: true, choices: aims.map((aim) => aim.label), value: label },
        ...applicationFields({ ...members, subsidy_percent: query.subsidy_percent }),
      ];
      return {
        fields,
        submit: 'Send the application',
        beside: linkButton('/applications', 'Go back'),
        async run(values) {
          const body = { ...values, aim: undefined, ...members, lines: bill.read() };
          const { id } = await sendAsSeen('POST', '/v1/applications', body, {
            seen: [bill.sight],
            mayWarn: true,
            fields,
          });
          draft.forget();
          announce('The application is sent.');
          go(path`/applications/${id}`);
        },
      };
    },
    draft.parts.typed,
  );
  return page(
    'Apply for GPU time',
    { lead: 'The size of the bill and the subsidy settle who decides. You can withdraw until they have.' },
    draft.notice,
    bill.element,
    card('Request', draft.follow(request)),
  );
}
