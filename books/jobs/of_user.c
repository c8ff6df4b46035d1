/* All of a user's open jobs: shown to whoever suspends the user, cancelled or confirmed together.
 */
#include "api/json/fields.h"
#include "api/json/get.h"
#include "books/core/subjects.h"
#include "books/jobs/bulk.h"
#include "books/people/users.h"
#include "books/restores/restore.h"

#define IDS_SHOWN_MAX 20

/* A user's open jobs are those of its tenant, from the oldest that is open in the pool. */
#define OF_USER                                                                                    \
    " FROM jobs INDEXED BY jobs_by_tenant WHERE tenant = (SELECT tenant FROM users WHERE id = ?2)"
#define IS_OPEN_AND_OWN " user = ?2 AND ended_at IS NULL"

static struct db_rows select_open(struct request *req, const json_t *state, int64_t after)
{
    return DB_QUERY(req->tx, "SELECT id," IS_OPEN_AND_OWN OF_USER BULK_NEXT, db_int(after),
                    db_text(json_get_text(state, "user")));
}

static struct db_rows select_held(struct request *req, const json_t *state, int64_t after)
{
    return DB_QUERY(req->tx,
                    "SELECT id, held_until IS NOT NULL AND" IS_OPEN_AND_OWN OF_USER BULK_NEXT,
                    db_int(after), db_text(json_get_text(state, "user")));
}

static int confirm(struct tx *tx, const struct job *job, json_t *state, struct error *err)
{
    (void)state, (void)err;
    restore_confirm_job(tx, job->id);
    return 0;
}

static enum step_outcome step_and_reply(struct request *req, struct bulk bulk, json_t *state)
{
    enum step_outcome outcome = bulk_step(req, &bulk, state);
    if (outcome == STEP_DONE)
        reply(req, 200,
              json_pack("{sO sO}", "user", json_object_get(state, "user"), "jobs",
                        json_object_get(state, "jobs")));
    return outcome;
}

static enum step_outcome cancel_more(struct request *req, json_t *state)
{
    return step_and_reply(req, (struct bulk){select_open, bulk_cancel}, state);
}

static enum step_outcome confirm_more(struct request *req, json_t *state)
{
    return step_and_reply(req, (struct bulk){select_held, confirm}, state);
}

const struct step_kind user_cancel_steps = {"user_cancel", cancel_more};
const struct step_kind user_confirm_steps = {"user_confirm", confirm_more};

static int note_id(struct tx *tx, const struct job *job, json_t *state, struct error *err)
{
    (void)tx, (void)err;
    json_t *ids = json_object_get(state, "ids");
    if (json_array_size(ids) < IDS_SHOWN_MAX)
        json_array_append_new(ids, json_string(numbered_id_text('j', job->id).s));
    return 0;
}

static enum step_outcome count_more(struct request *req, json_t *state)
{
    enum step_outcome outcome = bulk_step(req, &(const struct bulk){select_open, note_id}, state);
    if (outcome == STEP_DONE) {
        reply_view(req, 200, &user_view, db_text(json_get_text(state, "user")));
        reply_add(req, "open_jobs", json_incref(json_object_get(state, "jobs")));
        reply_add(req, "open_job_ids", json_incref(json_object_get(state, "ids")));
    }
    return outcome;
}

const struct step_kind user_count_steps = {"user_count", count_more};

static int begin(struct request *req, const struct step_kind *kind)
{
    struct tx *tx = req->tx;
    const char *user = req->params[0], *tenant = NULL;
    DB_GET(tx, "SELECT tenant FROM users WHERE id = ?1", db_text(user), into_text(&tenant));
    return steps_begin(req, kind,
                       json_pack("{ss ss? s[] sI}", "user", user, "tenant", tenant, "ids", "after",
                                 (json_int_t)bulk_before_open_jobs(tx)));
}

static int patch_user(struct request *req)
{
    if (user_patch(req) < 0)
        return -1;
    bool is_suspended = DB_GET(req->tx, "SELECT 1 FROM users WHERE id = ?1 AND state = 'suspended'",
                               db_text(req->params[0]));
    return is_suspended ? begin(req, &user_count_steps) : 0;
}

static int read_order(struct request *req)
{
    if (!actor_reaches_user(req->tx, &req->actor, req->params[0]))
        return not_found(&req->err, "", "user", req->params[0]);
    return read_no_body(req);
}

static int post_cancel_jobs(struct request *req)
{
    return read_order(req) < 0 ? -1 : begin(req, &user_cancel_steps);
}

static int post_confirm_jobs(struct request *req)
{
    return read_order(req) < 0 ? -1 : begin(req, &user_confirm_steps);
}

const struct route user_job_writes[] = {
    {"PATCH", "/v1/users/{user}", ROLE_ADMIN | ROLE_MANAGER, patch_user},
    {"POST", "/v1/users/{user}/cancel-jobs", ROLE_ADMIN | ROLE_MANAGER, post_cancel_jobs},
    {"POST", "/v1/users/{user}/confirm-jobs", ROLES_TENANT, post_confirm_jobs},
    {0},
};
