/** Tables, and lists that page and search. On a phone each row becomes a small card. */

import { currentAddress, remember } from './address.js';
import { getPage } from './api.js';
import { fill, h } from './dom.js';
import { keepFresh } from './follow.js';
import { BLANK, words } from './format.js';
import { empty, load } from './layout.js';

/** @typedef {import('./api.js').Json} Json */
/** @typedef {import('./dom.js').Content} Content */
/** @typedef {{ label: string, cell: (row: Json) => Content, numeric?: boolean }} Column */

const PAGE_ROWS = 25;
const TYPING_PAUSE_MS = 250;

/**
 * @param {string} name For those who cannot see it.
 * @param {Column[]} columns
 * @param {Json[]} rows
 */
export function table(name, columns, rows) {
  const align = (/** @type {Column} */ column) => (column.numeric ? 'numeric' : null);
  return h(
    'div',
    { class: 'table', role: 'group', 'aria-label': name, tabindex: 0 },
    h(
      'table',
      {},
      h(
        'thead',
        {},
        h(
          'tr',
          {},
          columns.map((column) => h('th', { scope: 'col', class: align(column) }, column.label)),
        ),
      ),
      h(
        'tbody',
        {},
        rows.map((row) =>
          h(
            'tr',
            {},
            columns.map((column) =>
              h('td', { class: align(column), 'data-label': column.label }, h('div', {}, column.cell(row) ?? BLANK)),
            ),
          ),
        ),
      ),
    ),
  );
}

/** @param {string} text A search minds neither case, nor how digits are grouped. */
function searchable(text) {
  return text
    .toLowerCase()
    .replaceAll('\u00a0', ' ')
    .replaceAll('−', '-')
    .replace(/(?<=\d),(?=\d)/g, '');
}

/**
 * For rows that came all at once. When they are more than a page, it pages and searches them itself.
 * @param {string} name
 * @param {Column[]} columns
 * @param {Json[]} rows
 */
export function pagedTable(name, columns, rows) {
  if (rows.length <= PAGE_ROWS) return rows.length > 0 ? table(name, columns, rows) : empty(`No ${name}.`);
  const place = h('div', { class: 'stack', tabindex: -1 });

  /**
   * @param {Json[]} found
   * @param {number} start
   */
  function show(found, start) {
    /** @type {(label: string, to: number) => HTMLElement} */
    const turner = (label, to) =>
      h(
        'button',
        {
          type: 'button',
          disabled: to < 0 || to >= found.length,
          onclick() {
            show(found, to);
            place.focus();
          },
        },
        label,
      );
    fill(
      place,
      found.length > 0 ? table(name, columns, found.slice(start, start + PAGE_ROWS)) : empty(`No ${name} match.`),
      h('div', { class: 'actions pager' }, turner('Previous', start - PAGE_ROWS), turner('Next', start + PAGE_ROWS)),
    );
  }

  /** @type {string[] | undefined} What each row shows. */
  let texts;
  /** @param {string} piece */
  function holding(piece) {
    const shown = (texts ??= rows.map((row) =>
      searchable(columns.map(({ cell }) => h('div', {}, cell(row)).textContent).join('\n')),
    ));
    return rows.filter((_, index) => shown[index].includes(searchable(piece.trim())));
  }

  const box = h('input', { type: 'search', oninput: ({ target }) => show(holding(target.value), 0) });
  show(rows, 0);
  return h(
    'div',
    { class: 'stack' },
    h('div', { class: 'toolbar' }, h('label', { class: 'search' }, h('span', {}, `Search ${name}`), box)),
    place,
  );
}

/**
 * @typedef {object} List
 * @property {string} name What it lists: "jobs".
 * @property {string} path
 * @property {import('./api.js').Query} [query]
 * @property {Column[]} columns
 * @property {Content} empty What to say when there is nothing, before any search.
 * @property {boolean} [search] The route takes `search`.
 * @property {{ name: string, label: string, choices: string[], initial?: string }[]} [filters]
 * @property {string} [prefix] For its part of the address, where a page has several lists.
 * @property {number} [rows] On a page.
 * @property {(rows: Json[], isWhole: boolean) => Content} [below] Such as the sums of a page's rows.
 * @property {boolean} [isLive] Its rows change by themselves, so it is kept up to date.
 */

/**
 * Its search, filters and page are kept in the address.
 * @param {List} options
 */
export function list({
  name,
  path,
  query,
  columns,
  empty: nothing,
  search,
  filters = [],
  prefix = '',
  rows = PAGE_ROWS,
  isLive,
  below,
}) {
  const address = currentAddress().query;
  /** @type {Record<string, string | undefined>} */
  const chosen = Object.fromEntries(
    filters.map((filter) => [filter.name, address[prefix + filter.name] ?? filter.initial]),
  );
  if (search) chosen.search = address[`${prefix}search`];
  const cursors = address[`${prefix}after`] ? ['', address[`${prefix}after`]] : [''];
  const place = h('div', { class: 'stack', tabindex: -1 });

  /** @param {() => unknown} move */
  const turner = (move) => async () => {
    move();
    await show();
    place.focus();
  };

  async function fetchPage() {
    const page = await getPage(path, { ...query, ...chosen, limit: rows, after: cursors.at(-1) });
    const isNarrowed =
      chosen.search ||
      Object.keys(query ?? {}).some((parameter) => address[parameter]) ||
      filters.some((filter) => chosen[filter.name] !== filter.initial && chosen[filter.name]);
    const pager =
      (cursors.length > 1 || page.next) &&
      h(
        'div',
        { class: 'actions pager' },
        h(
          'button',
          { type: 'button', disabled: cursors.length === 1, onclick: turner(() => cursors.pop()) },
          'Previous',
        ),
        h('button', { type: 'button', disabled: !page.next, onclick: turner(() => cursors.push(page.next)) }, 'Next'),
      );
    return [
      page.items.length
        ? table(name, columns, page.items)
        : empty(page.next ? 'None here. Next looks further.' : isNarrowed ? `No ${name} match.` : nothing),
      page.items.length > 0 && below?.(page.items, cursors.length === 1 && !page.next),
      pager,
    ];
  }

  function show() {
    remember({ [`${prefix}after`]: cursors.at(-1) });
    return load(place, fetchPage);
  }

  /**
   * @param {string} parameter
   * @param {string} value
   */
  function choose(parameter, value) {
    if (!place.isConnected) return;
    chosen[parameter] = value;
    cursors.length = 1;
    remember({ [prefix + parameter]: value });
    void show();
  }

  let typing = 0;
  const box =
    search &&
    h(
      'label',
      { class: 'search' },
      h('span', {}, `Search ${name}`),
      h('input', {
        type: 'search',
        value: chosen.search,
        oninput: ({ target }) => {
          clearTimeout(typing);
          typing = setTimeout(() => choose('search', target.value.trim()), TYPING_PAUSE_MS);
        },
      }),
    );
  const selects = filters.map((filter) =>
    h(
      'label',
      {},
      h('span', {}, filter.label),
      h(
        'select',
        { onchange: ({ target }) => choose(filter.name, target.value) },
        [...(filter.initial ? [] : ['']), ...filter.choices].map((value) =>
          h('option', { value, selected: value === chosen[filter.name] }, value ? words(value) : 'All'),
        ),
      ),
    ),
  );

  void load(place, fetchPage);
  if (isLive) keepFresh(place, fetchPage);
  return h(
    'div',
    { class: 'stack' },
    (box || selects.length > 0) && h('div', { class: 'toolbar' }, box, selects),
    place,
  );
}
