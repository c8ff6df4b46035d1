/** What the user can do to an application, given their role and its state. */

import { linkButton } from '../lib/address.js';
import { Problem, get, getAll, path } from '../lib/api.js';
import { action } from '../lib/form.js';
import { count, hours, money, percent, words } from '../lib/format.js';
import { session } from '../lib/session.js';
import { sendAsSeen } from '../lib/writes.js';
import { declareInterest } from './interest.js';
import { VERDICTS } from './reasons.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */

const OPEN_STATES = ['under_review', 'changes_requested', 'awaiting_admin'];

/**
 * What every decision on an application goes by.
 * @param {Json} application
 * @returns {import('../lib/writes.js').Sight}
 */
function sightOf(application) {
  const lines = (/** @type {Json[]} */ all) =>
    all.map((line) => `${line.instance_type ?? line.description}: ${money(line.amount)}`).join('\n');
  return {
    target: path`/v1/applications/${application.id}`,
    record: application,
    shown: [
      { name: 'revision', label: 'Revision' },
      { name: 'purpose', label: 'Purpose' },
      { name: 'gpu_seconds', label: 'GPU-hours', type: 'gpu_hours' },
      { name: 'gpus', label: 'GPUs at once' },
      { name: 'lines', label: 'Bill', show: lines },
      { name: 'subsidy', label: 'Subsidy', type: 'money' },
      { name: 'subsidy_percent', label: 'Share of the bill', show: percent },
      { name: 'starts_at', label: 'Starts', type: 'date' },
      { name: 'ends_at', label: 'Ends', type: 'date' },
      { name: 'decided_by', label: 'Who decides', show: words },
      { name: 'exception_percent', label: 'Exception', show: percent },
      { name: 'approved_subsidy', label: 'Subsidy approved', type: 'money' },
    ],
  };
}

/**
 * Makes an action's `run`.
 * @param {Json} application
 * @param {string} verb
 * @param {string} done
 */
function deciding(application, verb, done) {
  const sight = sightOf(application);
  return (/** @type {Json} */ values) =>
    sendAsSeen('POST', `${sight.target}/${verb}`, values, { seen: [sight] }).then(() => done);
}

/**
 * @param {Json} values
 * @param {Json} application
 */
function requireLess({ gpu_hours, gpus, subsidy_percent }, application) {
  if (
    gpu_hours * 3600 < application.gpu_seconds ||
    gpus < application.gpus ||
    subsidy_percent < application.subsidy_percent
  )
    return;
  throw new Problem({
    field: 'gpu_hours',
    detail: 'Give at least one figure that is less than was asked for. To give it all, go back and approve.',
  });
}

/** @param {Json} application */
function votes(application) {
  const { id, decided_by, gpu_seconds, gpus, subsidy, subsidy_percent } = application;
  const sight = sightOf(application);
  const effect = decided_by === 'verifier' ? 'Your vote decides at once' : 'You vote once on this revision';
  /**
   * @param {string} verdict
   * @param {{ label?: string, kind?: 'primary' | 'danger', terms?: Field[] }} [options]
   */
  const vote = (verdict, { label = VERDICTS[verdict], kind, terms = [] } = {}) =>
    action({
      label,
      title: `${label}: ${id}`,
      kind,
      explain: `It asks for ${hours(gpu_seconds)} GPU-hours and a subsidy of ${money(subsidy)}. ${effect}, and it cannot be undone.`,
      fields: [
        ...terms,
        {
          name: 'reason',
          label: 'Reason',
          type: 'lines',
          required: true,
          hint: 'The applicant will see it, but not who gave it.',
        },
      ],
      async run(values) {
        if (terms.length > 0) requireLess(values, sight.record);
        const body = { verdict, revision: sight.record.revision, ...values };
        await sendAsSeen('POST', `${sight.target}/votes`, body, { seen: [sight] });
        return 'Your vote is cast.';
      },
    });
  return [
    vote('approve', { kind: 'primary' }),
    vote('approve', {
      label: 'Approve less',
      terms: [
        { name: 'gpu_hours', label: 'GPU-hours', type: 'integer', hint: `It asks for ${hours(gpu_seconds)}.` },
        { name: 'gpus', label: 'GPUs', type: 'integer', hint: `It asks for ${count(gpus)}.` },
        {
          name: 'subsidy_percent',
          label: 'Subsidy, in percent',
          type: 'percent',
          hint: `It asks for ${percent(subsidy_percent)}.`,
        },
      ],
    }),
    vote('changes'),
    vote('refuse', { kind: 'danger' }),
  ];
}

/**
 * @param {Json} application
 * @param {number} ceiling
 */
function exception(application, ceiling) {
  const { subsidy_percent } = application;
  return action({
    label: 'Make an exception',
    explain: `This lifts the ceiling of ${percent(ceiling)} for this revision, and approves nothing. The percent and the reason enter the ledger for good.`,
    fields: [
      {
        name: 'subsidy_percent',
        label: 'Subsidy, in percent',
        type: 'percent',
        required: true,
        value: subsidy_percent,
      },
      { name: 'reason', label: 'Reason', type: 'lines', required: true },
    ],
    run: deciding(application, 'exception', 'The exception is made.'),
  });
}

/** @param {Json} application */
function completion(application) {
  const { approved_subsidy, approved_subsidy_percent } = application;
  return action({
    label: 'Complete',
    kind: 'primary',
    explain: `This grants the hours and commits up to ${money(approved_subsidy)} from the fund. It cannot be undone.`,
    fields: async () => [
      {
        name: 'fund',
        label: 'Fund',
        hint: 'Needed where the policy does not settle it.',
        choices: (await getAll('/v1/funds')).map((fund) => [fund.id, `${fund.id} · ${money(fund.available)} left`]),
      },
      {
        name: 'subsidy_percent',
        label: 'A lower subsidy, in percent',
        type: 'percent',
        hint: `${percent(approved_subsidy_percent)} was approved.`,
      },
    ],
    run: deciding(application, 'complete', 'The application is complete.'),
  });
}

/** @param {Json} application */
function withdrawal(application) {
  return action({
    label: 'Withdraw',
    title: `Withdraw ${application.id}`,
    kind: 'danger',
    explain: 'This ends the application, and cannot be undone.',
    run: deciding(application, 'withdraw', 'The application is withdrawn.'),
  });
}

/**
 * An interest can be declared after voting too, and then strikes the vote.
 * @param {Json} application
 */
async function reviewing(application) {
  const { state, cannot_vote, tenant, organisation } = application;
  const hasDeclared = (await getAll('/v1/interests')).some((interest) => interest.organisation === organisation);
  return [
    ...(state === 'under_review' && !cannot_vote ? votes(application) : []),
    !hasDeclared && declareInterest(tenant),
  ];
}

/** @param {Json} application */
export async function applicationActions(application) {
  const { id, state } = application;
  if (!OPEN_STATES.includes(state)) return [];
  if (session.role === 'manager') {
    return [
      state === 'changes_requested' && linkButton(path`/applications/${id}/revise`, 'Revise', 'primary'),
      withdrawal(application),
    ];
  }
  if (session.role === 'admin') {
    const ceiling = (await get('/v1/policy')).applications.subsidy_ceiling_percent;
    return [
      state === 'awaiting_admin' && completion(application),
      application.subsidy_percent > Math.max(ceiling, application.exception_percent ?? 0) &&
        exception(application, ceiling),
      withdrawal(application),
    ];
  }
  return session.role === 'reviewer' ? reviewing(application) : [];
}
