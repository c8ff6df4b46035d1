/* Applying, revising and withdrawing. A revision is priced and routed afresh, exactly as a new
 * application would be, and keeps no vote, approval or exception of the one before. */
#include "books/applications/application.h"
#include "books/core/subjects.h"
#include "books/people/eligibility.h"
#include "books/people/tenants.h"
#include "books/quotas/quotas.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/shape.h"

#define LINES_MAX 100

struct draft {
    struct application app;
    const char *purpose, *category;
    json_t *form, *lines; /* `form` is the whole of what was asked, for a revision to amend */
    const struct review_route *route;
    const char *route_reason;
    int64_t due_at_s;
};

static int read_form(struct request *req, struct draft *draft)
{
    struct application *app = &draft->app;
    app->tenant = req->actor.tenant;
    app->starts_at_s = app->ends_at_s = app->asked.gpus = app->asked.subsidy_bp = NONE;
    if (READ_FIELDS(draft->form, &req->err,
                    field_text("purpose", &draft->purpose, TEXT_MAX_CHARACTERS),
                    field_array("lines", &draft->lines, 1, LINES_MAX),
                    optional(field_id("tenant", &app->tenant)),
                    optional(field_time("starts_at", &app->starts_at_s)),
                    optional(field_time("ends_at", &app->ends_at_s)),
                    optional(field_int("gpus", &app->asked.gpus, 1, JOB_GPUS_MAX)),
                    optional(field_percent("subsidy_percent", &app->asked.subsidy_bp)),
                    optional(field_id("renews", &app->renews)),
                    optional(field_id("tops_up", &app->tops_up))) < 0)
        return -1;
    if (!actor_reaches_tenant(req->tx, &req->actor, app->tenant))
        return not_found(&req->err, "tenant", "tenant", app->tenant);
    struct organisation top = tenant_organisation(req->tx, app->tenant);
    app->organisation = top.id;
    draft->category = top.category;
    return 0;
}

static int follow_as_top_up(struct application *app, const struct quota *quota, struct error *err)
{
    if (app->ends_at_s != NONE)
        return fail_field(err, "ends_at", "A top-up ends with its quota. Leave out `ends_at`.");
    if (quota->ended)
        return fail_on(err, ERROR_REFUSED, "quota_ended", "tops_up",
                       "The quota `%s` has ended. Renew it instead.", quota->id);
    /* A quota has one percent, and raising it would reach the hours that were granted before. */
    if (app->asked.subsidy_bp > quota->subsidy_bp)
        return fail_field(err, "subsidy_percent",
                          "A top-up cannot raise its quota's subsidy of %s%%. For more, apply for "
                          "a new quota.",
                          hundredths_text(quota->subsidy_bp).s);
    app->ends_at_s = quota->ends_at_s;
    return 0;
}

static int follow_as_renewal(struct tx *tx, struct application *app, const struct quota *quota,
                             struct error *err)
{
    int64_t other;
    if (DB_GET(tx,
               "SELECT id FROM applications WHERE tenant = ?1 AND renews = ?2 AND id != ?3"
               " AND (is_open OR state = 'approved')",
               db_text(app->tenant), db_text(quota->id), db_int(app->id), into_int(&other)))
        return fail_on(err, ERROR_CONFLICT, "already_renewed", "renews",
                       "Application p%" PRId64 " renews `%s` already. See `gpupool application "
                       "show p%" PRId64 "`.",
                       other, quota->id, other);
    app->starts_at_s = quota->ends_at_s;
    return 0;
}

/* A renewal or a top-up takes its dates, and by default its percent, from its quota. */
static int follow_quota(struct tx *tx, struct application *app, struct error *err)
{
    const char *id = app->renews ? app->renews : app->tops_up;
    struct quota quota;
    if (!id)
        return 0;
    if (app->renews && app->tops_up)
        return fail_field(err, "tops_up", "Give `renews` or `tops_up`, not both.");
    if (!quota_load(tx, id, &quota) || !text_equal(quota.tenant, app->tenant))
        return not_found(err, app->renews ? "renews" : "tops_up", "quota", id);
    if (quota.parent)
        return fail_with(err, ERROR_REFUSED, "quota_passed_down",
                         "The quota `%s` was passed down from another. Ask the tenant above for "
                         "more, or apply for a quota of your own.",
                         id);
    if (app->starts_at_s != NONE)
        return fail_field(err, "starts_at",
                          "The quota `%s` settles the start. Leave out `starts_at`.", id);
    if (app->asked.subsidy_bp == NONE)
        app->asked.subsidy_bp = quota.subsidy_bp;
    return app->renews ? follow_as_renewal(tx, app, &quota, err)
                       : follow_as_top_up(app, &quota, err);
}

static int price(struct tx *tx, struct draft *draft, struct error *err)
{
    struct application *app = &draft->app;
    struct bill bill;
    if (bill_store(tx, app->id, draft->lines, &bill, err) < 0)
        return -1;
    app->gpu_amount = bill.gpu_amount;
    app->other_amount = bill.other_amount;
    app->asked.gpu_s = bill.gpu_s;
    app->asked.subsidy_bp = max64(app->asked.subsidy_bp, 0);
    if (app->asked.gpus == NONE)
        app->asked.gpus = bill.gpus;
    return 0;
}

/* What the committee sees is not small, and so counts against no later request. */
static struct request_size add_up_small_requests(struct tx *tx, const struct application *app)
{
    struct request_size sum = {0}, one;
    db_rows_auto rows =
        DB_QUERY(tx,
                 "SELECT coalesce(approved_gpu_s, gpu_s), coalesce(approved_gpus, gpus),"
                 " coalesce(approved_subsidy, subsidy) FROM applications WHERE organisation = ?1"
                 " AND id != ?2 AND decided_by != 'committee'"
                 " AND (is_open OR (state = 'approved' AND awarded_at > ?3))",
                 db_text(app->organisation), db_int(app->id),
                 db_int(tx->now_s - tx->policy->applications.window_s));
    while (DB_NEXT(&rows, into_int(&one.gpu_s), into_int(&one.gpus), into_int(&one.subsidy))) {
        sum.gpu_s = min64(sum.gpu_s + one.gpu_s, MONEY_MAX);
        sum.gpus += one.gpus;
        sum.subsidy = min64(sum.subsidy + one.subsidy, MONEY_MAX);
    }
    return sum;
}

static int choose_route(struct tx *tx, struct draft *draft, struct error *err)
{
    const struct application *app = &draft->app;
    struct routing_facts facts = {
        .category = draft->category,
        .grounds = tenant_grounds(tx, app->tenant),
        .subsidy_bp = app->asked.subsidy_bp,
        .own = {app->asked.gpu_s, app->asked.gpus, application_value(app, app->asked)},
        .earlier = add_up_small_requests(tx, app),
    };
    buf_auto why = {0};
    draft->route = routing_choose(&tx->policy->applications, &facts, &why);
    draft->route_reason = arena_strdup(tx->arena, buf_text(&why));
    if (!draft->route)
        return fail_with(err, ERROR_REFUSED, "no_route", "%s Ask for less.", draft->route_reason);
    return 0;
}

static void schedule(struct tx *tx, struct draft *draft)
{
    const struct application_policy *policy = &tx->policy->applications;
    const struct review_route *route = draft->route;
    struct application *app = &draft->app;
    int64_t offset_s = tx->policy->utc_offset_s;
    app->route_fund = route->fund;
    app->quorum = route->decider == DECIDER_COMMITTEE ? policy->quorum : 1;
    app->publishes_at_s = draft->due_at_s = NONE;
    if (route->working_days != NONE)
        draft->due_at_s = calendar_after_working_days(&policy->calendar, route->working_days,
                                                      tx->now_s, offset_s);
    else if (route->decider == DECIDER_COMMITTEE)
        app->publishes_at_s = draft->due_at_s =
            calendar_publication(&policy->calendar, tx->now_s, offset_s);
}

static int check_dates(struct tx *tx, const struct application *app, struct error *err)
{
    int64_t earliest_s = max64(max64(tx->now_s, app->starts_at_s), app->publishes_at_s);
    if (app->ends_at_s == NONE)
        return fail_on(err, ERROR_MALFORMED, "missing_field", "ends_at",
                       "`ends_at` is missing. Say when the quota should end.");
    if (app->ends_at_s > earliest_s)
        return 0;
    if (app->tops_up)
        return fail_on(err, ERROR_REFUSED, "quota_ended", "tops_up",
                       "The quota `%s` ends before this can be decided, at %s. Renew it instead.",
                       app->tops_up, timestamp_text(earliest_s).s);
    return fail_field(err, "ends_at", "`ends_at` must be after %s, the earliest that it can start.",
                      timestamp_text(earliest_s).s);
}

static int require_room(struct tx *tx, const struct application *app, struct error *err)
{
    int64_t open = 0;
    DB_GET(tx, "SELECT count(*) FROM applications WHERE organisation = ?1 AND is_open AND id != ?2",
           db_text(app->organisation), db_int(app->id), into_int(&open));
    if (open >= tx->policy->applications.max_open)
        return fail_with(err, ERROR_REFUSED, "too_many",
                         "An organisation can have %" PRId64 " open applications. Withdraw one, or "
                         "wait for a decision.",
                         tx->policy->applications.max_open);
    return 0;
}

static void store(struct tx *tx, const struct draft *draft)
{
    const struct application *app = &draft->app;
    int64_t subsidy = application_value(app, app->asked);
    const char *decider = decider_names[draft->route->decider];
    DB_RUN(tx,
           "INSERT OR REPLACE INTO applications (id, revision, tenant, organisation, category,"
           " state, form, purpose, renews, tops_up, submitted_at, starts_at, ends_at, gpu_s, gpus,"
           " subsidy_bp, subsidy, gpu_amount, other_amount, route, decided_by, route_reason,"
           " route_fund, quorum, due_at, by_round) VALUES (?1, ?2, ?3, ?4, ?5, 'under_review', ?6,"
           " ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24,"
           " ?25)",
           db_int(app->id), db_int(app->revision), db_text(app->tenant), db_text(app->organisation),
           db_text(draft->category), db_json(tx, draft->form), db_text(draft->purpose),
           db_text(app->renews), db_text(app->tops_up), db_int(tx->now_s), db_int(app->starts_at_s),
           db_int(app->ends_at_s), db_int(app->asked.gpu_s), db_int(app->asked.gpus),
           db_int(app->asked.subsidy_bp), db_int(subsidy), db_int(app->gpu_amount),
           db_int(app->other_amount), db_text(draft->route->id), db_text(decider),
           db_text(draft->route_reason), db_text(app->route_fund), db_int(app->quorum),
           db_int(draft->due_at_s), db_int(app->publishes_at_s != NONE));
    LEDGER_APPEND(tx, "application", entry_application(app->id),
                  entry_int("revision", app->revision), entry_text("tenant", app->tenant),
                  entry_text("renews", app->renews), entry_text("tops_up", app->tops_up),
                  entry_time("starts_at", app->starts_at_s), entry_time("ends_at", app->ends_at_s),
                  entry_int("gpu_seconds", app->asked.gpu_s), entry_int("gpus", app->asked.gpus),
                  entry_money("bill", app->gpu_amount + app->other_amount),
                  entry_percent("subsidy_percent", app->asked.subsidy_bp),
                  entry_money("subsidy", subsidy), entry_text("route", draft->route->id),
                  entry_text("decided_by", decider),
                  entry_time("decision_due_at", draft->due_at_s));
}

static int submit(struct tx *tx, struct draft *draft, struct error *err)
{
    struct application *app = &draft->app;
    if (tenant_require_eligible(tx, app->tenant, err) < 0 ||
        tenant_require_active(tx, app->tenant, err) < 0 || require_room(tx, app, err) < 0 ||
        follow_quota(tx, app, err) < 0 || price(tx, draft, err) < 0 ||
        choose_route(tx, draft, err) < 0)
        return -1;
    schedule(tx, draft);
    if (check_dates(tx, app, err) < 0)
        return -1;
    store(tx, draft);
    if (draft->route->decider == DECIDER_AUTOMATIC)
        award_approve(tx, app, app->asked);
    else
        application_set_state(tx, app, APPLICATION_UNDER_REVIEW, NULL);
    return 0;
}

static int post_application(struct request *req)
{
    struct draft draft = {.app = {.id = req->tx->size, .revision = 1}, .form = req->body};
    if (read_form(req, &draft) < 0 || submit(req->tx, &draft, &req->err) < 0)
        return -1;
    application_warn(req, &draft.app);
    return application_reply(req, 201, &draft.app);
}

static int patch_application(struct request *req)
{
    struct application before;
    const char *text = "";
    if (application_find(req, &before) < 0)
        return -1;
    DB_GET(req->tx, "SELECT form FROM applications WHERE id = ?1", db_int(before.id),
           into_text(&text));
    json_auto_t *form = fields_parse(text, strlen(text), &req->err);
    if (!form)
        return -1;
    json_object_set_new(form, "tenant", json_string(before.tenant));
    json_object_update(form, req->body);

    struct draft draft = {
        .app = {.id = before.id, .revision = before.revision + 1, .state = before.state},
        .form = form};
    if (read_form(req, &draft) < 0 ||
        application_require(&before, before.state == APPLICATION_CHANGES_REQUESTED,
                            "one whose reviewers asked for changes can be revised", &req->err) < 0)
        return -1;
    if (!text_equal(draft.app.tenant, before.tenant))
        return fail_field(&req->err, "tenant", "For another `tenant`, make a new application.");
    if (submit(req->tx, &draft, &req->err) < 0)
        return -1;
    application_warn(req, &draft.app);
    return application_reply(req, 200, &draft.app);
}

static int post_withdrawal(struct request *req)
{
    struct application app;
    if (read_no_body(req) < 0 || application_find(req, &app) < 0 ||
        application_require(&app, application_is_open(&app), "an open one can be withdrawn",
                            &req->err) < 0)
        return -1;
    application_set_state(req->tx, &app, APPLICATION_WITHDRAWN, NULL);
    application_announce(req->tx, &app, "application_withdrawn",
                         arena_printf(req->tx->arena, "was withdrawn by %s.", req->actor.user));
    return application_reply(req, 200, &app);
}

const struct route application_writes[] = {
    {"POST", "/v1/applications", ROLE_MANAGER, post_application, .has_dry_run = true},
    {"PATCH", "/v1/applications/{application}", ROLE_MANAGER, patch_application,
     .has_dry_run = true},
    {"POST", "/v1/applications/{application}/withdraw", ROLE_ADMIN | ROLE_MANAGER, post_withdrawal},
    {0},
};
