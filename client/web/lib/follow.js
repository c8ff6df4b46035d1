/** Keeping a page up to date without disturbing whoever is reading it. */

import { fill, h } from './dom.js';
import { note } from './layout.js';
import { sentence } from './sentence.js';

const PAUSE_MS = 3000;
const PAUSE_MAX_MS = 20000;
/** A step that was slow waits this many times as long, so that no open page can keep the pool busy. */
const REST_FACTOR = 20;
const FOCUSABLE = 'a, button, [tabindex]';

/** @param {Element | null} element */
const nameOf = (element) => element?.getAttribute('aria-label') ?? element?.textContent;

/**
 * Like `fill`, but it touches nothing if nothing has changed, and the focus stays on what had it.
 * @param {HTMLElement} place
 * @param {...import('./dom.js').Content} content
 */
export function update(place, ...content) {
  const fresh = [...h('div', {}, ...content).childNodes];
  place.hidden = fresh.length === 0;
  if (fresh.length === place.childNodes.length && fresh.every((node, at) => node.isEqualNode(place.childNodes[at])))
    return;
  const focused = place.contains(document.activeElement) && nameOf(document.activeElement);
  fill(place, fresh);
  const successor = focused && [...place.querySelectorAll(FOCUSABLE)].find((each) => nameOf(each) === focused);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/**
 * Calls `step` every few seconds while `view` is on show, until it gives false.
 * @param {HTMLElement} view
 * @param {() => Promise<boolean>} step
 * @param {number} [pauseMs]
 */
export function follow(view, step, pauseMs = PAUSE_MS) {
  setTimeout(async () => {
    const began = performance.now();
    if (view.isConnected && (document.hidden || (await step())))
      follow(view, step, Math.min(Math.max(PAUSE_MS, (performance.now() - began) * REST_FACTOR), PAUSE_MAX_MS));
  }, pauseMs);
}

/** @param {unknown} error Why a page could not be brought up to date. */
export function staleNote(error) {
  return note('warn', 'This may be out of date. ', sentence(error));
}

/**
 * Keeps what `load` has put in `place` up to date, or says that it may not be. It gives way to any later load.
 * @param {HTMLElement} place
 * @param {() => Promise<import('./dom.js').Content>} make
 */
export function keepFresh(place, make) {
  const trouble = h('div');
  follow(place, async () => {
    const { turn } = place.dataset;
    if (place.hasAttribute('aria-busy')) return true;
    try {
      const content = await make();
      if (turn === place.dataset.turn) update(place, content);
    } catch (error) {
      update(trouble, staleNote(error));
      if (!trouble.isConnected) place.prepend(trouble);
    }
    return true;
  });
  return place;
}
