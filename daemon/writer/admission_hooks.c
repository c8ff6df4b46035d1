/* The guards that the daemon adds to the books' own. */
#include <inttypes.h>

#include "books/jobs/arrays.h"
#include "daemon/private/evidence.h"
#include "daemon/private/secrets.h"
#include "daemon/writer/context.h"
#include "daemon/writer/scheduling.h"
#include "daemon/writer/seen.h"

static int require_queue_room(struct request *req, const char *tenant, int64_t count)
{
    int64_t most = req->writer->queued_jobs_max;
    if (most == NONE)
        return 0;
    int64_t queued = scheduler_queued_jobs(scheduling_scheduler(req->writer->scheduling), tenant) +
                     arrays_jobs_to_come(req->tx, tenant, 0);
    if (queued + count <= most)
        return 0;
    return fail_with(&req->err, ERROR_REFUSED, "too_many_queued",
                     "A tenant may have %" PRId64 " jobs queued, and `%s` has %" PRId64
                     ". Wait for some to start, or cancel some.",
                     most, tenant, queued);
}

static int require_extendable(struct request *req, int64_t job, int64_t more_s)
{
    struct scheduler *scheduler = scheduling_scheduler(req->writer->scheduling);
    if (!scheduler_extension_delays(scheduler, job, more_s, req->tx->now_s))
        return 0;
    return fail_with(&req->err, ERROR_REFUSED, "promise_delayed",
                     "Those GPUs are booked, or promised to a waiting job, by then. Ask for "
                     "less, or have the job save its work and submit another.");
}

const struct admission_hooks daemon_admission_hooks = {
    .run_as_seen = seen_run_write,
    .require_queue_room = require_queue_room,
    .require_extendable = require_extendable,
    .require_secrets = secrets_require,
    .attach_evidence = evidence_attach,
    .confirm_evidence = evidence_confirm,
};
