/** Links to a tenant's things, which are plain text for a role that cannot open them. */

import { link } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { session } from '../lib/session.js';

/** Whether the user looks at the whole pool, and not from within a tenant. */
export function oversees() {
  return session.role === 'admin' || session.role === 'auditor';
}

/** @param {string | null} id */
export function jobLink(id) {
  return id && (session.role === 'provider' ? id : link(path`/jobs/${id}`, id));
}

/** @param {string | null} id */
export function quotaLink(id) {
  return id && (session.role === 'provider' || session.role === 'reviewer' ? id : link(path`/quotas/${id}`, id));
}

/** @param {string | null} id */
export function reservationLink(id) {
  return id && link(path`/reservations/${id}`, id);
}

/** @param {string | null} id */
export function disputeLink(id) {
  return id && link(path`/disputes/${id}`, id);
}

/**
 * @param {string | null} id
 * @param {string | null} [name]
 */
export function tenantLink(id, name = id) {
  return id && (oversees() ? link(path`/tenants/${id}`, name) : name);
}

/** @param {string} id */
export async function namedTenantLink(id) {
  return tenantLink(id, (await get(path`/v1/tenants/${id}`)).name);
}

/**
 * A list's column of tenants. A member sees only its own, so has none.
 * @returns {import('../lib/table.js').Column[]}
 */
export function tenantColumn() {
  return session.role === 'member' ? [] : [{ label: 'Tenant', cell: (row) => tenantLink(row.tenant) }];
}
