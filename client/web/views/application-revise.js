/** A manager revises an application whose reviewers asked for changes. */

import { go, linkButton } from '../lib/address.js';
import { get, getAll, path } from '../lib/api.js';
import { draftHere } from '../lib/draft.js';
import { form } from '../lib/form.js';
import { announce, card, note, page } from '../lib/layout.js';
import { sendAsSeen } from '../lib/writes.js';
import { applicationFields } from '../parts/application-fields.js';
import { billEditor } from '../parts/bill.js';
import { reasonsCard } from '../parts/reasons.js';

/** @typedef {import('../lib/api.js').Json} Json */

/**
 * @param {Json[]} lines
 * @param {Json[]} rates
 */
function gpusIn(lines, rates) {
  const size = (/** @type {Json} */ line) => rates.find((rate) => rate.instance_type === line.instance_type)?.gpus ?? 0;
  return lines.reduce((sum, line) => sum + line.instances * size(line), 0);
}

/** @type {import('../routes.js').View} */
export default async function reviseApplication({ params }) {
  const address = path`/applications/${params.id}`;
  const [application, rates] = await Promise.all([get(`/v1${address}`), getAll('/v1/rates')]);
  const title = `Revise application ${application.id}`;
  const back = linkButton(address, 'Go back');
  if (application.state !== 'changes_requested')
    return page(
      title,
      { actions: back },
      note('info', 'An application can be revised only when its reviewers ask for changes.'),
    );

  const draft = draftHere();
  const bill = billEditor(application.lines, rates, draft);
  const seen = [
    { target: `/v1${address}`, record: application, shown: [{ name: 'revision', label: 'Revision' }] },
    bill.sight,
  ];
  // A number of GPUs that merely followed the bill should go on following it.
  const gpus = application.gpus === gpusIn(application.lines, rates) ? null : application.gpus;
  const fields = applicationFields({ ...application, gpus });
  return page(
    title,
    { lead: 'It is priced and routed afresh, and the votes start again.' },
    reasonsCard(application),
    draft.notice,
    bill.element,
    card(
      'Request',
      draft.follow(
        form({
          fields,
          submit: 'Send the revision',
          beside: back,
          async run(values) {
            await sendAsSeen(
              'PATCH',
              `/v1${address}`,
              { ...values, lines: bill.read() },
              { seen, mayWarn: true, fields },
            );
            draft.forget();
            announce('The revision is sent.');
            go(address);
          },
        }),
      ),
    ),
  );
}
