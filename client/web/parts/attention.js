/** All that waits for this user. An auditor sees what waits for the administrators. */

import { link } from '../lib/address.js';
import { getAll, getPage, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, date, month } from '../lib/format.js';
import { later, note, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { lapseIsComing } from './balance.js';
import { oversees } from './links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/**
 * @typedef {object} Queue
 * @property {string} label
 * @property {string} verb
 * @property {string[]} roles
 * @property {() => Promise<Json>} find A page of what waits.
 * @property {(first: Json) => string} address
 * @property {(first: Json) => string} [hint]
 */

/** Counting stops here, so that a long backlog does not slow the page. */
const COUNTED = 50;
const OVERSEERS = ['admin', 'auditor'];
const RESEARCHERS = ['manager', 'member'];

/**
 * The items of a list that are in one state, and the console's page of the same name.
 * @param {string} name
 * @param {string} state
 */
function inState(name, state) {
  return { find: () => getPage(`/v1/${name}`, { state, limit: COUNTED }), address: () => `/${name}?state=${state}` };
}

/**
 * For a list that is short.
 * @param {string} name
 * @param {(item: Json) => unknown} waits
 * @param {import('../lib/api.js').Query} [query]
 */
async function among(name, waits, query) {
  return { items: (await getAll(`/v1/${name}`, query)).filter(waits) };
}

/** Jobs that a restore holds are older than any other that is queued. */
async function heldJobs() {
  const user = session.role === 'member' ? session.me?.id : null;
  const page = await getPage('/v1/jobs', { state: 'queued', user, limit: COUNTED });
  const items = page.items.filter((/** @type {Json} */ job) => job.held_until);
  return { items, next: items.length === COUNTED && page.next };
}

/** @type {Queue[]} */
const QUEUES = [
  { label: 'Flags', verb: 'to decide', roles: OVERSEERS, ...inState('flags', 'open') },
  { label: 'Disputes', verb: 'to answer', roles: OVERSEERS, ...inState('disputes', 'open') },
  { label: 'Disputes', verb: 'against you', roles: ['provider'], ...inState('disputes', 'open') },
  { label: 'Registrations', verb: 'to verify', roles: OVERSEERS, ...inState('registrations', 'pending') },
  { label: 'Approvals', verb: 'to complete', roles: OVERSEERS, ...inState('applications', 'awaiting_admin') },
  { label: 'Applications', verb: 'to revise', roles: ['manager'], ...inState('applications', 'changes_requested') },
  { label: 'Claims', verb: 'to pay', roles: OVERSEERS, ...inState('claims', 'due') },
  {
    label: 'Months',
    verb: 'to close',
    roles: OVERSEERS,
    find: () => among('months', ({ state }) => state === 'ended'),
    address: () => '/months',
    hint: ({ period }) => `${month(period)} is next`,
  },
  {
    label: 'Eligibility',
    verb: 'to renew',
    roles: ['manager'],
    find: () => among('registrations', ({ eligible, state }) => !eligible && state !== 'pending'),
    address: ({ tenant }) => path`/registrations/${tenant}`,
  },
  {
    label: 'Jobs held by a restore',
    verb: 'to confirm',
    roles: RESEARCHERS,
    find: heldJobs,
    address: ({ id }) => path`/jobs/${id}`,
  },
  {
    label: 'Quotas that may lapse',
    verb: 'to start using',
    roles: RESEARCHERS,
    find: () => among('quotas', lapseIsComing, { tenant: session.me?.tenant }),
    address: ({ id }) => path`/quotas/${id}`,
    hint: ({ id, lapses_at }) => `${id}, by ${date(lapses_at)}`,
  },
];

/** @param {Queue} queue */
async function waiting({ label, verb, find, address, hint }) {
  const { items, next } = await find();
  if (items.length === 0) return [];
  const value = link(address(items[0]), `${count(items.length)}${next ? '+' : ''} ${verb}`);
  return [{ label, value, hint: hint?.(items[0]) }];
}

/** For the top of a start page. Only those who oversee are told when there is nothing. */
export function attention() {
  return later(async () => {
    const queues = QUEUES.filter(({ roles }) => roles.includes(session.role));
    const figures = (await Promise.all(queues.map(waiting))).flat();
    if (figures.length === 0 && !oversees()) return null;
    return [h('h2', {}, 'Needs attention'), figures.length > 0 ? stats(figures) : note('good', 'Nothing is waiting.')];
  });
}
