/** The console's frame: the bar, the menu, and the view that the address names. */

import { currentAddress, link, linkButton } from './lib/address.js';
import { STALE_TAB } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { time, words } from './lib/format.js';
import { load, note, page } from './lib/layout.js';
import { sentence } from './lib/sentence.js';
import { mayLoseKey, refreshSession, session } from './lib/session.js';
import { ROUTES, SECTIONS } from './routes.js';

const main = h('main', { tabindex: -1 });
const menu = h('nav', { id: 'menu', 'aria-label': 'Pages' });
const who = h('div', { class: 'who' });
const banner = h('div');
const toggle = h(
  'button',
  {
    type: 'button',
    class: 'menu-toggle',
    'aria-controls': 'menu',
    onclick: () => showMenu(!menu.classList.contains('shown')),
  },
  'Menu',
);

/** @param {boolean} shown On a phone, where it is folded away. */
function showMenu(shown) {
  menu.classList.toggle('shown', shown);
  toggle.setAttribute('aria-expanded', String(shown));
}

/**
 * Null if the path does not fit.
 * @param {string} pattern
 * @param {string} path
 */
function paramsOf(pattern, path) {
  const [wanted, given] = [pattern.split('/'), path.split('/')];
  if (wanted.length !== given.length || wanted.some((part, index) => !part.startsWith(':') && part !== given[index]))
    return null;
  return Object.fromEntries(
    wanted.flatMap((part, index) => (part.startsWith(':') ? [[part.slice(1), decodeURIComponent(given[index])]] : [])),
  );
}

/**
 * @param {string} path
 * @param {boolean} warnsOfLoss
 */
function drawFrame(path, warnsOfLoss) {
  const { me, info, role } = session;
  const offered = ROUTES.filter((route) => route.menu && route.roles.includes(role));
  fill(
    menu,
    SECTIONS.map((section) => {
      const routes = offered.filter((route) => route.menu?.[0] === section);
      return (
        routes.length > 0 &&
        h(
          'div',
          {},
          h('p', {}, section),
          h(
            'ul',
            {},
            routes.map((route) => {
              const isHere = path === route.path || path.startsWith(`${route.path}/`);
              return h('li', {}, h('a', { href: `#${route.path}`, 'aria-current': isHere && 'page' }, route.menu?.[1]));
            }),
          ),
        )
      );
    }),
  );
  fill(
    who,
    me
      ? [h('strong', {}, me.name), h('span', {}, [words(role), me.tenant ?? me.provider].filter(Boolean).join(' · '))]
      : linkButton('/join', 'Sign in'),
  );
  fill(
    banner,
    info.rehearsal &&
      h('p', { class: 'rehearsal' }, `Rehearsal: no money here is real. The pool's clock reads ${time(info.now)}.`),
    warnsOfLoss &&
      h(
        'p',
        { class: 'rehearsal' },
        'This browser has not promised to keep your key. ',
        link('/devices', 'Add a second device'),
        '.',
      ),
  );
}

/** @param {boolean} exists */
function nowhere(exists) {
  if (!exists) return page('No such page', { lead: ['Check the address, or ', link('/', 'start again'), '.'] });
  if (session.me)
    return page('Not for your role', {
      lead: ['Your role cannot open this page. ', link('/', 'Go to your start page'), '.'],
    });
  return page(
    'Sign in first',
    { actions: linkButton('/join', 'Sign in', 'primary') },
    session.refusal && note('warn', sentence(session.refusal)),
  );
}

async function currentView() {
  const { path, query } = currentAddress();
  await refreshSession();
  drawFrame(path, path === '/' && session.isNew && session.me !== null && (await mayLoseKey()));
  if (session.isStale) {
    const reload = h('button', { type: 'button', class: 'primary', onclick: () => location.reload() }, 'Reload');
    return page('Reload this tab', { lead: STALE_TAB, actions: reload });
  }
  const fitting = ROUTES.filter((route) => paramsOf(route.path, path));
  const route = fitting.find(({ roles }) => roles.includes(session.role));
  if (!route) return nowhere(fitting.length > 0);
  /** @type {{ default: import('./routes.js').View }} */
  const view = await import(`./views/${route.view}.js`);
  return view.default({ params: paramsOf(route.path, path) ?? {}, query });
}

/** @param {boolean} isNew A new address starts at its top, where a view drawn again stays put. */
async function draw(isNew) {
  showMenu(false);
  if (isNew) {
    document.querySelectorAll('dialog').forEach((dialog) => dialog.close());
    fill(main);
  }
  await load(main, currentView);
  const heading = main.querySelector('h1');
  document.title = heading ? `${heading.textContent} · gpupool` : 'gpupool';
  if (isNew) scrollTo(0, 0);
  if (isNew || document.activeElement === document.body) heading?.focus({ preventScroll: true });
}

document.body.append(
  h(
    'header',
    {},
    h('button', { type: 'button', class: 'skip', onclick: () => main.focus() }, 'Skip to the page'),
    h(
      'div',
      { class: 'bar' },
      h('a', { class: 'brand', href: '#/' }, h('img', { src: '/console/icon.svg', alt: '' }), 'gpupool'),
      who,
      toggle,
    ),
    banner,
  ),
  h('div', { class: 'frame' }, menu, main),
  h('div', { class: 'announcements', role: 'status' }),
);
addEventListener('hashchange', () => draw(true));
addEventListener('refresh', () => draw(false));
await draw(true);
