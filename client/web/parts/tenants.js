/** Listing tenants, adding one, and the settings that each has. */

import { go } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { action } from '../lib/form.js';
import { count, words } from '../lib/format.js';
import { badge, note } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { administers, editing, idField } from './editing.js';
import { tenantLink } from './links.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** What a manager may set, of the tenants below its own. */
const MANAGERS_FIELDS = ['name', 'shares', 'max_gpus'];

/**
 * @param {Json} tenant For a new one, only its `parent` if it has one.
 * @returns {Promise<import('../lib/fields.js').Field[]>}
 */
async function tenantFields(tenant) {
  /** @type {Json[]} */
  const categories = (await get('/v1/policy')).categories;
  /** @type {import('../lib/fields.js').Field[]} */
  const fields = [
    { name: 'name', label: 'Name', required: true, value: tenant.name },
    {
      name: 'category',
      label: 'Category',
      required: Boolean(tenant.id || !tenant.parent),
      value: tenant.category,
      choices: categories.map(({ id }) => [id, words(id)]),
    },
    {
      name: 'shares',
      label: 'Shares',
      type: 'integer',
      clearable: true,
      value: tenant.shares,
      hint: "Its weight in the queue. Blank takes its category's.",
    },
    {
      name: 'max_gpus',
      label: 'Most GPUs at once',
      type: 'integer',
      clearable: true,
      value: tenant.max_gpus,
      hint: 'With the tenants below it. Blank is no limit.',
    },
    {
      name: 'region',
      label: 'Only the region',
      clearable: true,
      value: tenant.region,
      hint: 'Blank lets its jobs run anywhere.',
    },
  ];
  return fields.filter(({ name }) => administers() || MANAGERS_FIELDS.includes(name));
}

/** @param {Json} tenant */
export function editingTenant(tenant) {
  const target = path`/v1/tenants/${tenant.id}`;
  return editing({
    name: tenant.name,
    path: target,
    record: tenant,
    fields: () => tenantFields(tenant),
    mayWarn: true,
  });
}

/** @param {Json} tenant */
export function tenantState({ effective_state: state, suspended_with: above }) {
  return [badge(state), above && ' with ', tenantLink(above)];
}

/** @param {Json | undefined} tenant The reader's own. */
export function suspensionNote(tenant) {
  const cause = tenant?.suspended_with ? ` with ${tenant.suspended_with}, above it` : '';
  return (
    tenant?.effective_state === 'suspended' &&
    note('warn', `${tenant.name} is suspended${cause}, so no job can be submitted or start. Ask an administrator.`)
  );
}

/** @param {string} [parent] */
export function newTenant(parent) {
  /** @type {import('../lib/fields.js').Field[]} */
  let fields = [];
  return (
    (administers() || session.role === 'manager') &&
    action({
      label: parent ? 'Add a sub-tenant' : 'Add a tenant',
      kind: parent ? undefined : 'primary',
      fields: async () => (fields = [idField('Tenant id'), ...(await tenantFields({ parent }))]),
      async run(values) {
        const { id, name } = await sendAsSeen('POST', '/v1/tenants', { parent, ...values }, { mayWarn: true, fields });
        if (administers()) go(path`/tenants/${id}`);
        return `${name} is added.`;
      },
    })
  );
}

/** @param {string} [parent] Only those directly below it. */
export function tenantList(parent) {
  return list({
    name: 'tenants',
    path: '/v1/tenants',
    query: { parent },
    search: !parent,
    prefix: parent && 'tenants-',
    empty: parent
      ? 'No tenant is below it.'
      : 'There are no tenants yet. They register, or an administrator adds them.',
    columns: [
      { label: 'Tenant', cell: (tenant) => tenantLink(tenant.id, tenant.name) },
      { label: 'Id', cell: (tenant) => tenant.id },
      { label: 'Category', cell: (tenant) => words(tenant.category) },
      ...(parent ? [] : [{ label: 'Part of', cell: (/** @type {Json} */ tenant) => tenantLink(tenant.parent) }]),
      { label: 'State', cell: tenantState },
      { label: 'Shares', numeric: true, cell: (tenant) => count(tenant.shares) },
      {
        label: 'Most GPUs',
        numeric: true,
        cell: (tenant) =>
          tenant.max_gpus === null ? (tenant.parent ? `As for ${tenant.parent}` : 'No limit') : count(tenant.max_gpus),
      },
      ...(session.role === 'manager' ? [{ label: 'Action', cell: editingTenant }] : []),
    ],
  });
}
