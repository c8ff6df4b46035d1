/** A form whose fields depend on a choice made in it. Choosing again loses nothing that was typed. */

import { fill, h } from '../lib/dom.js';
import { typeInto, typedIn } from '../lib/draft.js';
import { form } from '../lib/form.js';

/**
 * @param {string[]} choosers The names of the fields that decide the others.
 * @param {(typed: import('../lib/draft.js').Typed) => import('../lib/form.js').Form} describe
 * @param {import('../lib/draft.js').Typed} [start] From a draft.
 */
export function branchingForm(choosers, describe, start) {
  const typed = { ...start };
  const place = h('div', { onchange }, form(describe(typed)));

  /** @param {{ target: HTMLInputElement }} event */
  function onchange({ target }) {
    if (!choosers.includes(target.name)) return;
    Object.assign(typed, typedIn(place));
    fill(place, form(describe(typed)));
    typeInto(place, Object.fromEntries(Object.entries(typed).filter(([name]) => !choosers.includes(name))));
    /** @type {HTMLElement | null} */ (place.querySelector(`[name="${CSS.escape(target.name)}"]`))?.focus();
  }

  return place;
}
