/** One job: why it waits, what it has cost, and what it printed. It is followed until it ends. */

import { link } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { follow, staleNote, update } from '../lib/follow.js';
import { count, duration, hours, money, percent, time } from '../lib/format.js';
import { badge, card, facts, page, stats, verbatim } from '../lib/layout.js';
import { table } from '../lib/table.js';
import { chargeList } from '../parts/charges.js';
import { joinCommand } from '../parts/command.js';
import { disputesOf } from '../parts/disputes-of.js';
import { jobActions } from '../parts/job-actions.js';
import { soFar } from '../parts/job-list.js';
import { jobOutput } from '../parts/job-output.js';
import { namedTenantLink, oversees, quotaLink, reservationLink } from '../parts/links.js';
import { waiting } from '../parts/waiting.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} job */
function cost(job) {
  const atMost = (/** @type {string} */ text) => !job.ended_at && `Of at most ${text}`;
  const figures = stats([
    { label: 'State', value: badge(job.state), hint: job.cancel_requested && !job.ended_at && 'Told to stop' },
    { label: 'GPU-hours', value: soFar(job, 'gpu_seconds', hours), hint: atMost(hours(job.max_gpu_seconds)) },
    { label: 'Payable', value: soFar(job, 'payable', money), hint: atMost(money(job.max_payable)) },
    { label: 'Subsidy', value: soFar(job, 'subsidy', money), hint: atMost(money(job.max_subsidy)) },
  ]);
  const caveat =
    job.unreported_seconds &&
    h(
      'p',
      { class: 'hint' },
      `These include the last ${duration(job.unreported_seconds)}, which its provider has not yet reported. `,
      `So far ${money(job.payable)} is charged as payable.`,
    );
  return h('div', { class: 'stack' }, figures, caveat);
}

/** @param {Json} job */
function details(job) {
  return card(
    'Details',
    verbatim(joinCommand(job.command)),
    facts([
      ['Submitted by', job.user],
      ['Group', job.group && link(withQuery('/jobs', { group: job.group, tenant: job.tenant }), job.group)],
      ['Quota', quotaLink(job.quota)],
      ['Reservation', reservationLink(job.reservation)],
      ['GPUs', `${count(job.gpus)} × ${job.model}`],
      ['Instances', `${count(job.instances)} × ${job.instance_type}`],
      ['Rate', `${money(job.rate)} an hour each`],
      ['Subsidy', percent(job.subsidy_percent)],
      ['Time limit', duration(job.time_limit_seconds)],
      ['Priority', job.priority !== 0 && count(job.priority)],
      ['Submitted', time(job.submitted_at)],
      ['Started', time(job.started_at)],
      ['Ended', time(job.ended_at)],
      ['Exit code', job.exit_code],
      ['Image', job.image],
      ['Region', job.region],
      ['Needs', job.features.join(', ')],
      ['May be interrupted', job.preemptible && 'Yes'],
    ]),
  );
}

/** @param {Json} job */
function attempts(job) {
  /** @type {import('../lib/table.js').Column[]} */
  const columns = [
    { label: 'Attempt', cell: (attempt) => attempt.id },
    { label: 'State', cell: (attempt) => badge(attempt.outcome ?? attempt.state) },
    { label: 'Cluster', cell: (attempt) => `${attempt.provider}/${attempt.cluster}` },
    { label: 'Started', cell: (attempt) => time(attempt.started_at) },
    { label: 'Ended', cell: (attempt) => time(attempt.closed_at) },
    { label: 'Time charged', numeric: true, cell: (attempt) => duration(attempt.seconds) },
  ];
  return job.attempts.length > 0 && card('Attempts', table('attempts', columns, job.attempts));
}

/** @param {Json} job */
async function telemetry(job) {
  const use = await get(path`/v1/jobs/${job.id}/telemetry`);
  const figures = facts([
    ['Busy', percent(use.busy_percent)],
    ['Idle for', duration(use.idle_seconds)],
    ['Most memory', use.memory_peak_mib !== null && `${count(use.memory_peak_mib / 1024, 1)} GiB`],
    ['Energy', use.joules !== null && `${count(use.joules / 3.6e6, 2)} kWh`],
    ['Measured over', duration(use.sampled_seconds)],
  ]);
  return use.sampled_seconds > 0 && card('How it used its GPUs', figures);
}

/** @param {Json} job */
async function why(job) {
  if (job.state !== 'queued' && job.state !== 'assigned') return null;
  return card('Why it waits', waiting(await get(path`/v1/jobs/${job.id}/why`)));
}

/** @type {import('../routes.js').View} */
export default async function jobView({ params: { id } }) {
  const fetchJob = () => get(path`/v1/jobs/${id}`);
  const first = await fetchJob();
  const output = oversees() ? null : jobOutput(id);
  const actions = h('div', { class: 'actions' });
  const trouble = h('div', { hidden: true });
  const charges = h('div', { hidden: true });
  let chargesShown = '';
  const disputes = () => disputesOf({ job: id });
  const parts = [cost, why, disputes, details, telemetry, attempts].map((make) => ({ make, place: h('div') }));

  /** @param {Json} job */
  async function show(job) {
    const hasStarted = job.attempts.length > 0;
    if (output) output.element.hidden = !hasStarted;
    update(actions, jobActions(job));
    // The list pages by itself, so it is made again only when its sum has moved.
    const sum = [job.gpu_seconds, job.gross].join();
    charges.hidden = !job.attempts.some((/** @type {Json} */ attempt) => attempt.seconds > 0);
    if (!charges.hidden && sum !== chargesShown) {
      fill(charges, card('Charges', chargeList({ job: id, tenant: job.tenant })));
      chargesShown = sum;
    }
    const drawn = parts.map(async ({ make, place }) => update(place, await make(job)));
    await Promise.all([...drawn, hasStarted && output?.catchUp()]);
    update(trouble);
    return !job.ended_at;
  }

  /** @param {unknown} error */
  function warn(error) {
    update(trouble, staleNote(error));
    return true;
  }

  const [tenant, goesOn] = await Promise.all([namedTenantLink(first.tenant), show(first).catch(warn)]);
  const [costPlace, whyPlace, disputesPlace, ...rest] = parts.map(({ place }) => place);
  const view = page(
    first.name ?? `Job ${id}`,
    { lead: [`The job ${id}, of `, tenant], actions },
    trouble,
    costPlace,
    whyPlace,
    disputesPlace,
    output?.element,
    rest,
    charges,
  );
  if (goesOn) follow(view, () => fetchJob().then(show).catch(warn));
  return view;
}
