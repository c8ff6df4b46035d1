/** One provider: its term, its record, its clusters, its bids and its people. */

import { link, linkButton } from '../lib/address.js';
import { get, path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { action } from '../lib/form.js';
import { count, date, time, words } from '../lib/format.js';
import { badge, card, facts, page } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { bidsCard } from '../parts/bids.js';
import { administers, editing, suspending } from '../parts/editing.js';
import { inviteButton } from '../parts/invite.js';
import { userList } from '../parts/users.js';

/** @typedef {import('../lib/api.js').Json} Json */

/** @param {Json} provider */
function term(provider) {
  return facts([
    ['Standing', badge(provider.state)],
    ['Term began', date(provider.starts_at)],
    [
      provider.state === 'ended' ? 'Term ended' : 'Term ends',
      provider.ends_at ? date(provider.ends_at) : 'No end is set',
    ],
  ]);
}

/** @param {Json} provider */
function record(provider) {
  const attempts = path`/attempts/${provider.id}`;
  const ended = (/** @type {string} */ outcome) =>
    link(`${attempts}?outcome=${outcome}`, count(provider[`attempts_${outcome}`]));
  return facts([
    ['Started', link(attempts, count(provider.attempts_started))],
    ['Started late', count(provider.attempts_started_late)],
    ['Withdrawn unstarted', ended('withdrawn')],
    ['Declined', ended('declined')],
    ['Node failed', ended('node_failed')],
    ['Lost', ended('lost')],
  ]);
}

/** @param {string} provider */
function clusterList(provider) {
  return list({
    name: 'clusters',
    path: path`/v1/providers/${provider}/clusters`,
    prefix: 'clusters-',
    empty: 'It has no clusters yet. Each appears when its agent first publishes its nodes.',
    columns: [
      { label: 'Cluster', cell: ({ id }) => link(path`/clusters/${provider}/${id}`, id) },
      { label: 'Region', cell: (cluster) => cluster.region },
      { label: 'Updated', cell: (cluster) => time(cluster.updated_at) },
      { label: 'Nodes', numeric: true, cell: (cluster) => count(cluster.node_count) },
      { label: 'GPUs', numeric: true, cell: (cluster) => count(cluster.gpus) },
    ],
  });
}

/** @type {import('../lib/fields.js').Field} */
const TERM_END = {
  name: 'ends_at',
  label: 'Term ends',
  type: 'date',
  clearable: true,
  hint: 'As that day begins. Blank sets no end.',
};

/**
 * @param {Json} provider
 * @param {string} target
 */
function renewingOrEnding(provider, target) {
  const { name } = provider;
  const seen = [{ target, record: provider, shown: [{ name: 'state', label: 'Standing', show: words }, TERM_END] }];
  if (provider.state === 'ended') {
    return action({
      label: 'Renew',
      title: `Renew ${name}`,
      kind: 'primary',
      explain: 'A new term begins now, with the clusters, bids and people that it had.',
      fields: [TERM_END],
      run: (values) =>
        sendAsSeen('PATCH', target, { ...values, state: 'empanelled' }, { seen }).then(
          () => `${name} is empanelled again.`,
        ),
    });
  }
  return action({
    label: 'End the term',
    title: `End the term of ${name}`,
    kind: 'danger',
    explain: 'It will get no new attempts, and those that it has go on. You can renew it later.',
    run: () => sendAsSeen('PATCH', target, { state: 'ended' }, { seen }).then(() => `The term of ${name} has ended.`),
  });
}

/** @type {import('../routes.js').View} */
export default async function providerView({ params: { id } }) {
  const target = path`/v1/providers/${id}`;
  const provider = await get(target);
  const actions = administers() && [
    editing({
      name: provider.name,
      path: target,
      record: provider,
      fields: [
        { name: 'name', label: 'Name', required: true, value: provider.name },
        ...(provider.state === 'ended' ? [] : [{ ...TERM_END, value: provider.ends_at }]),
      ],
    }),
    suspending(provider, target, 'It will get no new attempts.', 'empanelled'),
    renewingOrEnding(provider, target),
  ];
  const inviting = administers() && inviteButton({ roles: ['provider'], given: { provider: id } });
  const records = ['charges', 'statements', 'claims', 'flags', 'disputes'].map((name) =>
    linkButton(withQuery(`/${name}`, { provider: id }), words(name)),
  );
  return page(
    provider.name,
    { lead: `The provider ${id}`, actions },
    card('', term(provider), h('div', { class: 'actions' }, records)),
    card('Its record of attempts', record(provider)),
    card('Clusters', clusterList(id)),
    bidsCard(id),
    card({ title: 'People and agents', actions: inviting }, userList({ provider: id })),
  );
}
