/** A manager's colleagues: inviting them, suspending one who has left, and the sub-tenants that they can be in. */

import { link } from '../lib/address.js';
import { getAll, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { date, words } from '../lib/format.js';
import { badge, card, page } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { list } from '../lib/table.js';
import { inviteButton, newLinkButton } from '../parts/invite.js';
import { tenantColumn } from '../parts/links.js';
import { newTenant, suspensionNote, tenantList } from '../parts/tenants.js';
import { cancellingJobs, suspendingUser } from '../parts/users.js';

/** @param {import('../lib/api.js').Json} user */
function actions(user) {
  if (user.id === session.me?.id) return '';
  return h(
    'div',
    { class: 'actions' },
    user.state === 'active' ? newLinkButton(user.id) : cancellingJobs(user),
    suspendingUser(user),
  );
}

/** @type {import('../routes.js').View} */
export default async function team() {
  const own = session.me?.tenant;
  const tenants = await getAll('/v1/tenants');
  const hasSeveral = tenants.length > 1;
  /** @type {import('../lib/fields.js').Field} */
  const which = {
    name: 'tenant',
    label: 'Team',
    required: true,
    value: own,
    choices: tenants.map((tenant) => [tenant.id, tenant.name]),
  };
  return page(
    'Team',
    {
      lead: 'Members run jobs. Managers also apply, book and invite.',
      actions: inviteButton({
        label: 'Invite a colleague',
        roles: ['member', 'manager'],
        given: { tenant: own },
        fields: hasSeveral ? [which] : [],
      }),
    },
    suspensionNote(tenants.find((tenant) => tenant.id === own)),
    card(
      '',
      list({
        name: 'colleagues',
        path: '/v1/users',
        search: true,
        empty: 'Nobody is here yet.',
        columns: [
          {
            label: 'Name',
            cell: (user) => [link(path`/users/${user.id}`, user.name), user.id === session.me?.id && ' (you)'],
          },
          { label: 'User id', cell: (user) => user.id },
          { label: 'Role', cell: (user) => words(user.role) },
          ...(hasSeveral ? tenantColumn() : []),
          { label: 'State', cell: (user) => badge(user.state) },
          { label: 'Added', cell: (user) => date(user.created_at) },
          { label: 'Actions', cell: actions },
        ],
      }),
    ),
    card({ title: 'Sub-tenants', actions: newTenant(own) }, tenantList(own)),
  );
}
