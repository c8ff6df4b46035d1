/** Imports a spreadsheet after a preview. The pool reads the file, by the same rules as for `gpupool`. */

import { post, Problem, withQuery } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { action, form } from '../lib/form.js';
import { count, money, percent, time, words } from '../lib/format.js';
import { toBase64 } from '../lib/keys.js';
import { badge, card, facts, note, page, stats } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { pagedTable } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {{ kind: string, name: string, rows: Json[], lines: number[], passed_over: string }} Sheet */

const FILE_MAX_MIB = 4;

/** The columns that a new row needs. */
const KINDS = {
  rates: 'instance_type, model, gpus, on_demand',
  inventory: 'provider, cluster, region, name, model, gpus',
  tenants: 'id, name, category',
  quotas: 'id, tenant, gpu_hours, ends_at',
};

const ENCODINGS = ['windows-1252', 'windows-1250', 'iso-8859-1', 'macintosh', 'utf-16le'];

/**
 * @param {Json} chosen The form's values.
 * @returns {Promise<Sheet>}
 */
async function readSheet({ kind, file, encoding, effective_from }) {
  if (effective_from && kind !== 'rates')
    throw new Problem({ detail: 'Only rates take this date. Clear it.', field: 'effective_from' });
  if (file.size > FILE_MAX_MIB * 2 ** 20) throw new Error(`${file.name} is over ${FILE_MAX_MIB} MiB. Split it.`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`);
  });
  const body = { kind, name: file.name, encoding, data: toBase64(bytes) };
  const { rows, lines, passed_over } = await post('/v1/sheets', body).catch((error) => {
    throw new Error(error.message.replace('--encoding', '“Encoding”'), { cause: error });
  });
  for (const row of rows) row.effective_from ??= effective_from;
  return { kind, name: file.name, rows, lines, passed_over };
}

/**
 * A refusal tells of the file's lines, where the pool's tells of rows[7].
 * @param {Sheet} sheet
 * @param {import('../lib/writes.js').Sight} [seen] The preview. Without one, this is a dry run.
 */
async function sendRows({ kind, name, rows, lines }, seen) {
  const target = `/v1/imports/${kind}`;
  try {
    return await (seen
      ? sendAsSeen('POST', target, { rows }, { seen: [seen] })
      : post(withQuery(target, { dry_run: true }), { rows }));
  } catch (error) {
    const place = error instanceof Problem && /^rows\[(\d+)\]\.?(.*)/.exec(error.field);
    if (!place) throw error;
    const [, index, column] = place;
    const cause = error.message
      .replace(/^In `?rows\[\d+\]`?: /, '')
      .replaceAll(`rows[${index}].`, '')
      .replace(/rows\[(\d+)\]/g, (_, other) => `line ${lines[other]}`);
    const label = column && !cause.startsWith(`\`${column}\``) ? `${column}: ` : '';
    throw new Error(`${name}, line ${lines[Number(index)]}: ${label}${cause}`, { cause: error });
  }
}

/**
 * @param {string} column
 * @param {any} value
 */
function written(column, value) {
  if (value === null || value.length === 0) return 'none';
  if (/^(on_demand|reserved_.*|subsidy_cap)$/.test(column)) return money(value);
  if (/_(at|from)$/.test(column)) return time(value);
  if (column.endsWith('_percent')) return percent(value);
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return typeof value === 'number' ? count(value) : [value].flat().join(', ');
}

/** @param {Json} row */
function changesOf({ status, changes, warnings = [] }) {
  const lines = changes
    .filter((/** @type {Json} */ { field }) => field !== 'effective_from')
    .map((/** @type {Json} */ { field, from, to }) =>
      h(
        'div',
        {},
        `${field} `,
        status === 'changed' && `${written(field, from)} → `,
        h('strong', {}, written(field, to)),
      ),
    );
  const doubts = warnings.map((/** @type {string} */ text) => note('warn', sentence(text)));
  return lines.length + doubts.length > 0 ? [...lines, ...doubts] : null;
}

/**
 * The rows of a dry run, each with its line and date from the file.
 * @param {Sheet} sheet
 * @param {Json} tried
 * @returns {Json[]}
 */
function placedRows(sheet, tried) {
  return tried.rows.map((/** @type {Json} */ row, /** @type {number} */ index) => ({
    ...row,
    line: sheet.lines[index],
    from: sheet.rows[index].effective_from,
  }));
}

/**
 * What most needs reading comes first, so that it is not lost among thousands of rows.
 * @param {Json} row
 */
function weight({ status, warnings }) {
  return warnings ? 3 : ['unchanged', 'added', 'changed'].indexOf(status);
}

/**
 * @param {Sheet} sheet
 * @param {Json} was
 * @param {Json} now
 */
function differences(sheet, was, now) {
  const rows = placedRows(sheet, now)
    .map((row, index) => ({ id: row.id, line: row.line, was: was.rows[index], now: now.rows[index] }))
    .filter((row) => JSON.stringify(row.was) !== JSON.stringify(row.now));
  return pagedTable(
    'changes',
    [
      { label: 'Id', cell: (row) => `${row.id} (line ${row.line})` },
      { label: 'You saw', cell: (row) => changesOf(row.was) ?? 'No change' },
      { label: 'It would now make', cell: (row) => changesOf(row.now) ?? 'No change' },
    ],
    rows,
  );
}

/**
 * @param {Sheet} sheet
 * @param {Json} tried What its dry run gave.
 */
function preview(sheet, tried) {
  /** @type {import('../lib/writes.js').Sight} */
  const seen = {
    target: 'reply',
    record: tried,
    shown: [{ name: 'digest', label: 'Rows' }],
    compare: (was, now) => differences(sheet, was, now),
  };
  const doubtful = () => placedRows(sheet, seen.record).filter((row) => row.warnings);
  const confirm = action({
    label: 'Import these rows',
    title: `Import ${sheet.name}`,
    kind: 'primary',
    explain: async () => [
      h(
        'p',
        {},
        `This adds ${count(seen.record.added)} and changes ${count(seen.record.changed)}, all or none. It cannot be undone.`,
      ),
      doubtful().length > 0 && h('p', {}, h('strong', {}, 'Are these what you mean?')),
      doubtful().length > 0 &&
        pagedTable(
          'warnings',
          [
            { label: 'Id', cell: (row) => `${row.id} (line ${row.line})` },
            { label: 'Warning', cell: (row) => changesOf({ changes: [], warnings: row.warnings }) },
          ],
          doubtful(),
        ),
    ],
    async run() {
      const done = await sendRows(sheet, seen);
      return `Imported ${sheet.name}: ${count(done.added)} added, ${count(done.changed)} changed.`;
    },
  });
  /** @type {import('../lib/table.js').Column[]} */
  const dated = sheet.kind === 'rates' ? [{ label: 'From', cell: (row) => (row.from ? time(row.from) : 'Now') }] : [];
  const isNew = tried.added + tried.changed > 0;
  return [
    stats([
      { label: 'To add', value: count(tried.added) },
      { label: 'To change', value: count(tried.changed) },
      { label: 'Unchanged', value: count(tried.unchanged) },
      { label: 'With warnings', value: count(doubtful().length) },
    ]),
    card(
      { title: `Preview of ${sheet.name}`, actions: isNew && confirm },
      !isNew && note('good', 'The pool already has all of this, so there is nothing to import.'),
      sheet.passed_over && note('warn', `These columns are not read: ${sheet.passed_over}.`),
      sheet.kind === 'quotas' &&
        note('info', 'A quota ends as its end date begins. To include a day, write the next one, or add 24:00.'),
      pagedTable(
        'rows',
        [
          { label: 'Id', cell: (row) => row.id },
          { label: 'Line', cell: (row) => String(row.line) },
          { label: 'Result', cell: (row) => badge(row.status) },
          ...dated,
          { label: 'Values', cell: changesOf },
        ],
        placedRows(sheet, tried).sort((a, b) => weight(b) - weight(a)),
      ),
    ),
  ];
}

/** @type {import('../routes.js').View} */
export default async function importFile() {
  const shown = h('div', { class: 'stack', 'aria-live': 'polite' });
  const chooser = form({
    fields: [
      {
        name: 'kind',
        label: 'What it holds',
        required: true,
        choices: Object.keys(KINDS).map((kind) => [kind, words(kind)]),
      },
      { name: 'file', label: 'CSV file', type: 'file', required: true, hint: 'As your spreadsheet saves it.' },
      { name: 'encoding', label: 'Encoding', suggestions: ENCODINGS, hint: 'Only if the file is not UTF-8.' },
      {
        name: 'effective_from',
        label: 'Rates take effect',
        type: 'start',
        hint: 'For rates without a date. By default, now.',
      },
    ],
    submit: 'Preview',
    edited: () => fill(shown),
    async run(chosen) {
      fill(shown);
      try {
        const sheet = await readSheet(chosen);
        fill(shown, preview(sheet, await sendRows(sheet)));
      } catch (error) {
        if (error instanceof Problem && error.field === 'effective_from') throw error;
        throw new Problem({ detail: error instanceof Error ? error.message : String(error), field: 'file' });
      }
    },
  });
  return page(
    'Import',
    {
      lead: 'Add and change rates, nodes, tenants or quotas from a spreadsheet. You see every change before it is made.',
    },
    card('', chooser),
    shown,
    card(
      'The columns that a new row needs',
      facts(Object.entries(KINDS).map(([kind, columns]) => [words(kind), columns])),
    ),
  );
}
