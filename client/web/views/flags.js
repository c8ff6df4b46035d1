/** Time that providers claimed and were not paid for, and deciding it. */

import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { duration, money, time, words } from '../lib/format.js';
import { badge, card, note, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { chargesLink } from '../parts/charges.js';
import { AMOUNTS, STATE, amountFacts } from '../parts/dispute-actions.js';
import { REASON, administers } from '../parts/editing.js';
import { jobLink, oversees, tenantLink } from '../parts/links.js';
import { providerLink } from '../parts/users.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/writes.js').Sight} Sight */

const SHOWN = [
  STATE,
  { name: 'seconds', label: 'Time undecided', type: 'duration' },
  ...AMOUNTS,
  { name: 'also_elsewhere', label: 'May be charged twice', type: 'checkbox' },
];

/** @param {Sight} sight */
function accepting(sight) {
  /** @type {import('../lib/fields.js').Field[]} */
  const twice = [{ name: 'charge_twice', label: 'Charge it even so', type: 'checkbox' }];
  return action({
    label: 'Accept',
    title: `Accept flag ${sight.record.id}`,
    kind: 'danger',
    explain: async () => [
      h('p', {}, `All ${duration(sight.record.seconds)} would add this to the job. Only a refund can give it back.`),
      amountFacts(sight.record),
      sight.record.also_elsewhere && note('warn', 'The job was queued again, so this may charge the same work twice.'),
    ],
    fields: async () => [
      { name: 'seconds', label: 'Only this much', type: 'duration', hint: 'Such as 20m. The rest stays open.' },
      ...(sight.record.also_elsewhere ? twice : []),
      REASON,
    ],
    async run(values) {
      const { seconds: open } = await sendAsSeen('POST', `${sight.target}/accept`, values, { seen: [sight] });
      return `The job is charged for ${duration(sight.record.seconds - open)} more${open > 0 ? `, and ${duration(open)} stays open` : ''}.`;
    },
  });
}

/** @param {Sight} sight */
function dismissing(sight) {
  return action({
    label: 'Dismiss',
    title: `Dismiss flag ${sight.record.id}`,
    kind: 'danger',
    explain: async () =>
      `The provider is not paid for these ${duration(sight.record.seconds)}, and sees your reason. This cannot be undone.`,
    fields: [REASON],
    async run(values) {
      await sendAsSeen('POST', `${sight.target}/dismiss`, values, { seen: [sight] });
      return `The claim to ${duration(sight.record.seconds)} is dismissed.`;
    },
  });
}

/** @param {Json} flag */
function decision(flag) {
  const { state, accepted_seconds: accepted, dismissed_seconds: dismissed } = flag;
  const sight = { target: path`/v1/flags/${flag.id}`, record: flag, shown: SHOWN };
  return [
    state === 'open' && administers()
      ? h('div', { class: 'actions' }, accepting(sight), dismissing(sight))
      : badge(state === 'accepted' && dismissed > 0 ? 'partly_accepted' : state),
    accepted > 0 && h('p', {}, chargesLink({ job: flag.job, kind: 'accepted' }, `${duration(accepted)} accepted`)),
    dismissed > 0 && h('p', {}, `${duration(dismissed)} dismissed`),
    flag.reason && h('p', { class: 'hint' }, `${flag.decided_by}: ${flag.reason}`),
  ];
}

/** @type {import('../routes.js').View} */
export default async function flags({ query: { provider } }) {
  return page(
    provider ? `Flags of ${provider}` : 'Flags',
    { lead: 'Time that a provider claimed and that was not charged: it overran its limit, or was reported late.' },
    card(
      '',
      list({
        name: 'flags',
        path: '/v1/flags',
        query: { provider, order: 'newest' },
        search: true,
        filters: [
          {
            name: 'state',
            label: 'State',
            initial: 'open',
            choices: ['open', 'accepted', 'dismissed', 'withdrawn', 'all'],
          },
        ],
        empty: 'No flag awaits a decision.',
        columns: [
          {
            label: 'Flag',
            cell: (flag) => [`${words(flag.kind)} ${flag.id}`, h('p', { class: 'hint' }, time(flag.raised_at))],
          },
          { label: 'Job', cell: (flag) => jobLink(flag.job) },
          { label: 'Tenant', cell: (flag) => tenantLink(flag.tenant) },
          ...(oversees()
            ? [{ label: 'Provider', cell: (/** @type {Json} */ flag) => providerLink(flag.provider) }]
            : []),
          { label: 'Claimed', numeric: true, cell: (flag) => duration(flag.claimed_seconds) },
          {
            label: 'Undecided',
            numeric: true,
            cell: (flag) =>
              flag.seconds > 0 ? [duration(flag.seconds), h('p', { class: 'hint' }, money(flag.gross))] : null,
          },
          { label: 'Decision', cell: decision },
        ],
      }),
    ),
  );
}
