/** One entry, the signed requests that it comes from, and their proofs. */

import { link } from '../lib/address.js';
import { Problem, get, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { form } from '../lib/form.js';
import { count, duration, hours, money, time, words } from '../lib/format.js';
import { card, facts, note, page, verbatim } from '../lib/layout.js';
import { checkInclusion, checkSignature, covered } from '../lib/proofs.js';
import { session } from '../lib/session.js';

/** @typedef {{ title: string, number: number, line: string, entry: import('../lib/api.js').Json }} Step */

const UNSHOWN = ['entry', 'type', 'salt', 'salt_seed', 'base', 'signature', 'body', 'policy'];
const LINKED = ['application', 'dispute', 'fund', 'job', 'provider', 'quota', 'reservation', 'tenant', 'user'];
const BODY_SHOWN_CHARACTERS = 20000;

/**
 * @param {string} title
 * @param {number} number
 * @returns {Promise<Step>}
 */
async function fetchStep(title, number) {
  const { line } = await get('/v1/ledger/inclusion', { entry: number });
  return { title, number, line, entry: JSON.parse(line) };
}

/**
 * The entry, what caused it, and if it is about a job, the request for that job.
 * @param {number} number
 */
async function trail(number) {
  const first = await fetchStep('This entry', number);
  const steps = [first];
  if (first.entry.cause !== undefined) steps.push(await fetchStep('What caused it', first.entry.cause));
  if (first.entry.job && first.entry.type !== 'job') {
    const accepted = await fetchStep('The job, as it was accepted', Number(first.entry.job.slice(1)));
    steps.push(accepted, await fetchStep('The signed request for the job', accepted.entry.cause));
  }
  return steps;
}

/**
 * @param {string} name
 * @param {any} value
 * @returns {[string, import('../lib/dom.js').Content]}
 */
function member(name, value) {
  if (name === 'cause') return ['Cause', link(`/ledger/${value}`, `Entry ${value}`)];
  if (name === 'charge') return ['Charge', link(`/ledger/${value}`, `Entry ${value}`)];
  if (LINKED.includes(name) && typeof value === 'string')
    return [words(name), link(path`/${`${name}s`}/${value}`, value)];
  if (name.endsWith('gpu_seconds')) return [words(name.replace('gpu_seconds', 'GPU-hours')), hours(value)];
  if (name.endsWith('seconds') && typeof value === 'number')
    return [words(name.replace(/_?seconds$/, '') || 'time'), duration(value)];
  if (typeof value === 'object') return [words(name), h('code', {}, JSON.stringify(value))];
  if (
    /gross|subsidy|payable|rate|budget|bill|demand|reserved|amount|deductions/.test(name) &&
    /^-?\d+\.\d\d$/.test(value) &&
    typeof value === 'string'
  )
    return [words(name), money(value)];
  const isTime = /^(at|from|to|now)$|_at$|_from$/.test(name);
  return [words(name).replace(/^Gpus$/, 'GPUs'), isTime ? time(value) : String(value)];
}

/** @param {Step} step */
function stepCard({ title, number, line, entry }) {
  const members = Object.entries(entry)
    .filter(([name]) => !UNSHOWN.includes(name))
    .map(([name, value]) => member(name, value));
  const signed = entry.type === 'request' && covered(entry);
  if (signed) members.push(['Request', h('code', {}, `${signed['@method']} ${signed['@path']}`)]);
  return card(
    { title, actions: link(`/ledger/${number}`, `Entry ${number}: ${words(entry.type)}`) },
    facts(members),
    entry.body && verbatim(entry.body.slice(0, BODY_SHOWN_CHARACTERS)),
    h('details', {}, h('summary', {}, 'Show its exact bytes'), verbatim(line)),
  );
}

/** @param {Step[]} steps */
function proofCard(steps) {
  const verdict = h('div', { role: 'status' });
  let edits = 0;

  /** A verdict is about the key that was checked, even if that is changed while it is being checked. */
  function edited() {
    edits++;
    fill(verdict);
  }

  /** @param {import('../lib/api.js').Json} values */
  async function run(values) {
    fill(verdict);
    const checked = edits;
    const findings = [];
    for (const { number, line, entry } of steps) {
      const { size } = await checkInclusion(number, line, values.ledger_key).catch((error) => {
        throw error instanceof Problem ? error : new Problem({ detail: error.message, field: 'ledger_key' });
      });
      const key = entry.type === 'request' && (await checkSignature(entry));
      findings.push(
        h(
          'li',
          {},
          `Entry ${number} is among the ${count(size)} that the pool has signed`,
          key && [', and carries a good signature by ', h('code', {}, key)],
          '.',
        ),
      );
    }
    if (checked === edits) fill(verdict, note('good', h('strong', {}, 'The proofs hold.'), h('ul', {}, findings)));
  }

  return card(
    'Check the proof',
    h(
      'p',
      {},
      'Your browser does the checking, but with a script that the pool sent. To trust nothing of the pool, and to redo the sums, run ',
      h('code', {}, 'gpupool audit verify'),
      '.',
    ),
    form({
      fields: [
        {
          name: 'ledger_key',
          label: 'Ledger key',
          type: 'lines',
          required: true,
          value: session.info.ledger_key,
          hint: 'As the pool gives it. Paste the one that you kept.',
        },
      ],
      submit: 'Check',
      run,
      edited,
    }),
    verdict,
  );
}

/** @type {import('../routes.js').View} */
export default async function entryView({ params }) {
  if (!/^\d+$/.test(params.entry)) throw new Error('An entry is named by its number.');
  const steps = await trail(Number(params.entry));
  return page(
    `Entry ${params.entry}`,
    { lead: [words(steps[0].entry.type), ', in the ', link('/ledger', 'ledger'), '.'] },
    steps.map(stepCard),
    proofCard(steps),
  );
}
