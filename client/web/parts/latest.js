/** The newest few rows of a list, on a start page. */

import { link } from '../lib/address.js';
import { get } from '../lib/api.js';
import { keepFresh } from '../lib/follow.js';
import { card, empty, later } from '../lib/layout.js';
import { table } from '../lib/table.js';

const ROWS = 5;

/**
 * @param {string} name Also the address of the whole list.
 * @param {import('../lib/table.js').Column[]} columns
 * @param {string} [target]
 */
export function latest(name, columns, target = `/v1/${name}`) {
  async function make() {
    const { items } = await get(target, { order: 'newest', limit: ROWS });
    return items.length > 0 ? table(name, columns, items) : empty(`No ${name} yet.`);
  }
  return card({ title: `Latest ${name}`, actions: link(`/${name}`, `All ${name}`) }, keepFresh(later(make), make));
}
