/** Submitting a job, with its price and expected start shown first. */

import { go, link } from '../lib/address.js';
import { getAll, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, date, duration, hours, money } from '../lib/format.js';
import { announce, card, facts, note, page, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { splitCommand } from '../parts/command.js';
import { PRIORITY } from '../parts/job-actions.js';
import { placeFields, quotaField, withPlace } from '../parts/placing.js';
import { JOB_PRICE, pricedForm } from '../parts/priced-form.js';
import { waiting } from '../parts/waiting.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @typedef {import('../lib/fields.js').Field} Field */

/** @param {Json} values */
function jobOf({ network, ...values }) {
  return { ...withPlace(values), command: splitCommand(values.command), features: network ? ['network'] : undefined };
}

/**
 * @param {Json[]} rates
 * @returns {Field[]}
 */
function jobFields(rates) {
  return [
    {
      name: 'command',
      label: 'Command',
      type: 'lines',
      required: true,
      hint: "A program and its arguments, quoted as in a shell. For pipes and variables, use sh -c '…'.",
    },
    { name: 'model', label: 'GPU model', required: true, choices: [...new Set(rates.map((rate) => rate.model))] },
    {
      name: 'gpus',
      label: 'GPUs',
      type: 'integer',
      required: true,
      value: 1,
      hint: "It gets their share of the node's CPUs and memory.",
    },
    {
      name: 'time_limit_seconds',
      label: 'Time limit',
      type: 'duration',
      required: true,
      hint: 'Such as 90m, 4h or 1d 12h.',
    },
    { name: 'name', label: 'Name' },
    { name: 'image', label: 'Container image' },
    PRIORITY,
  ];
}

/**
 * @param {Json[]} reservations
 * @param {string} [chosen]
 * @returns {Field[]}
 */
function reservationFields(reservations, chosen) {
  if (reservations.length === 0) return [];
  return [
    {
      name: 'reservation',
      label: 'Reservation',
      value: chosen,
      choices: reservations.map((each) => [
        each.id,
        `${each.id}, ${count(each.instances)} × ${each.instance_type}, ${each.state === 'pending' ? `from ${date(each.starts_at)}` : `until ${date(each.ends_at)}`}`,
      ]),
      hint: 'By default any current one that suits the job.',
    },
    { name: 'on_demand', label: 'Run it on demand, not on a reservation', type: 'checkbox' },
  ];
}

/**
 * @param {Json[]} clusters
 * @returns {Field[]}
 */
function tickFields(clusters) {
  const hasNetwork = clusters.some(({ features }) => features.includes('network'));
  return [
    hasNetwork && { name: 'network', label: 'It needs a network' },
    { name: 'preemptible', label: 'It may be interrupted, in return for any discount' },
    { name: 'allow_unsubsidised', label: 'Run it even if the subsidy has run out' },
  ].flatMap((field) => (field ? [{ ...field, type: 'checkbox' }] : []));
}

/**
 * @param {Json} quote
 * @param {Json} job
 * @param {Field[]} fields
 */
function price(quote, job, fields) {
  const words = job.command.map((/** @type {string} */ word) => [h('code', {}, JSON.stringify(word)), ' ']);
  return [
    stats([
      {
        label: 'You pay at most',
        value: money(quote.max_payable),
        hint: quote.reservation ? 'Before tax, for hours that are already booked' : 'Before tax',
      },
      { label: 'The subsidy pays at most', value: money(quote.max_subsidy), hint: `Of ${money(quote.max_gross)}` },
      { label: 'GPU-hours held', value: hours(quote.max_gpu_seconds), hint: 'Only those used are charged' },
    ]),
    facts([
      ['Instances', `${count(quote.instances)} × ${quote.instance_type}`],
      ['Rate', `${money(quote.rate)} an hour each`],
      ['Time limit', duration(quote.time_limit_seconds)],
      ['Quota', quote.quotas.join(', ')],
      ['Reservation', quote.reservation],
      ['May be interrupted', job.preemptible && !quote.reservation && 'Yes'],
    ]),
    h('p', {}, 'It runs ', words),
    ...waiting(quote.start, fields),
  ];
}

/** @type {import('../routes.js').View} */
export default async function submit({ query }) {
  const own = { tenant: session.me?.tenant };
  const [rates, clusters, allQuotas, allReservations] = await Promise.all([
    getAll('/v1/rates'),
    getAll('/v1/clusters'),
    getAll('/v1/quotas', own),
    getAll('/v1/reservations', own),
  ]);
  const quotas = allQuotas.filter(({ state }) => state === 'active');
  const reservations = allReservations.filter(({ state }) => state === 'active' || state === 'pending');
  const fields = [
    ...jobFields(rates),
    quotaField(quotas),
    ...placeFields(clusters),
    ...reservationFields(reservations, query.reservation),
    ...tickFields(clusters),
  ];
  const { asking, offer, notice } = pricedForm({
    fields,
    bodyOf: jobOf,
    target: '/v1/jobs',
    dryRun: '/v1/jobs/dry-run',
    price: JOB_PRICE,
    chosen: {
      shown: [
        { name: 'quotas', label: 'Quota' },
        { name: 'reservation', label: 'Reservation' },
      ],
      fields: ({ reservation, quotas: [quota] }) => (reservation ? { reservation } : { quota }),
    },
    show: (quote, job) => price(quote, job, fields),
    label: 'Submit the job',
    done({ id }) {
      announce(`The job ${id} is submitted.`);
      go(path`/jobs/${id}`);
    },
  });
  return page(
    'Submit a job',
    { lead: 'You will see the most that it can cost, and when it should start, before anything is submitted.' },
    quotas.length === 0 &&
      note('warn', 'Your team has no quota to run on. ', link('/applications', 'See its applications'), '.'),
    notice,
    card('', asking),
    offer,
  );
}
