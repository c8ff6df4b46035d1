/** One claim: what it is made of, and the payments against it. */

import { link } from '../lib/address.js';
import { get, path } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { downloadButton } from '../lib/download.js';
import { action } from '../lib/form.js';
import { date, hours, money, month, percent, sumMoney } from '../lib/format.js';
import { card, empty, note, page, stats } from '../lib/layout.js';
import { session } from '../lib/session.js';
import { pagedTable, table } from '../lib/table.js';
import { sendAsSeen } from '../lib/writes.js';
import { chargesLink } from '../parts/charges.js';
import { claimState } from '../parts/claims.js';
import { tenantLink } from '../parts/links.js';

/** @typedef {import('../lib/api.js').Json} Json */
/** @typedef {import('../lib/writes.js').Sight} Sight */

const SHOWN = [
  { name: 'subsidy', label: 'Subsidy claimed', type: 'money' },
  { name: 'paid', label: 'Paid', type: 'money' },
  { name: 'deductions', label: 'Deducted', type: 'money' },
  { name: 'outstanding', label: 'Outstanding', type: 'money' },
];

/** @param {Sight} sight */
function paying(sight) {
  /** @type {import('../lib/fields.js').Field[]} */
  const fields = [
    { name: 'amount', label: 'Amount paid', type: 'money', required: true, value: sight.record.outstanding },
    { name: 'reference', label: 'Bank reference', required: true },
    { name: 'deductions', label: 'Deductions', type: 'money', hint: 'Withheld besides the amount paid.' },
    { name: 'deduction_reason', label: 'Reason for deductions' },
    { name: 'paid_at', label: 'Paid on', type: 'date', hint: 'By default, today.' },
  ];
  return action({
    label: 'Record a payment',
    kind: 'primary',
    explain: 'A payment stays in the ledger for good. One entered wrongly can only be reversed.',
    fields,
    async run(values) {
      const options = { seen: [sight], mayWarn: true, fields };
      const { amount } = await sendAsSeen('POST', `${sight.target}/payments`, values, options);
      return `The payment of ${money(amount)} is recorded.`;
    },
  });
}

/**
 * @param {Json} payment
 * @param {Sight} sight Of its claim.
 */
function reversing(payment, sight) {
  if (payment.reversed_at) return `Reversed on ${date(payment.reversed_at)}: ${payment.reversal_reason}`;
  if (session.role !== 'admin') return null;
  const target = path`/v1/payments/${payment.id}/reverse`;
  return action({
    label: 'Reverse',
    title: `Reverse ${payment.reference}`,
    kind: 'danger',
    explain: `${money(sumMoney([payment.amount, payment.deductions]))} becomes outstanding again. This cannot be undone.`,
    fields: [{ name: 'reason', label: 'Reason', required: true }],
    run: (values) => sendAsSeen('POST', target, values, { seen: [sight] }).then(() => 'The payment is reversed.'),
  });
}

/**
 * @param {Json} payment
 * @param {string} amount
 */
function counted({ reversed_at }, amount) {
  return reversed_at ? h('s', {}, money(amount)) : money(amount);
}

/** @param {Json} claim */
function lines({ provider, lines: rows }) {
  /** @param {Json} line */
  const charges = ({ period, mends, tenant, fund, subsidy_percent, subsidy }) =>
    chargesLink({ period, tenant, provider, used_in: mends ?? period, fund, subsidy_percent }, money(subsidy));
  /** @param {Json} line */
  const statement = ({ period, mends, tenant }) => [
    link(path`/statements/${period}/${tenant}/${provider}`, month(period)),
    mends && `, for ${month(mends)}`,
  ];
  return pagedTable(
    'lines',
    [
      { label: 'Tenant', cell: (line) => tenantLink(line.tenant, line.tenant_name) },
      { label: 'Statement', cell: statement },
      { label: 'Fund', cell: (line) => line.fund },
      { label: 'GPU-hours', numeric: true, cell: (line) => hours(line.gpu_seconds) },
      { label: 'Gross', numeric: true, cell: (line) => money(line.gross) },
      { label: 'Percent', numeric: true, cell: (line) => percent(line.subsidy_percent) },
      { label: 'Subsidy', numeric: true, cell: charges },
    ],
    rows,
  );
}

/** @type {import('../routes.js').View} */
export default async function claimView({ params }) {
  const target = path`/v1/claims/${params.provider}/${params.quarter}`;
  const claim = await get(target);
  const name = `claim-${claim.provider}-${claim.quarter}`;
  const sight = { target, record: claim, shown: SHOWN };
  const isOwed = claim.outstanding.startsWith('-');
  const isPayable = session.role === 'admin' && claim.closed && Number(claim.outstanding) > 0;
  return page(
    `Claim of ${claim.provider_name}`,
    {
      lead: [`${month(claim.quarter)} to ${month(claim.last_period)} `, claimState(claim)],
      actions: [
        downloadButton('Printable page', target, { format: 'html' }, `${name}.html`),
        downloadButton('Spreadsheet', target, { format: 'csv' }, `${name}.csv`),
        isPayable && paying(sight),
      ],
    },
    !claim.closed && note('info', 'Not all of these months are closed, so the figures can still change.'),
    isOwed &&
      claim.closed &&
      note('warn', 'Refunds have taken this claim below zero. It is settled by a deduction from another claim.'),
    stats([
      { label: 'Subsidy claimed', value: money(claim.subsidy), hint: `${hours(claim.gpu_seconds)} GPU-hours` },
      { label: 'Paid', value: money(claim.paid) },
      { label: 'Deducted', value: money(claim.deductions) },
      { label: isOwed ? 'The provider owes' : 'Outstanding', value: money(claim.outstanding.replace('-', '')) },
    ]),
    card(
      'Payments',
      claim.payments.length === 0
        ? empty('Nothing has been paid yet.')
        : table(
            'payments',
            [
              { label: 'Reference', cell: (payment) => payment.reference },
              { label: 'Paid on', cell: (payment) => date(payment.paid_at) },
              { label: 'Amount', numeric: true, cell: (payment) => counted(payment, payment.amount) },
              { label: 'Deducted', numeric: true, cell: (payment) => counted(payment, payment.deductions) },
              { label: 'Because', cell: (payment) => payment.deduction_reason },
              { label: 'Correction', cell: (payment) => reversing(payment, sight) },
            ],
            claim.payments,
          ),
    ),
    card('What it is made of', lines(claim)),
  );
}
