/** The evidence that the pool keeps of a registration, in the policy's own words. */

import { get, getAll, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { time } from '../lib/format.js';
import { badge, empty, facts } from '../lib/layout.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} registration */
export async function evidenceOf(registration) {
  const [tests, kept] = await Promise.all([
    get('/v1/categories'),
    getAll(path`/v1/registrations/${registration.tenant}/evidence`),
  ]);
  if (kept.length === 0) return empty('No evidence is kept: it was erased, or the registration expired.');
  const label = (/** @type {string} */ id) =>
    tests.facts.find((/** @type {Json} */ fact) => fact.id === id)?.description ?? id;
  return kept
    .reverse()
    .map((piece) =>
      h(
        'div',
        { class: 'stack' },
        h(
          'h3',
          {},
          piece.digest === registration.evidence ? 'Sent ' : 'Earlier evidence, sent ',
          time(piece.received_at),
          ' ',
          badge(piece.state),
        ),
        facts(Object.entries(piece.facts).map(([id, value]) => [label(id), value])),
      ),
    );
}
