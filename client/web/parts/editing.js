/** Changing a record. Only what was changed is sent, so that the ledger says no more than was meant, and
 * nobody's change is undone unseen. */

import { action } from '../lib/form.js';
import { words } from '../lib/format.js';
import { session } from '../lib/session.js';
import { sendAsSeen } from '../lib/writes.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */
/** @typedef {import('../lib/writes.js').Shown} Shown */

/** An auditor has the administrator's pages, and none of their buttons. */
export function administers() {
  return session.role === 'admin';
}

/** @param {Json} record A job or a charge in the user's reach. */
export function answersFor({ user }) {
  return session.role === 'manager' || (session.role === 'member' && user === session.me?.id);
}

/** @param {string} text Items with commas or spaces between them. */
export function listed(text) {
  return text.split(/[,\s]+/).filter(Boolean);
}

/**
 * A blank would leave the value as it is, which is not what blanking it means.
 * @param {Field} field
 */
function keepingItsValue(field) {
  const hasValue = (field.value ?? '') !== '' && field.type !== 'checkbox';
  return hasValue && !field.clearable ? { ...field, required: true } : field;
}

/**
 * @param {object} options
 * @param {string} options.name Of the record.
 * @param {string} options.path
 * @param {Json} options.record As that path gave it.
 * @param {Field[] | (() => Promise<Field[]>)} options.fields Each with its present value.
 * @param {string} [options.explain]
 * @param {(changes: Json) => Json} [options.shape] Makes the request's body.
 * @param {Record<string, Shown>} [options.shown] For a field whose value the record has under another name.
 * @param {boolean} [options.mayWarn] As for `sendAsSeen`.
 */
export function editing({ name, path, record, fields, explain, shape = (changes) => changes, shown: others, mayWarn }) {
  const sight = { target: path, record, shown: /** @type {Shown[]} */ ([]) };
  /** @type {Field[]} */
  let shown = [];
  return action({
    label: 'Change',
    title: `Change ${name}`,
    explain,
    fields: async () => (shown = (typeof fields === 'function' ? await fields() : fields).map(keepingItsValue)),
    async run(values) {
      const changed = shown.filter(
        (field) => field.name in values && (values[field.name] ?? '') !== (field.value ?? ''),
      );
      if (changed.length === 0) return 'Nothing was changed.';
      sight.shown = changed.map((field) => others?.[field.name] ?? field);
      const body = shape(Object.fromEntries(changed.map((field) => [field.name, values[field.name]])));
      await sendAsSeen('PATCH', path, body, { seen: [sight], mayWarn, fields: shown });
      return `${name} is changed.`;
    },
  });
}

/**
 * Suspends a record, or restores one that is suspended.
 * @param {Json} record
 * @param {string} path
 * @param {string} effect Of suspending it.
 * @param {string} [standing] Its state when it is not suspended.
 */
export function suspending(record, path, effect, standing = 'active') {
  const { name, state } = record;
  const seen = [{ target: path, record, shown: [{ name: 'state', label: 'State', show: words }] }];
  if (state === 'suspended') {
    return action({
      label: 'Restore',
      title: `Restore ${name}`,
      explain: 'The suspension ends now.',
      run: () => sendAsSeen('PATCH', path, { state: standing }, { seen }).then(() => `${name} is restored.`),
    });
  }
  return (
    state === standing &&
    action({
      label: 'Suspend',
      title: `Suspend ${name}`,
      kind: 'danger',
      explain: `${effect} You can lift the suspension later.`,
      run: () => sendAsSeen('PATCH', path, { state: 'suspended' }, { seen }).then(() => `${name} is suspended.`),
    })
  );
}

/**
 * The id of something new.
 * @param {string} label
 * @returns {Field}
 */
export function idField(label) {
  return { name: 'id', label, required: true, hint: 'Lower-case letters, digits and hyphens. It never changes.' };
}

/** @type {Field} */
export const REASON = {
  name: 'reason',
  label: 'Reason',
  type: 'lines',
  required: true,
  hint: 'It stays in the ledger.',
};
