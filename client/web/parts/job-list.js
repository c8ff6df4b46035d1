/** Jobs in a table. */

import { link } from '../lib/address.js';
import { path } from '../lib/api.js';
import { count, hours, money, time } from '../lib/format.js';
import { badge } from '../lib/layout.js';
import { list } from '../lib/table.js';
import { oversees, tenantColumn } from './links.js';

const STATES = 'queued assigned running completed failed cancelled timed_out expired lost'.split(' ');

/**
 * One of a job's totals, with any time that its provider has not yet reported.
 * @param {import('../lib/api.js').Json} job
 * @param {string} name
 * @param {(value: any) => string} format
 */
export function soFar(job, name, format) {
  return job.unreported_seconds ? `about\u00a0${format(job[`estimated_${name}`])}` : format(job[name]);
}

/** @returns {import('../lib/table.js').Column[]} */
export function jobColumns() {
  return [
    { label: 'Job', cell: (job) => [link(path`/jobs/${job.id}`, job.id), job.name && ` ${job.name}`] },
    { label: 'State', cell: (job) => badge(job.state) },
    ...(oversees() ? tenantColumn() : []),
    { label: 'By', cell: (job) => job.user },
    { label: 'GPUs', cell: (job) => `${count(job.gpus)} × ${job.model}` },
    { label: 'Submitted', cell: (job) => time(job.submitted_at) },
    { label: 'GPU-hours', numeric: true, cell: (job) => soFar(job, 'gpu_seconds', hours) },
    { label: 'Payable', numeric: true, cell: (job) => soFar(job, 'payable', money) },
  ];
}

/**
 * Searchable, newest first.
 * @param {import('../lib/api.js').Query} query
 * @param {import('../lib/dom.js').Content} empty
 */
export function jobList(query, empty) {
  return list({
    name: 'jobs',
    path: '/v1/jobs',
    query: { ...query, order: 'newest' },
    search: true,
    isLive: true,
    filters: [{ name: 'state', label: 'State', choices: STATES }],
    columns: jobColumns(),
    empty,
  });
}
