/** Making and changing quotas, and passing their hours down a tree of tenants. */

import { getAll, path, post } from '../lib/api.js';
import { action } from '../lib/form.js';
import { hours } from '../lib/format.js';
import { session } from '../lib/session.js';
import { administers, editing, idField, listed } from './editing.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */

/**
 * @param {Json} quota Empty for a new one.
 * @returns {Promise<Field[]>}
 */
async function termFields(quota) {
  /** @type {Field[]} */
  const fund = quota.fund
    ? []
    : [{ name: 'fund', label: 'Fund', choices: (await getAll('/v1/funds')).map(({ id }) => id) }];
  const restriction = { clearable: true, hint: 'Ids, with commas between. Blank allows any.' };
  return [
    {
      name: 'gpu_hours',
      label: 'GPU-hours',
      type: 'integer',
      required: true,
      value: quota.limit_gpu_seconds && Math.floor(quota.limit_gpu_seconds / 3600),
    },
    { name: 'ends_at', label: 'Ends', type: 'date', required: true, value: quota.ends_at, hint: 'As that day begins.' },
    {
      name: 'subsidy_percent',
      label: 'Subsidy, in percent',
      type: 'number',
      value: quota.subsidy_percent,
      hint: 'Above 0 it needs a cap and a fund.',
    },
    { name: 'subsidy_cap', label: 'Subsidy cap', type: 'money', value: quota.subsidy_cap },
    ...fund,
    { name: 'max_gpus', label: 'Most GPUs at once', type: 'integer', clearable: true, value: quota.max_gpus },
    { name: 'lapses_at', label: 'Lapses if unused by', type: 'date', clearable: true, value: quota.lapses_at },
    { name: 'models', label: 'Only the models', value: quota.models?.join(', '), ...restriction },
    { name: 'providers', label: 'Only the providers', value: quota.providers?.join(', '), ...restriction },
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
  return (
    administers() &&
    action({
      label: 'Add a quota',
      kind: 'primary',
      explain: 'Its subsidy cap is committed from the fund at once.',
      fields: async () => [
        idField('Quota id'),
        ...whose,
        { name: 'starts_at', label: 'Starts', type: 'date', hint: 'Blank is now.' },
        ...(await termFields({})),
      ],
      run: (values) => post('/v1/quotas', { tenant, ...withLists(values) }).then(({ id }) => `${id} is added.`),
    })
  );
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
  return action({
    label: 'Pass down',
    title: `Pass down from ${quota.id}`,
    explain: `${hours(quota.available_gpu_seconds)} GPU-hours are left. What is not used can be taken back.`,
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
      post(path`/v1/quotas/${quota.id}/pass`, values).then(() => `The hours are passed to ${values.id}.`),
  });
}

/** @param {Json} quota */
function takingBack(quota) {
  return action({
    label: 'Take back',
    title: `Take back from ${quota.id}`,
    explain: `${hours(quota.available_gpu_seconds)} GPU-hours are left. What you take returns to ${quota.parent}.`,
    fields: [{ name: 'gpu_hours', label: 'GPU-hours', type: 'integer', required: true }, MOVED_SUBSIDY],
    run: (values) => post(path`/v1/quotas/${quota.id}/take-back`, values).then(() => 'The hours are taken back.'),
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
        shown: { gpu_hours: { name: 'limit_gpu_seconds', label: 'GPU-hours', type: 'gpu_hours' } },
        explain: 'Jobs keep the terms on which they were accepted. No limit can go below what is used and held.',
        fields: () => termFields(quota),
        shape: withLists,
      }),
    mayMove && passing(quota),
    mayMove && quota.parent && quota.tenant !== session.me?.tenant && takingBack(quota),
  ];
}
