/** The parts that pages are made of, with their loading, empty and error states. */

import { fill, h } from './dom.js';
import { BLANK, words } from './format.js';
import { sentence } from './sentence.js';

/** @typedef {import('./dom.js').Content} Content */

/**
 * @param {string} title
 * @param {{ lead?: Content, actions?: Content }} heading
 * @param {...Content} content
 */
export function page(title, { lead, actions }, ...content) {
  const heading = h('div', {}, h('h1', { tabindex: -1 }, title), lead ? h('p', { class: 'lead' }, lead) : null);
  return h(
    'div',
    { class: 'page' },
    h('div', { class: 'page-head' }, heading, h('div', { class: 'actions' }, actions)),
    ...content,
  );
}

/**
 * @param {string | { title: string, actions: Content }} heading May be empty.
 * @param {...Content} content
 */
export function card(heading, ...content) {
  const { title, actions = null } = typeof heading === 'string' ? { title: heading } : heading;
  const head = title
    ? h('div', { class: 'card-head' }, h('h2', {}, title), h('div', { class: 'actions' }, actions))
    : null;
  return h('section', { class: 'card' }, head, ...content);
}

/**
 * Side by side where there is room.
 * @param {...Content} content
 */
export function columns(...content) {
  return h('div', { class: 'columns' }, ...content);
}

/**
 * The few numbers that matter most.
 * @param {{ label: string, value: Content, hint?: Content }[]} figures
 */
export function stats(figures) {
  return h(
    'dl',
    { class: 'stats' },
    figures.map(({ label, value, hint }) =>
      h('div', {}, h('dt', {}, label), h('dd', {}, value), hint ? h('dd', { class: 'hint' }, hint) : null),
    ),
  );
}

/**
 * Labelled values. One that has no value is left out.
 * @param {[string, Content][]} pairs
 */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => (value || value === 0) && value !== BLANK);
  return h(
    'dl',
    { class: 'facts' },
    known.map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))),
  );
}

const TONES = {
  good: 'active approved completed empanelled verified up paid accepted upheld closed',
  busy: 'running assigned under_review open',
  warn: 'queued pending draining changes_requested awaiting_admin due timed_out suspended stop',
  bad: 'failed node_failed declined lost refused rejected down revoked lapsed',
};

/** @param {string} state */
export function badge(state) {
  const tone = Object.entries(TONES).find(([, states]) => states.split(' ').includes(state))?.[0];
  return h('span', { class: `badge ${tone ?? ''}` }, words(state));
}

/**
 * A whole in parts, such as used, held and left. The last part is drawn as what remains.
 * @param {{ label: string, size: number, text: Content }[]} parts
 */
export function meter(parts) {
  const tone = (/** @type {number} */ index) => (index === parts.length - 1 ? 'rest' : `part-${index}`);
  const bar = h(
    'div',
    { class: 'meter', 'aria-hidden': 'true' },
    parts.map(({ size }, index) => {
      const piece = h('span', { class: tone(index) });
      piece.style.flexGrow = String(Math.max(size, 0));
      return piece;
    }),
  );
  return h(
    'div',
    {},
    bar,
    h(
      'ul',
      { class: 'legend' },
      parts.map(({ label, text }, index) =>
        h('li', {}, h('span', { class: `swatch ${tone(index)}` }), `${label} `, h('strong', {}, text)),
      ),
    ),
  );
}

/**
 * @param {'info' | 'good' | 'warn' | 'bad'} tone
 * @param {...Content} content
 */
export function note(tone, ...content) {
  return h('div', { class: `note ${tone}`, role: tone === 'bad' ? 'alert' : null }, ...content);
}

/** @param {...Content} content What there would be here, and how to make some. */
export function empty(...content) {
  return h('p', { class: 'empty' }, ...content);
}

/** @param {string} text Output, a command or an entry, exactly as it is. */
export function verbatim(text) {
  return h('pre', { tabindex: 0 }, text);
}

/**
 * Fills `place` with what `make` gives. Meanwhile it is marked as loading, and after a failure it says
 * why and offers to try again. Of two loads into one place, only the later is shown.
 * @param {HTMLElement} place
 * @param {() => Promise<Content>} make
 */
export async function load(place, make) {
  const turn = (place.dataset.turn = String(Number(place.dataset.turn ?? 0) + 1));
  place.setAttribute('aria-busy', 'true');
  if (!place.hasChildNodes()) fill(place, h('p', { class: 'loading', role: 'status' }, 'Loading…'));
  const content = await make().catch((error) =>
    note(
      'bad',
      h('p', {}, sentence(error)),
      h('button', { type: 'button', onclick: () => load(place, make) }, 'Try again'),
    ),
  );
  if (place.dataset.turn !== turn) return;
  fill(place, content);
  place.removeAttribute('aria-busy');
}

/**
 * A part of a page that loads by itself, so that the rest need not wait for it.
 * @param {() => Promise<Content>} make
 */
export function later(make) {
  const place = h('div', { class: 'stack' });
  void load(place, make);
  return place;
}

/** @param {string} text What was just done. */
export function announce(text) {
  const message = h('p', {}, text);
  document.querySelector('.announcements > p')?.remove();
  document.querySelector('.announcements')?.append(message);
  setTimeout(() => message.remove(), 6000);
}

/**
 * For a failure whose form has gone. It stays, from page to page, until it is dismissed.
 * @param {...Content} content
 */
export function alarm(...content) {
  const message = note(
    'bad',
    h('p', {}, ...content),
    h('button', { type: 'button', onclick: () => message.remove() }, 'Dismiss'),
  );
  document.querySelector('.announcements')?.append(message);
}
