/* An application's row: how it is read and shown, and how it changes state. Its view shows no vote
 * before the decision, and never who cast one. */
#include "books/applications/application.h"

#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "books/people/interests.h"
#include "common/money.h"
#include "policy/pricing.h"

const struct view application_view = {
    .key = "a.id",
    .key_is_number = true,
    .table = "applications a",
    .searched = {"'p' || a.id", "a.tenant", "(SELECT name FROM tenants WHERE id = a.tenant)",
                 "a.purpose"},
    .row = "json_object('id', 'p' || a.id, 'tenant', tenant, 'organisation', organisation,"
           " 'tenant_name', (SELECT name FROM tenants WHERE id = a.tenant),"
           " 'category', category, 'state', state, 'quorum', iif(decided_by = 'automatic', NULL, "
           "quorum),"
           " 'revision', revision, 'purpose', purpose, 'renews', renews, 'tops_up', tops_up,"
           " 'submitted_at', timestamp(submitted_at), 'starts_at', timestamp(starts_at),"
           " 'ends_at', timestamp(ends_at), 'gpu_seconds', gpu_s, 'gpus', gpus,"
           " 'bill', money(gpu_amount + other_amount),"
           " 'subsidy_percent', json(percent(subsidy_bp)), 'subsidy', money(subsidy),"
           " 'route', route, 'decided_by', decided_by, 'route_reason', route_reason,"
           " 'decision_due_at', timestamp(due_at),"
           " 'overdue', json(boolean(iif(state = 'under_review' AND NOT by_round, due_at < ?1, "
           "NULL))),"
           " 'decided_at', timestamp(decided_at), 'waits_for', waits_for,"
           " 'reasons', json((SELECT json_group_array(json_object('verdict', verdict, 'reason', "
           "reason))"
           "  FROM (SELECT verdict, reason FROM votes WHERE application = a.id AND revision = "
           "a.revision"
           "  AND counts AND a.decided_at IS NOT NULL ORDER BY verdict, reason))),"
           " 'exception_percent', json(percent(exception_bp)),"
           " 'exception_reason', exception_reason, 'approved_gpu_seconds', approved_gpu_s,"
           " 'approved_gpus', approved_gpus,"
           " 'approved_subsidy_percent', json(percent(approved_bp)),"
           " 'approved_subsidy', money(approved_subsidy), 'quota', quota, 'fund', fund)",
    .from = "applications a",
};

bool application_load(struct tx *tx, int64_t id, struct application *app)
{
    const char *state;
    *app = (struct application){.id = id};
    if (!DB_GET(tx,
                "SELECT revision, tenant, organisation, state, renews, tops_up, starts_at, ends_at,"
                " gpu_s, gpus, subsidy_bp, approved_gpu_s, approved_gpus, approved_bp, gpu_amount,"
                " other_amount, route_fund, quorum, iif(by_round, due_at, NULL), exception_bp"
                " FROM applications WHERE id = ?1",
                db_int(id), into_int(&app->revision), into_text(&app->tenant),
                into_text(&app->organisation), into_text(&state), into_text(&app->renews),
                into_text(&app->tops_up), into_int(&app->starts_at_s), into_int(&app->ends_at_s),
                into_int(&app->asked.gpu_s), into_int(&app->asked.gpus),
                into_int(&app->asked.subsidy_bp), into_int(&app->approved.gpu_s),
                into_int(&app->approved.gpus), into_int(&app->approved.subsidy_bp),
                into_int(&app->gpu_amount), into_int(&app->other_amount),
                into_text(&app->route_fund), into_int(&app->quorum), into_int(&app->publishes_at_s),
                into_int(&app->exception_bp)))
        return false;
    app->state = life_cycle_state(&application_life_cycle, state);
    return true;
}

int application_find(struct request *req, struct application *app)
{
    if (application_load(req->tx, numbered_id_parse('p', req->params[0]), app) &&
        (req->actor.role == ROLE_REVIEWER ||
         actor_reaches_tenant(req->tx, &req->actor, app->tenant)))
        return 0;
    return not_found(&req->err, "", "application", req->params[0]);
}

int application_require_vote(struct tx *tx, const struct application *app, const char *reviewer,
                             struct error *err)
{
    if (reviewer_require_impartial(tx, reviewer, app->organisation, err) < 0)
        return -1;
    if (DB_GET(tx, "SELECT 1 FROM votes WHERE application = ?1 AND revision = ?2 AND reviewer = ?3",
               db_int(app->id), db_int(app->revision), db_text(reviewer)))
        return fail_with(err, ERROR_CONFLICT, "already_voted",
                         "You have voted on this revision, and a vote cannot be changed.");
    return application_require(app, app->state == APPLICATION_UNDER_REVIEW,
                               "one that is under review takes votes", err);
}

static void add_review(struct request *req, const struct application *app, json_t *json)
{
    int64_t votes = 0;
    struct error why;
    DB_GET(req->tx,
           "SELECT count(*) FROM votes WHERE application = ?1 AND revision = ?2 AND counts",
           db_int(app->id), db_int(app->revision), into_int(&votes));
    json_object_set_new(json, "votes", json_integer(votes));
    if (req->actor.role == ROLE_REVIEWER &&
        application_require_vote(req->tx, app, req->actor.user, &why) < 0)
        json_object_set_new(json, "cannot_vote", json_string(why.detail));
}

int application_reply(struct request *req, int status, const struct application *app)
{
    json_t *json = view_get(req->tx, &application_view, db_int(app->id));
    struct selection lines = select_from(req->tx, &bill_line_view);
    select_where(&lines, "application = ?", db_int(app->id));
    json_object_set_new(json, "lines", select_all(&lines));
    if (app->state == APPLICATION_UNDER_REVIEW && !(req->actor.role & ROLES_TENANT))
        add_review(req, app, json);
    return reply(req, status, json);
}

bool application_is_open(const struct application *app)
{
    return !life_cycle_is_final(&application_life_cycle, app->state);
}

int application_require(const struct application *app, bool allowed, const char *only,
                        struct error *err)
{
    if (allowed)
        return 0;
    return fail_with(err, ERROR_CONFLICT, "wrong_state",
                     "The state of application p%" PRId64 " is %s. Only %s.", app->id,
                     application_life_cycle.names[app->state], only);
}

void application_set_state(struct tx *tx, struct application *app, enum application_state state,
                           const char *waits_for)
{
    const char *name = tx_change_state(tx, &application_life_cycle, app->state, state);
    app->state = state;
    bool awaits_round = state == APPLICATION_UNDER_REVIEW && app->publishes_at_s != NONE;
    int64_t due_s = awaits_round ? min64(app->publishes_at_s, app->ends_at_s) : app->ends_at_s;
    timer_set(tx, TIMER_APPLICATION, numbered_id_text('p', app->id).s,
              application_is_open(app) ? due_s : NONE);
    DB_CHANGE_ONE(tx, "UPDATE applications SET state = ?2, waits_for = ?3 WHERE id = ?1",
                  db_int(app->id), db_text(name), db_text(waits_for));
    LEDGER_APPEND(tx, "application_state", entry_application(app->id), entry_text("state", name),
                  entry_time("publishes_at", awaits_round ? app->publishes_at_s : NONE));
}

void application_announce(struct tx *tx, const struct application *app, const char *kind,
                          const char *news)
{
    struct text id = numbered_id_text('p', app->id);
    notice_post(tx, app->tenant, kind, id.s, "Application %s %s", id.s, news);
}

void application_expire(struct tx *tx, struct application *app)
{
    application_set_state(tx, app, APPLICATION_EXPIRED, NULL);
    application_announce(tx, app, "application_expired",
                         "has expired: the time that it asked for is over. Apply again.");
}

int64_t application_bill(const struct application *app, struct terms terms)
{
    int64_t gpu_amount = money_scale(app->gpu_amount, terms.gpu_s, app->asked.gpu_s);
    return money_add(gpu_amount, app->other_amount);
}

int64_t application_value(const struct application *app, struct terms terms)
{
    return pricing_subsidy(application_bill(app, terms), terms.subsidy_bp);
}
