/** Charts, by Chart.js, which is fetched only when a page has one. Each has its figures in a table too. */

import { link } from './address.js';
import { h } from './dom.js';
import { empty, later } from './layout.js';
import { table } from './table.js';

/** Told apart with any kind of colour vision. */
const COLOURS = ['#1f5fa8', '#e69f00', '#009e73', '#8f5fa8', '#56b4e9', '#d55e00', '#6b7686'];

/** @type {Promise<typeof import('chart.js').Chart> | undefined} */
let library;

function loadLibrary() {
  library ??= new Promise((resolve, reject) => {
    const onload = () => resolve(Reflect.get(globalThis, 'Chart'));
    const onerror = () => {
      library = undefined;
      reject(new Error('The charts could not be fetched.'));
    };
    document.head.append(h('script', { src: '/console/chart.min.js', onload, onerror }));
  });
  return library;
}

/**
 * @typedef {object} Chart
 * @property {string} name What it shows, in a few words.
 * @property {'line' | 'area' | 'bar' | 'rows'} type Areas and bars are stacked; rows are bars on their side.
 * @property {string[]} labels
 * @property {(string | undefined)[]} [addresses] For each label, of the rows that make up its figures.
 * @property {{ label: string, values: (number | null)[], colour?: string, dashed?: boolean }[]} series
 * @property {(value: number) => string} format
 * @property {string} [empty]
 */

/**
 * @param {Chart} chart
 * @returns {import('chart.js').ChartConfiguration<'bar' | 'line'>}
 */
function configuration({ type, labels, series, format }) {
  const stacked = type !== 'line';
  const isBar = type === 'bar' || type === 'rows';
  const values = {
    stacked,
    beginAtZero: true,
    grid: { color: '#e9edf2' },
    ticks: {
      maxTicksLimit: type === 'rows' ? 4 : 6,
      callback: (/** @type {unknown} */ value) => format(Number(value)),
    },
  };
  const names = {
    stacked,
    grid: { display: false },
    ticks: type === 'rows' ? {} : { maxRotation: 0, autoSkipPadding: 32 },
  };
  const datasets = series.map(({ label, values: data, dashed, colour }, index) => ({
    label,
    data,
    borderColor: colour ?? COLOURS[index % COLOURS.length],
    backgroundColor: colour ?? COLOURS[index % COLOURS.length],
    borderWidth: stacked ? 0 : 2,
    borderDash: dashed ? [6, 4] : [],
    pointRadius: labels.length < 3 ? 3 : 0,
    maxBarThickness: 36,
    fill: type === 'area',
  }));
  return {
    type: isBar ? 'bar' : 'line',
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: type === 'rows' ? 'y' : 'x',
      interaction: { mode: 'index', axis: type === 'rows' ? 'y' : 'x', intersect: false },
      scales: type === 'rows' ? { x: values, y: names } : { x: names, y: values },
      plugins: {
        legend: { display: series.length > 1, position: 'bottom', labels: { boxWidth: 12, boxHeight: 12 } },
        tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${format(Number(item.raw))}` } },
      },
    },
  };
}

/** @param {Chart} options */
export function chart(options) {
  const { name, labels, addresses = [], series, format } = options;
  if (!series.some(({ values }) => values.some(Boolean))) return empty(options.empty ?? 'Nothing to show yet.');
  const figures = table(
    name,
    [
      { label: name, cell: ({ index }) => (addresses[index] ? link(addresses[index], labels[index]) : labels[index]) },
      ...series.map(({ label, values }) => ({
        label,
        numeric: true,
        cell: (/** @type {import('./api.js').Json} */ { index }) =>
          values[index] === null ? null : format(values[index]),
      })),
    ],
    labels.map((_, index) => ({ index })),
  );

  return later(async () => {
    const Chart = await loadLibrary();
    Object.values(Chart.instances)
      .filter((old) => old.canvas.dataset.drawn && !old.canvas.isConnected)
      .forEach((old) => old.destroy());
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.color = '#4d5968';
    const canvas = h('canvas', { role: 'img', 'aria-label': name });
    new Chart(canvas, configuration(options));
    setTimeout(() => (canvas.dataset.drawn = 'yes'), 1000);
    const frame = h('div', { class: 'chart' }, canvas);
    if (options.type === 'rows') frame.style.height = `${Math.max(labels.length * 2 + 5, 9)}rem`;
    return [frame, h('details', {}, h('summary', {}, 'Show the figures'), figures)];
  });
}
