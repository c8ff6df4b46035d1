/** Why a job waits or would wait, when it should start, and what would start it sooner. */

import { h } from '../lib/dom.js';
import { count, time } from '../lib/format.js';
import { facts } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';

/**
 * @param {import('../lib/api.js').Json} start
 * @param {import('../lib/sentence.js').Named[]} [fields] Of the form that can change it.
 */
export function waiting({ detail, expected_start, start_detail, position, competing_jobs, remedies }, fields) {
  return [
    h('p', {}, sentence(detail, fields)),
    facts([
      ['Expected start', expected_start ? time(expected_start) : 'Not known yet'],
      ['Place in the queue', position && `${count(position)} of ${count(competing_jobs)}`],
    ]),
    start_detail && h('p', { class: 'hint' }, sentence(start_detail)),
    remedies.length > 0 && h('h3', {}, 'What would start it sooner'),
    remedies.length > 0 &&
      h(
        'ul',
        {},
        remedies.map((/** @type {{ detail: string }} */ remedy) => h('li', {}, sentence(remedy.detail))),
      ),
  ].filter(Boolean);
}
