/** What may be done to a job, by this user and in this state. */

import { refresh } from '../lib/address.js';
import { path, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action, button, dialog } from '../lib/form.js';
import { count, duration, money, words } from '../lib/format.js';
import { announce, facts } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { JOB_PRICE, pricedForm } from './priced-form.js';
import { disputeJobAction, refundAction } from './dispute-actions.js';
import { answersFor, editing } from './editing.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @type {import('../lib/fields.js').Field} */
export const PRIORITY = {
  name: 'priority',
  label: 'Priority',
  type: 'integer',
  hint: "Among one user's jobs, higher goes first. By default 0.",
};

/** @param {Json} job */
function reordering(job) {
  return editing({
    name: `Job ${job.id}`,
    path: path`/v1/jobs/${job.id}`,
    record: job,
    fields: [{ ...PRIORITY, value: job.priority }],
  });
}

/** @param {Json} job */
function extending(job) {
  /** @param {() => void} close */
  function content(close) {
    const { asking, offer } = pricedForm({
      fields: [
        { name: 'seconds', label: 'Time to add', type: 'duration', required: true, hint: 'Such as 90m or 4h.' },
        { name: 'allow_unsubsidised', label: 'Add it even if the subsidy has run out', type: 'checkbox' },
      ],
      beside: h('button', { type: 'button', onclick: close }, 'Go back'),
      target: path`/v1/jobs/${job.id}/extend`,
      price: JOB_PRICE,
      terms: [{ name: 'time_limit_seconds', label: 'Time limit', type: 'duration' }],
      show: (longer) =>
        facts([
          ['Time limit', duration(longer.time_limit_seconds)],
          ['You pay at most, in all', money(longer.max_payable)],
          ['The subsidy pays at most', money(longer.max_subsidy)],
        ]),
      label: 'Add the time',
      done(longer) {
        close();
        announce(`Its limit is now ${duration(longer.time_limit_seconds)}.`);
        refresh();
      },
    });
    return [asking, offer];
  }
  return button('Give more time', async () => dialog('Give more time', content));
}

/** @param {Json} job */
function confirming(job) {
  return action({
    label: 'Let it run',
    explain: 'The pool was restored from a backup. If this job has run since that was made, it will run again.',
    fields: [{ name: 'all', label: `Let all the held jobs of ${job.user} run`, type: 'checkbox' }],
    run: ({ all }) =>
      all
        ? post(path`/v1/users/${job.user}/confirm-jobs`).then(({ jobs }) => `Jobs that may run: ${count(jobs)}.`)
        : post(path`/v1/jobs/${job.id}/confirm`).then(() => 'The job may run.'),
  });
}

/** @param {Json} job */
function cancelling(job) {
  return action({
    label: 'Cancel the job',
    kind: 'danger',
    explain: 'Any time that it has used is still charged, and the rest returns to its quota. This cannot be undone.',
    async run() {
      const { state, ended_at } = await post(path`/v1/jobs/${job.id}/cancel`);
      if (!ended_at) return 'The job has been told to stop.';
      if (state === 'cancelled') return 'The job is cancelled.';
      return `The job had already ended (${words(state).toLowerCase()}), so nothing changed.`;
    },
  });
}

/** @param {Json} job */
export function jobActions(job) {
  const isOwn = answersFor(job);
  const goesOn = !job.ended_at && !job.cancel_requested;
  return [
    isOwn && goesOn && job.held_until && confirming(job),
    isOwn && goesOn && (job.state === 'queued' ? reordering(job) : extending(job)),
    isOwn && disputeJobAction(job),
    (isOwn || session.role === 'admin') && goesOn && cancelling(job),
    refundAction(job),
  ];
}
