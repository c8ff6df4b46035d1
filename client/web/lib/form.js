/** Forms and actions. An error stands beside its field, a double click submits once, and what cannot be
 * undone asks first. */

import { refresh } from './address.js';
import { Problem } from './api.js';
import { fill, h, newId } from './dom.js';
import { makeField } from './fields.js';
import { alarm, announce, note } from './layout.js';
import { fieldMeant, sentence } from './sentence.js';
import { Question } from './writes.js';

/** @typedef {import('./api.js').Json} Json */
/** @typedef {import('./dom.js').Content} Content */

/**
 * @typedef {object} Form
 * @property {import('./fields.js').Field[]} [fields]
 * @property {string} submit The button's label.
 * @property {(values: Json) => Promise<unknown>} run A Problem that it throws is shown by its field, as is each of
 * an AggregateError's. After a Question that the user agrees to, it is run again.
 * @property {boolean} [danger]
 * @property {Content} [beside] More buttons.
 * @property {() => void} [edited] Called whenever a field changes.
 */

/**
 * It takes a button of its own to agree, so that a second Enter cannot.
 * @param {HTMLElement} place
 * @param {Question} question
 * @param {() => void} runAgain
 */
function ask(place, question, runAgain) {
  function goAhead() {
    question.agree();
    runAgain();
  }
  const asked = note(
    'warn',
    h('strong', {}, question.message),
    question.content,
    h('button', { type: 'button', onclick: goAhead }, 'Go ahead'),
  );
  asked.tabIndex = -1;
  place.append(asked);
  asked.focus();
}

/** @param {Form} options */
export function form({ fields = [], submit, run, danger, beside, edited }) {
  const inputs = fields.map(makeField);
  const general = h('div');
  const submitter = h('button', { class: danger ? 'danger' : 'primary' }, submit);

  /**
   * @param {import('./fields.js').Input | undefined} input
   * @param {unknown} error
   */
  function complain(input, error) {
    if (!element.isConnected) alarm(`“${submit}” was not done. `, sentence(error, fields));
    else if (error instanceof Question) ask(general, error, () => element.requestSubmit());
    else if (input) fill(input.error, sentence(error, fields));
    else general.append(note('bad', sentence(error, fields)));
    input?.control.setAttribute('aria-invalid', 'true');
  }

  /** @param {unknown} error */
  const inputOf = (error) => (error instanceof Problem ? fieldMeant(error.field, inputs) : undefined);

  /** Null if any field is wrong. */
  function readAll() {
    /** @type {Json} */
    const values = {};
    let isSound = true;
    fill(general);
    for (const input of inputs) {
      fill(input.error);
      input.control.removeAttribute('aria-invalid');
      try {
        const value = input.read();
        if (value !== undefined) values[input.name] = value;
      } catch (error) {
        complain(input, error);
        isSound = false;
      }
    }
    return isSound ? values : null;
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.hasAttribute('aria-busy')) return;
    const values = readAll();
    element.setAttribute('aria-busy', 'true');
    try {
      if (values) await run(values);
    } catch (error) {
      for (const each of error instanceof AggregateError ? error.errors : [error]) complain(inputOf(each), each);
    }
    element.removeAttribute('aria-busy');
    inputs.find((input) => input.control.hasAttribute('aria-invalid'))?.control.focus();
  }

  // A pool can answer between the two halves of a double click, so the second is ignored outright.
  submitter.addEventListener('click', (event) => event.detail > 1 && event.preventDefault());
  const element = h(
    'form',
    { novalidate: true, onsubmit, oninput: edited },
    inputs.length > 0 &&
      h(
        'div',
        { class: 'fields' },
        inputs.map((input) => input.element),
      ),
    general,
    h('div', { class: 'actions' }, submitter, beside),
  );
  return element;
}

/**
 * @param {string} title
 * @param {(close: () => void) => Content} make
 */
export function dialog(title, make) {
  const heading = h('h2', { id: newId() }, title);
  /** @type {HTMLDialogElement} */
  const element = h('dialog', { 'aria-labelledby': heading.id, onclose: () => element.remove() });
  fill(
    element,
    h(
      'div',
      { class: 'stack' },
      heading,
      make(() => element.close()),
    ),
  );
  document.body.append(element);
  element.showModal();
}

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {string} [title] Of its dialog; by default the label.
 * @property {Content | (() => Promise<Content>)} [explain] What will happen. Say so if it cannot be undone.
 * @property {import('./fields.js').Field[] | (() => Promise<import('./fields.js').Field[]>)} [fields]
 * @property {'primary' | 'danger'} [kind]
 * @property {(values: Json) => Promise<string | void>} run Gives what to announce. The view is then drawn again.
 */

/**
 * A button that asks, in a dialog, and then does.
 * @param {Action} options
 */
export function action({ label, title = label, explain, fields, kind, run }) {
  async function open() {
    const [text, asked] = await Promise.all([
      typeof explain === 'function' ? explain() : explain,
      typeof fields === 'function' ? fields() : fields,
    ]);
    dialog(title, (close) => {
      const cancel = h(
        'button',
        { type: 'button', onclick: close, autofocus: kind === 'danger' && !asked?.length },
        'Go back',
      );
      return [
        text ? h('div', { class: 'stack' }, text) : null,
        form({
          fields: asked,
          submit: label,
          danger: kind === 'danger',
          beside: cancel,
          async run(values) {
            const done = await run(values);
            close();
            if (done) announce(done);
            refresh();
          },
        }),
      ];
    });
  }
  return button(label, open, kind);
}

/**
 * A button that does one thing at a time, and shows a failure.
 * @param {string} label
 * @param {() => Promise<unknown>} run
 * @param {'primary' | 'danger'} [kind]
 */
export function button(label, run, kind) {
  /** @param {unknown} error */
  function complain(error) {
    if (!element.isConnected) return alarm(`“${label}” was not done. `, sentence(error));
    dialog(label, (close) => {
      const place = h('div');
      if (error instanceof Question) ask(place, error, () => [close(), element.click()]);
      else fill(place, note('bad', sentence(error)));
      return [place, h('div', { class: 'actions' }, h('button', { type: 'button', onclick: close }, 'Close'))];
    });
  }

  /** @param {MouseEvent} event */
  async function onclick(event) {
    if (event.detail > 1 || element.hasAttribute('aria-busy')) return;
    element.setAttribute('aria-busy', 'true');
    await run().catch(complain);
    element.removeAttribute('aria-busy');
  }
  const element = h('button', { type: 'button', class: kind === 'danger' ? 'wary' : kind, onclick }, label);
  return element;
}
