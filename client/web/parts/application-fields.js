/** What an application asks for besides its bill. A renewal takes its start from its quota, and a
 * top-up both its dates. */

/**
 * @param {import('../lib/api.js').Json} application What to start with.
 * @returns {import('../lib/fields.js').Field[]}
 */
export function applicationFields(application) {
  const follows = application.renews || application.tops_up;
  /** @type {(import('../lib/fields.js').Field | false)[]} */
  const fields = [
    { name: 'purpose', label: 'Purpose', type: 'lines', required: true, hint: 'What you will do with the time.' },
    !follows && {
      name: 'starts_at',
      label: 'Starts on',
      type: 'start',
      clearable: true,
      hint: 'By default, once approved.',
    },
    !application.tops_up && {
      name: 'ends_at',
      label: 'Ends on',
      type: 'date',
      required: true,
      hint: 'As that day begins.',
    },
    {
      name: 'gpus',
      label: 'Most GPUs at once',
      type: 'integer',
      clearable: true,
      hint: 'By default, all in the bill.',
    },
    {
      name: 'subsidy_percent',
      label: 'Subsidy, in percent',
      type: 'percent',
      clearable: true,
      hint: follows ? "By default, the quota's." : 'By default, none.',
    },
  ];
  return fields.flatMap((field) => (field ? [{ ...field, value: application[field.name] }] : []));
}
