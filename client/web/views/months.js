/** The pool's months. The oldest that has ended can be closed, once its loose ends have been shown. */

import { link } from '../lib/address.js';
import { getAll, path, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { count, month, time } from '../lib/format.js';
import { badge, card, note, page } from '../lib/layout.js';
import { pagedTable } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers } from '../parts/editing.js';

const LOOSE_ENDS = Object.entries({
  unreported_attempts: "Attempts not reported to the month's end",
  open_flags: 'Open flags',
  open_disputes: 'Open disputes',
});

/** @param {import('../lib/api.js').Json} trial The answer to a dry run. */
function warnings(trial) {
  const loose = LOOSE_ENDS.filter(([name]) => trial[name].count > 0);
  if (loose.length === 0) return [note('good', 'Every attempt is reported, and no flag or dispute is open.')];
  return loose.map(([name, label]) => {
    const { count: size, first } = trial[name];
    return note(
      'warn',
      h('strong', {}, `${label}: ${count(size)}`),
      ` (${first.join(', ')}${size > first.length ? ', …' : ''})`,
    );
  });
}

/** @param {string} period */
function closing(period) {
  const target = path`/v1/months/${period}/close`;
  /** @type {import('../lib/writes.js').Sight} */
  const sight = {
    target: 'reply',
    record: {},
    shown: LOOSE_ENDS.map(([name, label]) => ({ name: `${name}.count`, label })),
  };
  return action({
    label: `Close ${month(period)}`,
    kind: 'danger',
    explain: async () => [
      ...warnings((sight.record = await post(`${target}?dry_run=true`))),
      h(
        'p',
        {},
        'Its statements become final, and whatever is charged or refunded for it later is booked in the current month. This cannot be undone.',
      ),
    ],
    run: () => sendAsSeen('POST', target, undefined, { seen: [sight] }).then(() => `${month(period)} is closed.`),
  });
}

/** @type {import('../routes.js').View} */
export default async function months() {
  const all = await getAll('/v1/months');
  const next = all.find(({ state }) => state === 'ended');
  return page(
    'Months',
    {
      lead: 'Months are closed in order, each once it has ended. The figures of a closed month never change.',
      actions: administers() && next && closing(next.period),
    },
    card(
      '',
      pagedTable(
        'months',
        [
          { label: 'Month', cell: ({ period }) => month(period) },
          { label: 'State', cell: ({ state }) => badge(state) },
          { label: 'Closed', cell: ({ closed_at }) => time(closed_at) },
          {
            label: 'In the ledger',
            cell: ({ ledger_size: size }) => size && link(path`/ledger/${size - 1}`, `Entry ${size - 1}`),
          },
          { label: 'Documents', cell: ({ period }) => link(path`/statements?period=${period}`, 'Statements') },
        ],
        all.reverse(),
      ),
    ),
  );
}
