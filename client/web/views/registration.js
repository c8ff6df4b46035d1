/** One registration: where it stands, its evidence, and what its manager or a reviewer can do about it.
 * It is also an applicant's start page. */

import { linkButton } from '../lib/address.js';
import { get, getAll, path, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { date, time, words } from '../lib/format.js';
import { badge, card, facts, later, note, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { evidenceOf } from '../parts/evidence.js';
import { declareInterest } from '../parts/interest.js';
import { noticeColumns } from '../parts/notice-columns.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} registration */
function standing({ state, reason, eligible, eligible_until, expires_at }) {
  const term = eligible && ` The running term is unchanged, until ${date(eligible_until)}.`;
  if (state === 'pending')
    return note(
      'info',
      'This registration waits for a reviewer.',
      expires_at && ` Unless it is verified, it expires on ${date(expires_at)}.`,
      term,
    );
  if (state === 'refused')
    return note('warn', `This registration was refused: “${reason}” New evidence opens it again.`, term);
  if (state === 'expired')
    return note('warn', 'This registration was not verified in time. New evidence opens it again.', term);
  return eligible
    ? note('good', `Verified. It may apply for quotas until ${date(eligible_until)}.`)
    : note(
        'warn',
        `Eligibility fell due on ${date(eligible_until)}. Quotas still run, but applying needs new evidence.`,
      );
}

/** @param {Json} registration */
function summary(registration) {
  return facts([
    ['Tenant', registration.tenant],
    ['Category', words(registration.category)],
    ['Qualifying by', words(registration.grounds)],
    ['Submitted', time(registration.submitted_at)],
    ['Decided by', registration.decided_by],
  ]);
}

/**
 * Each is about the evidence that was shown. If other evidence has come, it shows that and asks.
 * @param {Json} registration
 */
function decisions(registration) {
  const { name } = registration;
  /** @type {import('../lib/writes.js').Sight} */
  const sight = {
    target: path`/v1/registrations/${registration.tenant}`,
    record: registration,
    shown: ['state', 'evidence'].map((member) => ({ name: member, label: words(member) })),
    compare: (_, now) => [h('p', {}, 'It is now ', badge(now.state)), summary(now), later(() => evidenceOf(now))],
  };
  const decide = (/** @type {string} */ verb, /** @type {Json} */ values = {}) =>
    sendAsSeen('POST', `${sight.target}/${verb}`, { ...values, evidence: sight.record.evidence }, { seen: [sight] });
  return [
    action({
      label: 'Verify',
      title: `Verify ${name}`,
      kind: 'primary',
      explain:
        'The pool has checked only shapes and thresholds. Verify once you know that the facts are true. This cannot be undone.',
      run: () => decide('verify').then(() => `${name} is verified.`),
    }),
    action({
      label: 'Refuse',
      title: `Refuse ${name}`,
      kind: 'danger',
      explain: 'The applicant sees your reason, and may send new evidence.',
      fields: [
        {
          name: 'reason',
          label: 'Reason',
          type: 'lines',
          required: true,
          hint: 'It enters the ledger for good, so do not quote the evidence.',
        },
      ],
      run: (values) => decide('refuse', values).then(() => 'The registration is refused.'),
    }),
  ];
}

/** @param {Json} registration */
function erasing({ tenant }) {
  return action({
    label: 'Erase the evidence',
    kind: 'danger',
    explain: 'This cannot be undone. A verified tenant stays eligible; one that is waiting must send evidence again.',
    run: () => post(path`/v1/registrations/${tenant}/evidence/erase`).then(() => 'The evidence is erased.'),
  });
}

function notices() {
  return card(
    'Notices',
    list({
      name: 'notices',
      path: '/v1/notices',
      query: { order: 'newest' },
      empty: 'Decisions and reminders will appear here.',
      columns: noticeColumns(),
    }),
  );
}

/** @type {import('../routes.js').View} */
export default async function showRegistration({ params }) {
  const { role, me } = session;
  const registration = await get(path`/v1/registrations/${params.id ?? me?.tenant}`);
  const { tenant, state } = registration;
  const isOwn = role === 'applicant' || role === 'manager';
  const hasInterest =
    role === 'reviewer' && (await getAll('/v1/interests')).some(({ organisation }) => organisation === tenant);
  const mayReview = role === 'reviewer' && !hasInterest;
  return page(
    registration.name,
    {
      lead: ['Registration ', badge(state)],
      actions: [
        ...(state === 'pending' && (mayReview || role === 'admin') ? decisions(registration) : []),
        mayReview && declareInterest(tenant),
        isOwn &&
          linkButton(
            path`/registrations/${tenant}/amend`,
            state === 'verified' ? 'Renew' : 'Send new evidence',
            state === 'refused' || state === 'expired' ? 'primary' : '',
          ),
      ],
    },
    standing(registration),
    hasInterest && note('warn', 'You have declared an interest in this tenant, so others decide.'),
    card('', summary(registration)),
    card(
      { title: 'Evidence', actions: (isOwn || role === 'admin') && erasing(registration) },
      later(() => evidenceOf(registration)),
    ),
    role === 'applicant' && notices(),
  );
}
