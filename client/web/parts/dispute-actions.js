/** Asking for money back, and giving it: disputes, and refunds of jobs that nobody has disputed. */

import { Problem, path, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { hours, money, words } from '../lib/format.js';
import { facts } from '../lib/layout.js';
import { sendAsSeen } from '../lib/writes.js';
import { REASON, administers, answersFor } from './editing.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */
/** @typedef {import('../lib/writes.js').Sight} Sight */

/** A charge, a job, a flag and a dispute all have these. */
export const AMOUNTS = [
  { name: 'gpu_seconds', label: 'GPU-hours', show: hours },
  { name: 'gross', label: 'Gross', show: money },
  { name: 'subsidy', label: 'Subsidy', show: money },
  { name: 'payable', label: 'Payable', show: money },
];

export const STATE = { name: 'state', label: 'State', show: words };

/** @param {Json} record */
export function amountFacts(record) {
  return facts(AMOUNTS.map(({ name, label, show }) => [label, show(record[name])]));
}

/** @param {Json} record */
export function isCharged({ gpu_seconds, gross }) {
  return gpu_seconds > 0 || Number(gross) > 0;
}

/**
 * @param {string} label
 * @param {string} title
 * @param {Json} subject As POST /v1/disputes names it.
 * @param {Json} record With its amounts.
 */
function disputing(label, title, subject, record) {
  return action({
    label,
    title,
    explain: [
      amountFacts(record),
      h('p', {}, 'An administrator will decide, and you will get a notice. No money moves until then.'),
    ],
    fields: [
      { name: 'reason', label: 'What is wrong', type: 'lines', required: true, hint: 'The provider sees this too.' },
    ],
    run: (values) => post('/v1/disputes', { ...subject, ...values }).then(({ id }) => `The dispute ${id} is open.`),
  });
}

/** @param {Json} job One that the user answers for. */
export function disputeJobAction(job) {
  return isCharged(job) && disputing('Dispute its charges', `Dispute job ${job.id}`, { job: job.id }, job);
}

/** @param {Json} charge */
export function disputeChargeAction(charge) {
  if (!answersFor(charge) || !isCharged(charge)) return null;
  return disputing('Dispute', `Dispute charge ${charge.entry}`, { charge: charge.entry }, charge);
}

/** @param {Json} refund */
function refunded({ gpu_seconds, gross, subsidy, payable }) {
  if (!isCharged({ gpu_seconds, gross })) return 'Nothing more is refunded.';
  const back = `${hours(gpu_seconds)} GPU-hour${gpu_seconds === 3600 ? '' : 's'} and ${money(subsidy)} of subsidy are taken off what the quota has used`;
  return payable === '0.00' ? `${back}. None of it was payable.` : `${back}, and ${money(payable)} to the tenant.`;
}

/**
 * @param {object} options
 * @param {string} options.label
 * @param {string} options.title
 * @param {string} options.target
 * @param {Sight} options.sight Of what stands charged.
 * @param {string} options.amountHint
 * @param {Field[]} [options.more]
 * @param {(reply: Json) => string} options.done
 */
function refunding({ label, title, target, sight, amountHint, more = [], done }) {
  /** @type {Field[]} */
  const fields = [
    { name: 'gpu_seconds', label: 'GPU time to refund', type: 'duration', hint: 'Such as 90m or 2h.' },
    { name: 'amount', label: 'Or an amount', type: 'money', hint: amountHint },
    { name: 'whole', label: 'Or all of it', type: 'checkbox' },
    ...more,
    REASON,
  ];
  return action({
    label,
    title,
    kind: 'danger',
    explain: async () => [
      h('p', {}, 'This stands charged. A refund lowers each part in proportion, and cannot be undone.'),
      amountFacts(sight.record),
    ],
    fields,
    async run({ reason, attempt, whole, ...size }) {
      if (whole) size.whole = true;
      if (Object.keys(size).length !== 1) {
        throw new Problem({ field: 'gpu_seconds', detail: 'Give just one: a time, an amount, or all of it.' });
      }
      return done(
        await sendAsSeen('POST', target, { reason, attempt, ...size }, { seen: [sight], mayWarn: true, fields }),
      );
    },
  });
}

/**
 * @param {Json} dispute
 * @param {Sight} sight
 */
function upholding({ id }, sight) {
  const [label, title, target] = ['Uphold', `Uphold dispute ${id}`, path`/v1/disputes/${id}/uphold`];
  const done = (/** @type {Json} */ reply) =>
    `The dispute is upheld. ${refunded(Object.fromEntries(AMOUNTS.map(({ name }) => [name, reply[`refunded_${name}`]])))}`;
  if (isCharged(sight.record)) {
    const amountHint = 'Of the gross, before subsidy. Give 0 if it has had its refund.';
    return refunding({ label, title, target, sight, amountHint, done });
  }
  return action({
    label,
    title,
    explain: 'All of it has been given back already, so no money moves. The tenant is told your reason.',
    fields: [REASON],
    run: (values) => sendAsSeen('POST', target, { ...values, amount: '0' }, { seen: [sight] }).then(done),
  });
}

/**
 * None, unless an administrator looks at an open dispute.
 * @param {Json} dispute
 */
export function disputeActions(dispute) {
  const { id, state } = dispute;
  if (!administers() || state !== 'open') return [];
  const sight = { target: path`/v1/disputes/${id}`, record: dispute, shown: [STATE, ...AMOUNTS] };
  return [
    upholding(dispute, sight),
    action({
      label: 'Reject',
      title: `Reject dispute ${id}`,
      kind: 'danger',
      explain: async () => [
        h('p', {}, 'This stays charged, and the tenant is told your reason. It cannot be undone.'),
        amountFacts(sight.record),
      ],
      fields: [REASON],
      run: (values) =>
        sendAsSeen('POST', `${sight.target}/reject`, values, { seen: [sight] }).then(() => 'The dispute is rejected.'),
    }),
  ];
}

/**
 * Nothing, unless an administrator looks at a job that has ended with something charged.
 * @param {Json} job
 */
export function refundAction(job) {
  if (!administers() || !job.ended_at || !isCharged(job)) return null;
  const sight = { target: path`/v1/jobs/${job.id}`, record: job, shown: AMOUNTS };
  const choices = job.attempts
    .filter((/** @type {Json} */ attempt) => attempt.seconds > 0)
    .map((/** @type {Json} */ { id, provider }) => [id, `${id}, at ${provider}`]);
  return refunding({
    label: 'Refund',
    title: `Refund job ${job.id}`,
    target: `${sight.target}/refund`,
    sight,
    amountHint: 'Of the gross, before subsidy.',
    more: choices.length > 1 ? [{ name: 'attempt', label: 'Only from the attempt', choices }] : [],
    done: refunded,
  });
}
