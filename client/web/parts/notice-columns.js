/** Notices in a table, each with a link to what it is about. */

import { link } from '../lib/address.js';
import { path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { time } from '../lib/format.js';
import { session } from '../lib/session.js';
import { oversees, tenantLink } from './links.js';
import { providerLink } from './users.js';

/** @type {Record<string, string | undefined>} By the first word of a notice's kind. */
const PAGES = {
  application: 'applications',
  dispute: 'disputes',
  flag: 'jobs',
  job: 'jobs',
  quota: 'quotas',
  registration: 'registrations',
  eligibility: 'registrations',
  reservation: 'reservations',
};

/** @param {import('../lib/api.js').Json} notice */
function subject({ kind, subject: id }) {
  if (kind === 'flag_raised') return link(path`/flags?state=all&search=${id}`, id);
  if (kind === 'month_closed') return link(path`/statements?period=${id}`, id);
  const section = PAGES[kind.split('_')[0]];
  const isBarred = section === 'registrations' && session.role === 'member';
  return section && !isBarred ? link(path`/${section}/${id}`, id) : id;
}

/** @param {import('../lib/api.js').Json} notice */
function addressee({ tenant, provider }) {
  return tenantLink(tenant) ?? providerLink(provider) ?? 'Administrators';
}

/** @returns {import('../lib/table.js').Column[]} */
export function noticeColumns() {
  return [
    { label: 'When', cell: (notice) => time(notice.at) },
    { label: 'Notice', cell: (notice) => h('p', {}, notice.text) },
    ...(oversees() ? [{ label: 'To', cell: addressee }] : []),
    { label: 'About', cell: subject },
  ];
}
