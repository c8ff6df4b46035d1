/** A job's output, which grows in place so that a reader keeps their position and selection. */

import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { update } from '../lib/follow.js';
import { fromBase64 } from '../lib/keys.js';
import { card, empty, note, verbatim } from '../lib/layout.js';
import { sentence } from '../lib/sentence.js';
import { makeScreen } from './job-screen.js';

/**
 * Replaces only what follows the first difference.
 * @param {Text} node
 * @param {string} text
 */
function rewrite(node, text) {
  const before = node.data;
  let same = 0;
  while (same < before.length && before[same] === text[same]) same++;
  node.replaceData(same, before.length - same, text.slice(same));
}

/** @param {string} id */
export function jobOutput(id) {
  const text = new Text();
  const screen = verbatim('');
  screen.append(text);
  screen.hidden = true;
  const remarks = h('div', { class: 'stack' });
  const decoder = new TextDecoder();
  const draw = makeScreen();
  let offset = 0;

  /** @param {string} more */
  function append(more) {
    const wasAtEnd = screen.scrollTop + screen.clientHeight >= screen.scrollHeight - 4;
    rewrite(text, draw(more));
    screen.hidden = text.length === 0;
    if (wasAtEnd) requestAnimationFrame(() => (screen.scrollTop = screen.scrollHeight));
  }

  async function fetchMore() {
    const output = await get(path`/v1/jobs/${id}/output`, { offset });
    const bytes = fromBase64(output.data);
    if (output.offset > offset && bytes.length > 0) append(`${offset > 0 ? '\n' : ''}[Some output was not kept.]\n`);
    if (bytes.length > 0) append(decoder.decode(bytes, { stream: true }));
    offset = output.offset + bytes.length;
    update(
      remarks,
      text.length === 0 && empty(output.expired ? 'Its output is no longer kept.' : 'It has printed nothing.'),
      output.notes.map((/** @type {Record<string, string>} */ each) => note('info', `${each.attempt}: ${each.text}`)),
    );
  }

  return {
    element: card('Output', screen, remarks),
    catchUp: () => fetchMore().catch((error) => update(remarks, empty(sentence(error)))),
  };
}
