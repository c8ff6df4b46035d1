/** The fields that say where a job or a reservation may run, and on which quota. */

import { date, percent } from '../lib/format.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/fields.js').Field} Field */

/**
 * @param {Json[]} quotas
 * @returns {Field}
 */
export function quotaField(quotas) {
  return {
    name: 'quota',
    label: 'Quota',
    choices: quotas.map((quota) => [
      quota.id,
      `${quota.id}, ${percent(quota.subsidy_percent)}, until ${date(quota.ends_at)}`,
    ]),
    hint: 'By default the first to end that can hold it.',
  };
}

/**
 * None, where there is nothing to choose between.
 * @param {Json[]} clusters
 * @returns {Field[]}
 */
export function placeFields(clusters) {
  /** @type {Field[]} */
  const fields = [
    { name: 'region', label: 'Region', choices: [...new Set(clusters.map(({ region }) => region))].sort() },
    { name: 'cluster', label: 'Cluster', choices: clusters.map(({ provider, id }) => `${provider}/${id}`) },
  ];
  return fields.filter(({ choices = [] }) => choices.length > 1);
}

/**
 * The values with their cluster as the API takes it.
 * @param {Json} values
 * @returns {Json}
 */
export function withPlace(values) {
  const [provider, cluster] = values.cluster?.split('/') ?? [];
  return { ...values, provider, cluster };
}
