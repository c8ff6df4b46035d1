/** The form that claims a category, drawn from that category's test. The evidence travels in a request
 * of its own, and the claim names it by a digest made here, so the ledger never sees it. */

import { Problem, send } from '../lib/api.js';
import { count, money, words } from '../lib/format.js';
import { toBase64Url } from '../lib/keys.js';
import { draftHere } from '../lib/draft.js';
import { branchingForm } from './branching-form.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */
/** @typedef {import('../lib/keys.js').Signer} Signer */
/** @typedef {(signer?: Signer) => Promise<Json>} SendEvidence Gives the members that name it in a claim. */

const SALT_BYTES = 32;

/** Keeps a policy's facts apart from the form's own fields. */
const FACT = 'fact:';

/**
 * The pool writes the digits of a \u escape in capitals.
 * @param {string} text
 */
function quoted(text) {
  return JSON.stringify(text).replace(/\\(?:u(.{4})|.)/g, (all, digits) =>
    digits ? `\\u${digits.toUpperCase()}` : all,
  );
}

/**
 * @param {string} salt
 * @param {Record<string, string>} facts
 */
async function evidenceDigest(salt, facts) {
  const members = Object.keys(facts)
    .sort()
    .map((id) => `${quoted(id)}:${quoted(facts[id])}`);
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(`${salt}\n{${members.join(',')}}`));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/**
 * What a need asks of its fact besides being there, such as "At least 150.", or nothing.
 * @param {Json} need
 * @param {Json} fact
 */
function threshold(need, fact) {
  const amount = (/** @type {string} */ whole, /** @type {string} */ fraction = '') =>
    fact.kind === 'money' ? money(`${whole}.${fraction.padEnd(2, '0')}`) : count(Number(`${whole}.${fraction}`), 2);
  const text = need.text
    .replace(/^`.*` ?(of )?/, '')
    .replace(/(\d+)(?:\.(\d+))?/g, (/** @type {string[]} */ ...[, whole, fraction]) => amount(whole, fraction));
  return text && `${words(text)}.`;
}

/**
 * @param {Json} fact
 * @param {Json} [need] Without one the fact is optional.
 * @returns {Field}
 */
function factField(fact, need) {
  return {
    name: FACT + fact.id,
    label: fact.description,
    required: Boolean(need),
    hint: [need && threshold(need, fact), fact.example && `Written like ${fact.example}.`].filter(Boolean).join(' '),
  };
}

/**
 * The pool says what every one of a test's grounds lacks. Only the chosen ones matter here.
 * @param {string[]} problems
 * @param {Json} grounds
 */
function shortfall(problems, grounds) {
  const mistyped = problems.flatMap((problem) => {
    const [, fact, rest] = /^`(.+?)` (.*)/.exec(problem) ?? [];
    return fact ? [new Problem({ field: FACT + fact, detail: `This ${rest}` })] : [];
  });
  const unmet = grounds.needs
    .filter((/** @type {Json} */ need) => problems.some((problem) => problem.includes(`${need.text} (not met)`)))
    .map(
      (/** @type {Json} */ need) => new Problem({ field: FACT + need.fact, detail: 'This does not meet the test.' }),
    );
  const placed = [...mistyped, ...unmet];
  return new AggregateError(placed.length ? placed : problems.map((detail) => new Problem({ detail })));
}

/**
 * @param {Json} values
 * @param {Json} grounds
 * @param {Signer} [signer]
 */
async function sendEvidence(values, grounds, signer) {
  const { category } = values;
  const salt = toBase64Url(crypto.getRandomValues(new Uint8Array(SALT_BYTES)));
  const facts = Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      name.startsWith(FACT) ? [[name.slice(FACT.length), value]] : [],
    ),
  );
  const assessment = await send('POST', '/v1/evidence', { category, salt, facts }, signer);
  if (assessment.problems.length > 0) throw shortfall(assessment.problems, grounds);
  return { category, grounds: assessment.grounds, evidence: await evidenceDigest(salt, facts) };
}

/**
 * @param {object} options
 * @param {Json} options.tests GET /v1/categories.
 * @param {Json} [options.start] The category and grounds that are chosen at first.
 * @param {Field[]} [options.fields] Asked before the category.
 * @param {string} options.submit
 * @param {import('../lib/dom.js').Content} [options.beside]
 * @param {(values: Json, sendEvidence: SendEvidence) => Promise<unknown>} options.run
 */
export function claimForm({ tests, start = {}, fields = [], submit, beside, run }) {
  /** @type {{ categories: { id: string, test: { id: string, needs: Json[] }[] }[], facts: Json[] }} */
  const { categories, facts } = /** @type {any} */ (tests);
  const open = categories.filter(({ test }) => test.length > 0);
  const tested = new Set(open.flatMap(({ test }) => test.flatMap(({ needs }) => needs.map((need) => need.fact))));
  /** @type {(each: { id: string }) => [string, string]} */
  const choice = ({ id }) => [id, words(id)];

  const draft = draftHere();
  /** @param {import('../lib/draft.js').Typed} typed */
  function describe(typed) {
    const chosen = { ...start, ...typed };
    const category = open.find(({ id }) => id === chosen.category) ?? (open.length === 1 ? open[0] : undefined);
    const test = category?.test ?? [];
    const grounds = test.find(({ id }) => id === chosen.grounds) ?? test[0];
    const asked = [
      ...fields,
      { name: 'category', label: 'Category', required: true, choices: open.map(choice), value: category?.id },
    ];
    if (test.length > 1) {
      asked.push({
        name: 'grounds',
        label: 'Qualifying by',
        required: true,
        choices: test.map(choice),
        value: grounds.id,
        hint: 'Any one of these is enough.',
      });
    }
    if (grounds) {
      asked.push(
        ...facts.flatMap((fact) => {
          const need = grounds.needs.find((each) => each.fact === fact.id);
          return need ? [factField(fact, need)] : [];
        }),
        ...facts.filter(({ id }) => !tested.has(id)).map((fact) => factField(fact)),
      );
    }
    return {
      fields: asked,
      submit,
      beside,
      run: (/** @type {Json} */ values) =>
        run(values, (signer) => sendEvidence(values, grounds, signer)).then(draft.forget),
    };
  }
  return [draft.notice, draft.follow(branchingForm(['category', 'grounds'], describe, draft.parts.typed))];
}
