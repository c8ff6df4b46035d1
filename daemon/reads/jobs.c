/* Jobs, within the caller's reach. */
#include "books/jobs/jobs.h"
#include "api/json/get.h"
#include "books/jobs/group_sums.h"
#include "books/jobs/unreported.h"
#include "daemon/reads/query.h"

/* Finding a user's, a quota's or a reservation's jobs by way of the tenant spares every submission
 * three indexes. NULL if none is given, and "", which is no tenant, for an id that has none. */
static const char *tenant_of(struct tx *tx, const char *user, const char *quota,
                             const char *reservation)
{
    const char *tenant = NULL;
    if (user || quota || reservation)
        DB_GET(tx,
               "SELECT coalesce((SELECT tenant FROM users WHERE id = ?1),"
               " (SELECT tenant FROM quotas WHERE id = ?2),"
               " (SELECT tenant FROM reservations WHERE id = ?3), '')",
               db_text(user), db_text(quota), db_text(reservation), into_text(&tenant));
    return tenant;
}

static int add_unreported(struct request *req, json_t *job)
{
    if (text_equal(json_get_text(job, "state"), "running"))
        json_object_update_new(
            job, unreported_to_json(req->tx, numbered_id_parse('j', json_get_text(job, "id"))));
    return 0;
}

static int list_jobs(struct request *req)
{
    struct page page = {0};
    const char *tenant = NULL, *user = NULL, *state = NULL, *group = NULL, *quota = NULL;
    const char *reservation = NULL;
    bool open = false;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("tenant", &tenant)),
                   optional(field_id("user", &user)),
                   optional(field_choice("state", &state, job_life_cycle.names)),
                   optional(field_id("group", &group)), optional(field_id("quota", &quota)),
                   optional(field_id("reservation", &reservation)),
                   optional(field_bool("open", &open))) < 0)
        return -1;

    struct selection jobs = select_from(req->tx, &job_view);
    select_of_tenant(req, &jobs, tenant ? tenant : tenant_of(req->tx, user, quota, reservation));
    select_along(&jobs, "state", db_text(state));
    select_where(&jobs, "job_group = ?", db_text(group));
    select_where(&jobs, "user = ?", db_text(user));
    select_where(&jobs, "quota = ?", db_text(quota));
    select_where(&jobs, "reservation = ?", db_text(reservation));
    if (open)
        select_only(&jobs, "ended_at IS NULL");
    if (reply_page(req, &jobs, &page) < 0)
        return -1;
    /* Most pages have no such job, and so need not be parsed. */
    bool has_running = strstr(buf_text(&req->reply), "\"state\":\"running\"");
    return has_running ? reply_edit_items(req, add_unreported) : 0;
}

static int get_job(struct request *req)
{
    struct job job;
    if (READ_QUERY(req) < 0 || job_find(req->tx, &req->actor, req->params[0], &job, &req->err) < 0)
        return -1;
    if (reply_view(req, 200, &job_detail_view, db_int(job.id)) < 0)
        return -1;
    const char *name;
    json_t *value;
    json_auto_t *unreported = unreported_to_json(req->tx, job.id);
    json_object_foreach (unreported, name, value)
        reply_add(req, name, json_incref(value));
    return 0;
}

static int get_group(struct request *req)
{
    if (READ_QUERY(req) < 0)
        return -1;
    return group_reply(req, req->params[0]);
}

const struct route job_reads[] = {
    {"GET", "/v1/jobs", ROLES_OVERSIGHT | ROLES_TENANT, list_jobs},
    {"GET", "/v1/jobs/{job}", ROLES_OVERSIGHT | ROLES_TENANT, get_job},
    {"GET", "/v1/groups/{group}", ROLES_OVERSIGHT | ROLES_TENANT, get_group},
    {0},
};
