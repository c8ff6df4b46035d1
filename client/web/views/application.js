/** One application: where it stands, what it asks for, and as much of its review as the role may see. */

import { link } from '../lib/address.js';
import { Problem, get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, date, hours, money, percent, time, words } from '../lib/format.js';
import { badge, card, empty, facts, later, note, page, stats } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { applicationActions } from '../parts/application-actions.js';
import { billTable } from '../parts/bill.js';
import { evidenceOf } from '../parts/evidence.js';
import { oversees, quotaLink, tenantLink } from '../parts/links.js';
import { VERDICTS, reasonsCard } from '../parts/reasons.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @type {Record<string, string>} */
const DECIDERS = { automatic: 'The policy, at once', verifier: 'One reviewer', committee: 'The committee' };

/** @param {Json} application */
function standing({ state, decided_by, decision_due_at, overdue, waits_for, quota, quorum, votes, cannot_vote }) {
  if (state === 'approved') return note('good', 'Approved. The hours are in the quota ', quotaLink(quota), '.');
  if (state === 'awaiting_admin')
    return note('warn', 'Approved, but an administrator must complete it. ', sentence(waits_for));
  if (state === 'changes_requested')
    return note('warn', 'The reviewers ask for changes. It waits for its manager to revise it.');
  if (state !== 'under_review') return null;
  const due = decision_due_at && ` The decision ${overdue ? 'was' : 'is'} due by ${time(decision_due_at)}.`;
  const needs =
    decided_by === 'committee' &&
    ` It needs ${count(quorum)} ${quorum === 1 ? 'vote' : 'votes'}${votes === undefined ? '' : `, and has ${count(votes)}`}.`;
  const why = cannot_vote ? sentence(cannot_vote) : session.role === 'admin' && 'Only reviewers vote.';
  return note(overdue ? 'warn' : 'info', `${DECIDERS[decided_by]} will decide.`, due, needs, why && h('p', {}, why));
}

/**
 * What was approved, once anything is, and until then what is asked for.
 * @param {Json} application
 */
function figures(application) {
  /** @type {(label: string, name: string, format: (value: any) => string) => { label: string, value: string, hint: string }} */
  const figure = (label, name, format) => {
    const [asked, approved] = [application[name], application[`approved_${name}`]];
    if (approved === null) return { label, value: format(asked), hint: 'asked for' };
    return { label, value: format(approved), hint: approved === asked ? 'approved' : `approved, of ${format(asked)}` };
  };
  return stats([
    figure('GPU-hours', 'gpu_seconds', hours),
    figure('GPUs at once', 'gpus', count),
    figure('Subsidy', 'subsidy', money),
    figure('Share of the bill', 'subsidy_percent', percent),
  ]);
}

/** @param {Json} application */
function request(application) {
  const { tenant, fund } = application;
  return card(
    'Request',
    h('p', {}, application.purpose),
    facts([
      ['Tenant', tenantLink(tenant)],
      ['Part of', application.organisation !== tenant && tenantLink(application.organisation)],
      ['Category', words(application.category)],
      ['Renews', quotaLink(application.renews)],
      ['Tops up', quotaLink(application.tops_up)],
      ['Starts', application.starts_at ? date(application.starts_at) : 'Once approved'],
      ['Ends', date(application.ends_at)],
      ['Submitted', time(application.submitted_at)],
      ['Revision', application.revision > 1 && application.revision],
      ['Route', application.route],
      ['Who decides', DECIDERS[application.decided_by]],
      ['Decided', time(application.decided_at)],
      ['Fund', fund && oversees() ? link(path`/funds/${fund}`, fund) : fund],
      [
        'Exception',
        application.exception_reason &&
          `Up to ${percent(application.exception_percent)}: ${application.exception_reason}`,
      ],
    ]),
    h('p', { class: 'hint' }, sentence(application.route_reason)),
  );
}

/** @param {Json} vote */
function termsOf({ gpu_seconds, gpus, subsidy_percent }) {
  return [
    gpu_seconds !== null && `${hours(gpu_seconds)} GPU-hours`,
    gpus !== null && `${count(gpus)} GPUs`,
    subsidy_percent !== null && percent(subsidy_percent),
  ]
    .filter(Boolean)
    .join(', ');
}

/** @param {Json} application */
function votesCard({ id, revision }) {
  return card(
    'Votes',
    list({
      name: 'votes',
      path: path`/v1/applications/${id}/votes`,
      empty: 'No one has voted.',
      columns: [
        { label: 'Reviewer', cell: (vote) => vote.reviewer },
        {
          label: 'Vote',
          cell: (vote) => [
            VERDICTS[vote.verdict],
            vote.revision !== revision ? ` (revision ${vote.revision})` : !vote.counts && ' (does not count)',
          ],
        },
        { label: 'Terms', cell: termsOf },
        { label: 'Reason', cell: (vote) => h('p', {}, vote.reason) },
        { label: 'Cast', cell: (vote) => date(vote.cast_at) },
      ],
    }),
  );
}

/**
 * A sub-tenant qualifies by its organisation's.
 * @param {Json} application
 */
async function evidence({ tenant, organisation }) {
  try {
    const registration = await get(path`/v1/registrations/${organisation}`);
    const whose = link(path`/registrations/${organisation}`, registration.name);
    return [
      h('p', {}, tenant === organisation ? 'From the registration of ' : `${tenant} qualifies as part of `, whose, '.'),
      await evidenceOf(registration),
    ].flat();
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 404) throw error;
    return empty('An administrator made this organisation, so it has no registration.');
  }
}

/** @type {import('../routes.js').View} */
export default async function showApplication({ params }) {
  const application = await get(path`/v1/applications/${params.id}`);
  const seesReview = oversees() || session.role === 'reviewer';
  return page(
    `Application ${application.id}`,
    {
      lead: [`From ${application.tenant_name} `, badge(application.state)],
      actions: await applicationActions(application),
    },
    standing(application),
    figures(application),
    !seesReview && reasonsCard(application),
    request(application),
    card('Bill', billTable(application.lines)),
    seesReview && [
      votesCard(application),
      card(
        'Evidence',
        later(() => evidence(application)),
      ),
    ],
  );
}
