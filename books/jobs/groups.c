/* Cancelling a group. */
#include "api/json/get.h"
#include "books/core/subjects.h"
#include "books/jobs/bulk.h"
#include "books/jobs/group_sums.h"

/* A member cancels only its own. */
static struct db_rows select_cancelled(struct request *req, const json_t *state, int64_t after)
{
    return DB_QUERY(req->tx,
                    "SELECT id, ended_at IS NULL AND coalesce(user = ?4, 1)"
                    " FROM jobs INDEXED BY jobs_by_group WHERE job_group = ?2"
                    " AND tenant IN (SELECT tenant FROM lineage WHERE ancestor = ?3)" BULK_NEXT,
                    db_int(after), db_text(json_get_text(state, "group")),
                    db_text(req->actor.tenant),
                    db_text(req->actor.role == ROLE_MEMBER ? req->actor.user : NULL));
}

static enum step_outcome cancel_more(struct request *req, json_t *state)
{
    enum step_outcome outcome =
        json_object_get(state, "tally")
            ? STEP_DONE
            : bulk_step(req, &(const struct bulk){select_cancelled, bulk_cancel}, state);
    return outcome == STEP_DONE ? group_reply_in_steps(req, 200, state) : outcome;
}

const struct step_kind group_cancel_steps = {"group_cancel", cancel_more};

/* Only the first step can be refused, so it must be known now that there is such a group. */
static int post_group_cancel(struct request *req)
{
    const char *group = req->params[0];
    if (read_no_body(req) < 0 || group_require(req, group) < 0)
        return -1;
    return steps_begin(req, &group_cancel_steps,
                       json_pack("{ss ss}", "group", group, "tenant", req->actor.tenant));
}

/* Groups are named by tenants, so an administrator, who would reach them all, cancels by job. */
const struct route group_writes[] = {

    {"POST", "/v1/groups/{group}/cancel", ROLES_TENANT, post_group_cancel},
    {0},
};
