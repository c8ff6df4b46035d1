/** What was typed into a page and not yet sent. It outlasts Back and a reload, but not the tab. */

import { refresh } from './address.js';
import { h } from './dom.js';
import { note } from './layout.js';
import { session } from './session.js';

/** @typedef {Record<string, string | boolean>} Typed By the controls' names. */

/** @param {Element} form */
function controlsOf(form) {
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll('[name]'));
  return [...controls].filter(({ type }) => type !== 'password' && type !== 'file');
}

/**
 * @param {Element} form
 * @returns {Typed}
 */
export function typedIn(form) {
  return Object.fromEntries(
    controlsOf(form).map((each) => [each.name, each.type === 'checkbox' ? each.checked : each.value]),
  );
}

/**
 * @param {Element} form
 * @param {Typed} typed
 */
export function typeInto(form, typed) {
  for (const control of controlsOf(form)) {
    const value = typed[control.name];
    if (typeof value === 'boolean') control.checked = value;
    else if (value !== undefined) control.value = value;
  }
}

/** The draft of this user at this address. */
export function draftHere() {
  const key = `draft ${session.me?.id ?? ''} ${location.hash}`;
  /** @type {Record<string, any>} */
  const parts = JSON.parse(sessionStorage.getItem(key) ?? '{}');
  const forget = () => sessionStorage.removeItem(key);
  const afresh = h('button', { type: 'button', onclick: () => [forget(), refresh()] }, 'Start afresh');
  return {
    parts,
    forget,
    /** To show on the page. */
    notice:
      Object.keys(parts).length > 0 && note('info', h('p', {}, 'This is what you had typed, and not sent.'), afresh),
    /**
     * @param {string} part
     * @param {unknown} value
     */
    keep(part, value) {
      parts[part] = value;
      sessionStorage.setItem(key, JSON.stringify(parts));
    },
    /**
     * Puts back what was typed into the page's form, and keeps what will be.
     * @template {Element} T
     * @param {T} form
     */
    follow(form) {
      typeInto(form, parts.typed ?? {});
      for (const type of ['input', 'change']) form.addEventListener(type, () => this.keep('typed', typedIn(form)));
      return form;
    },
  };
}
