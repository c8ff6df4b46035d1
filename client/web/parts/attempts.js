/** A provider's attempts in a table. */

import { byName, count, duration, time } from '../lib/format.js';
import { badge } from '../lib/layout.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} attempt */
export function nodeNames({ nodes }) {
  const shown = nodes
    .map((/** @type {Json} */ node) => node.name)
    .sort(byName)
    .slice(0, 3)
    .join(', ');
  return nodes.length > 3 ? `${shown} and ${nodes.length - 3} more` : shown;
}

/** @param {Json} attempt */
function delay({ assigned_at, started_at }) {
  return started_at && duration(Math.max(Date.parse(started_at) - Date.parse(assigned_at), 0) / 1000);
}

/** @type {import('../lib/table.js').Column[]} */
export const ATTEMPT_COLUMNS = [
  { label: 'Attempt', cell: (attempt) => `${attempt.id} of ${attempt.job}` },
  { label: 'State', cell: (attempt) => badge(attempt.outcome ?? attempt.state) },
  { label: 'Tenant', cell: (attempt) => attempt.tenant },
  { label: 'GPUs', cell: (attempt) => `${count(attempt.gpus)} × ${attempt.model}` },
  { label: 'Where', cell: (attempt) => `${attempt.cluster}: ${nodeNames(attempt)}` },
  { label: 'Assigned', cell: (attempt) => time(attempt.assigned_at) },
  { label: 'Started after', numeric: true, cell: delay },
  { label: 'Time charged', numeric: true, cell: (attempt) => duration(attempt.seconds) },
];
