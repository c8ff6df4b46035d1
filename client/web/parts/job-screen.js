/** Output as a terminal would leave it: of a line that is drawn again and again, only its last state. */

const MOST_CHARACTERS = 500000;
const ESCAPE = String.fromCharCode(27);
const PIECE = new RegExp(`${ESCAPE}\\[([0-9;?]*)([A-Za-z])|[\r\n]|[^\r\n${ESCAPE}]+`, 'g');
const UNFINISHED_CODE = new RegExp(`${ESCAPE}(\\[[0-9;?]{0,20})?$`);

/** Gives a function that takes more output, and gives all that is then on the screen. */
export function makeScreen() {
  let lines = [''];
  let row = 0;
  let isAtStart = true;
  let held = '';

  /** @param {RegExpMatchArray} match */
  function take([piece, count, code]) {
    if (piece === '\n') lines[++row] ??= '';
    // Several progress bars at once are drawn by moving up.
    else if (code === 'A') row = Math.max(row - (Number(count) || 1), 0);
    else if (code) return;
    else if (piece !== '\r') lines[row] = isAtStart ? piece : lines[row] + piece;
    isAtStart = piece === '\r' || piece === '\n' || code === 'A';
  }

  return (/** @type {string} */ more) => {
    const text = held + more;
    held = UNFINISHED_CODE.exec(text)?.[0] ?? '';
    for (const match of text.slice(0, text.length - held.length).matchAll(PIECE)) take(match);
    const whole = lines.join('\n');
    if (whole.length <= MOST_CHARACTERS) return whole;
    const kept = whole.slice(-MOST_CHARACTERS).split('\n');
    row = Math.max(row - (lines.length - kept.length), 0);
    lines = kept;
    return lines.join('\n');
  };
}
