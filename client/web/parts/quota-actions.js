/** Making, changing and ending quotas, and passing their hours down a tree of tenants. */

import { getAll, path } from '../lib/api.js';
import { action } from '../lib/form.js';
import { hours, money, percent } from '../lib/format.js';
import { session } from '../lib/session.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers, editing, idField, listed } from './editing.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */
/** @typedef {import('../lib/writes.js').Shown} Shown */

/** @type {Shown} */
const HOURS = { name: 'limit_gpu_seconds', label: 'GPU-hours', type: 'gpu_hours' };

/**
 * The terms by which someone decides to end a quota, or to move its hours.
 * @param {Json} quota
 */
function termsSeen(quota) {
  const shown = [
    HOURS,
    { name: 'subsidy_percent', label: 'Subsidy', show: percent },
    { name: 'subsidy_cap', label: 'Subsidy cap', type: 'money' },
    { name: 'ends_at', label: 'Ends', type: 'date' },
  ];
  return [{ target: path`/v1/quotas/${quota.id}`, record: quota, shown }];
}

/**
 * Only those that can change: a quota that was passed down has its award's terms, and one in use cannot lapse.
 * @param {Json} quota Empty for a new one.
 * @returns {Promise<Field[]>}
 */
async function termFields(quota) {
  /** @type {Field} */
  const limit = {
    name: 'gpu_hours',
    label: 'GPU-hours',
    type: 'integer',
    required: true,
    value: quota.limit_gpu_seconds && Math.floor(quota.limit_gpu_seconds / 3600),
  };
  /** @type {Field} */
  const cap = { name: 'subsidy_cap', label: 'Subsidy cap', type: 'money', value: quota.subsidy_cap };
  const notMoved = `This changes the award in all. To move hours to or from ${quota.parent}, pass them down or take them back.`;
  if (quota.parent) return [{ ...limit, hint: notMoved }, cap];
  /** @type {Field[]} */
  const fund = quota.fund
    ? []
    : [{ name: 'fund', label: 'Fund', choices: (await getAll('/v1/funds')).map(({ id }) => id) }];
  /** @type {Field[]} */
  const lapse =
    quota.used_gpu_seconds > 0
      ? []
      : [{ name: 'lapses_at', label: 'Lapses if unused by', type: 'date', clearable: true, value: quota.lapses_at }];
  const restriction = { clearable: true, hint: 'Ids, with commas between. Blank allows any.' };
  const hint = quota.state === 'ended' ? 'A day to come revives it.' : 'As that day begins.';
  return [
    limit,
    { name: 'ends_at', label: 'Ends', type: 'date', required: true, value: quota.ends_at, hint },
    {
      name: 'subsidy_percent',
      label: 'Subsidy, in percent',
      type: 'percent',
      value: quota.subsidy_percent,
      hint: 'Above 0 it needs a cap and a fund.',
    },
    cap,
    ...fund,
    { name: 'max_gpus', label: 'Most GPUs at once', type: 'integer', clearable: true, value: quota.max_gpus },
    ...lapse,
    { name: 'models', label: 'Only the models', value: quota.models?.join(', '), ...restriction },
    { name: 'providers', label: 'Only the providers', value: quota.providers?.join(', '), ...restriction },
    {
      name: 'loses_idle',
      label: 'Loses idle hours',
      type: 'checkbox',
      value: quota.loses_idle,
      hint: 'If the policy takes any.',
    },
  ];
}

/** @param {Json} values */
function withLists(values) {
  const lists = ['models', 'providers'].filter((name) => name in values);
  return { ...values, ...Object.fromEntries(lists.map((name) => [name, listed(values[name] ?? '')])) };
}

/**
 * Nothing, unless the user is an administrator.
 * @param {string} [tenant] Asked for if it is not given.
 */
export function newQuota(tenant) {
  /** @type {Field[]} */
  const whose = tenant ? [] : [{ name: 'tenant', label: 'Tenant id', required: true }];
  /** @type {Field[]} */
  let fields = [];
  return (
    administers() &&
    action({
      label: 'Add a quota',
      kind: 'primary',
      explain: 'Its subsidy cap is committed from the fund at once.',
      fields: async () =>
        (fields = [
          idField('Quota id'),
          ...whose,
          { name: 'starts_at', label: 'Starts', type: 'start', hint: 'Blank, or today, is now.' },
          ...(await termFields({})),
        ]),
      run: (values) =>
        sendAsSeen('POST', '/v1/quotas', { tenant, ...withLists(values) }, { mayWarn: true, fields }).then(
          ({ id }) => `${id} is added.`,
        ),
    })
  );
}

/** @param {Json} quota */
function ending(quota) {
  const seen = termsSeen(quota);
  return action({
    label: 'End now',
    title: `End ${quota.id} now`,
    kind: 'danger',
    explain:
      `Its ${hours(quota.left_gpu_seconds)} unused GPU-hours and ${money(quota.subsidy_left)} of subsidy are taken back, with ` +
      'what is left of any quota passed down from it. Queued jobs expire, and running ones go on.',
    run: () => sendAsSeen('PATCH', seen[0].target, { state: 'ended' }, { seen }).then(() => `${quota.id} has ended.`),
  });
}

/** @type {Field} */
const MOVED_SUBSIDY = {
  name: 'subsidy_cap',
  label: 'Subsidy',
  type: 'money',
  hint: 'Blank moves it in proportion to the hours.',
};

/** @param {Json} quota */
function passing(quota) {
  const seen = termsSeen(quota);
  return action({
    label: 'Pass down',
    title: `Pass down from ${quota.id}`,
    explain: `${hours(quota.left_gpu_seconds)} GPU-hours and ${money(quota.subsidy_left)} of subsidy are left. What is not used can be taken back.`,
    fields: async () => [
      {
        name: 'tenant',
        label: 'To the tenant',
        required: true,
        hint: `The id of one below ${quota.tenant}.`,
        suggestions: (await getAll('/v1/tenants', { parent: quota.tenant })).map(({ id }) => id),
      },
      { ...idField('Into the quota'), hint: 'A new id, or one that has been passed to before.' },
      { name: 'gpu_hours', label: 'GPU-hours', type: 'integer', required: true },
      MOVED_SUBSIDY,
    ],
    run: (values) =>
      sendAsSeen('POST', path`/v1/quotas/${quota.id}/pass`, values, { seen }).then(
        () => `The hours are passed to ${values.id}.`,
      ),
  });
}

/** @param {Json} quota */
function takingBack(quota) {
  const seen = termsSeen(quota);
  return action({
    label: 'Take back',
    title: `Take back from ${quota.id}`,
    explain: `${hours(quota.left_gpu_seconds)} GPU-hours and ${money(quota.subsidy_left)} of subsidy are left. What you take returns to ${quota.parent}.`,
    fields: [{ name: 'gpu_hours', label: 'GPU-hours', type: 'integer', required: true }, MOVED_SUBSIDY],
    run: (values) =>
      sendAsSeen('POST', path`/v1/quotas/${quota.id}/take-back`, values, { seen }).then(
        () => 'The hours are taken back.',
      ),
  });
}

/**
 * The buttons that the user's role and the quota's state allow.
 * @param {Json} quota
 */
export function quotaActions(quota) {
  const mayMove = (administers() || session.role === 'manager') && quota.state !== 'ended';
  return [
    administers() &&
      editing({
        name: quota.id,
        path: path`/v1/quotas/${quota.id}`,
        record: quota,
        shown: { gpu_hours: HOURS },
        mayWarn: true,
        explain: 'Jobs keep the terms on which they were accepted. No limit can go below what is used and held.',
        fields: () => termFields(quota),
        shape: withLists,
      }),
    mayMove && passing(quota),
    mayMove && quota.parent && quota.tenant !== session.me?.tenant && takingBack(quota),
    administers() && !quota.parent && quota.state !== 'ended' && ending(quota),
  ];
}
