/* Votes, declared interests and decisions. A reviewer has one vote on each revision, and none that
 * counts anywhere in a tree in which they have an interest. */
#include "books/applications/application.h"
#include "books/core/subjects.h"
#include "books/people/interests.h"
#include "books/people/tenants.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/pricing.h"
#include "policy/shape.h"

const struct view vote_view = {
    .key = "entry",
    .key_is_number = true,
    .row = "json_object('application', 'p' || application, 'revision', revision,"
           " 'reviewer', reviewer, 'verdict', verdict, 'reason', reason, 'gpu_seconds', gpu_s,"
           " 'gpus', gpus, 'subsidy_percent', json(percent(subsidy_bp)),"
           " 'counts', json(boolean(counts)), 'cast_at', timestamp(cast_at))",
    .from = "votes",
};

const struct view interest_view = {
    .key = "entry",
    .key_is_number = true,
    .table = "interests",
    .row = "json_object('reviewer', reviewer, 'tenant', tenant, 'organisation', organisation,"
           " 'reason', reason, 'declared_at', timestamp(declared_at))",
    .from = "interests",
};

/* Also gathers the reasons, in an order that does not tell who gave which. */
static struct vote tally(struct tx *tx, const struct application *app, struct buf *reasons)
{
    int64_t room = 0;
    DB_GET(tx, "SELECT count(*) FROM votes WHERE application = ?1", db_int(app->id),
           into_int(&room));
    struct vote *votes = ARENA_NEW(tx->arena, struct vote, (size_t)room);
    size_t count = 0;
    struct terms terms;
    const char *verdict, *reason;
    db_rows_auto rows = DB_QUERY(tx,
                                 "SELECT verdict, reason, gpu_s, gpus, subsidy_bp FROM votes"
                                 " WHERE application = ?1 AND revision = ?2 AND counts"
                                 " ORDER BY verdict, reason",
                                 db_int(app->id), db_int(app->revision));
    while (DB_NEXT(&rows, into_text(&verdict), into_text(&reason), into_int(&terms.gpu_s),
                   into_int(&terms.gpus), into_int(&terms.subsidy_bp))) {
        buf_printf(reasons, "%s%s", count ? " / " : "", reason);
        votes[count++] = (struct vote){(enum verdict)choice_index(verdict_names, verdict), terms};
    }
    return tally_votes(votes, count, app->quorum);
}

/* False, and no change, without a quorum. */
static bool decide(struct tx *tx, struct application *app)
{
    buf_auto reasons = {0};
    struct vote outcome = tally(tx, app, &reasons);
    if (outcome.verdict == VERDICT_NO_QUORUM)
        return false;
    if (outcome.verdict == VERDICT_APPROVE) {
        award_approve(tx, app, outcome.terms);
        return true;
    }
    bool refused = outcome.verdict == VERDICT_REFUSE;
    DB_CHANGE_ONE(tx, "UPDATE applications SET decided_at = ?2 WHERE id = ?1", db_int(app->id),
                  db_int(tx->now_s));
    application_set_state(tx, app, refused ? APPLICATION_REFUSED : APPLICATION_CHANGES_REQUESTED,
                          NULL);
    application_announce(tx, app, refused ? "application_refused" : "application_changes_requested",
                         arena_printf(tx->arena, "%s: %s", refused ? "is refused" : "needs changes",
                                      buf_text(&reasons)));
    return true;
}

/* Its votes go with it. */
static void pass_to_next_round(struct tx *tx, struct application *app)
{
    int64_t offset_s = tx->policy->utc_offset_s;
    app->publishes_at_s =
        calendar_next_publication(&tx->policy->applications.calendar, tx->now_s, offset_s);
    DB_CHANGE_ONE(tx, "UPDATE applications SET due_at = ?2 WHERE id = ?1", db_int(app->id),
                  db_int(app->publishes_at_s));
    application_set_state(tx, app, APPLICATION_UNDER_REVIEW, NULL);
    application_announce(
        tx, app, "application_deferred",
        arena_printf(tx->arena, "had too few votes, and passes to the round published on %.10s.",
                     timestamp_text(app->publishes_at_s + offset_s).s));
}

static int fall_due(struct tx *tx, const char *id, struct error *err)
{
    struct application app;
    if (!application_load(tx, numbered_id_parse('p', id), &app))
        return not_found(err, "", "application", id);
    if (tx->now_s >= app.ends_at_s)
        application_expire(tx, &app);
    else if (!decide(tx, &app))
        pass_to_next_round(tx, &app);
    return 0;
}

const struct timer_kind application_timer = {TIMER_APPLICATION, fall_due};

/* A term that is NONE was not given: an approval then gives all that was asked. */
static int settle_term(const char *field, bool approves, int64_t asked, int64_t *term,
                       struct error *err)
{
    if (*term != NONE && !approves)
        return fail_field(err, field, "`%s` goes only with an approval.", field);
    if (*term > asked)
        return fail_field(err, field, "`%s` can be less than was asked for, but not more.", field);
    if (*term == NONE && approves)
        *term = asked;
    return 0;
}

static int read_vote(struct request *req, const struct application *app, struct vote *vote,
                     const char **reason)
{
    const char *verdict;
    int64_t gpu_hours = NONE, revision = app->revision;
    struct terms asked = app->asked, *terms = &vote->terms;
    *terms = (struct terms){NONE, NONE, NONE};
    if (READ_BODY(req, field_choice("verdict", &verdict, verdict_names),
                  field_text("reason", reason, REASON_MAX_CHARACTERS),
                  optional(field_int("gpu_hours", &gpu_hours, 1, QUOTA_HOURS_MAX)),
                  optional(field_int("gpus", &terms->gpus, 1, JOB_GPUS_MAX)),
                  optional(field_percent("subsidy_percent", &terms->subsidy_bp)),
                  optional(field_int("revision", &revision, 1, INT64_MAX))) < 0)
        return -1;
    if (revision != app->revision)
        return fail_changed(
            &req->err, "revision",
            "You read revision %" PRId64 ", but this is revision %" PRId64
            ". It asks for %s GPU-hours and a subsidy of %s. Read it again, and then vote.",
            revision, app->revision, hours_text(asked.gpu_s).s,
            money_text(application_value(app, asked)).s);
    vote->verdict = (enum verdict)choice_index(verdict_names, verdict);
    if (gpu_hours != NONE)
        terms->gpu_s = gpu_hours * HOUR_S;
    bool approves = vote->verdict == VERDICT_APPROVE;
    if (settle_term("gpu_hours", approves, asked.gpu_s, &terms->gpu_s, &req->err) < 0 ||
        settle_term("gpus", approves, asked.gpus, &terms->gpus, &req->err) < 0)
        return -1;
    return settle_term("subsidy_percent", approves, asked.subsidy_bp, &terms->subsidy_bp,
                       &req->err);
}

static int post_vote(struct request *req)
{
    struct tx *tx = req->tx;
    struct application app;
    struct vote vote;
    const char *reason, *reviewer = req->actor.user;
    if (application_find(req, &app) < 0 || read_vote(req, &app, &vote, &reason) < 0 ||
        application_require_vote(tx, &app, reviewer, &req->err) < 0)
        return -1;
    const char *verdict = verdict_names[vote.verdict];
    int64_t entry = LEDGER_APPEND(
        tx, "vote", entry_application(app.id), entry_int("revision", app.revision),
        entry_text("reviewer", reviewer), entry_text("verdict", verdict),
        entry_int("gpu_seconds", vote.terms.gpu_s), entry_int("gpus", vote.terms.gpus),
        entry_percent("subsidy_percent", vote.terms.subsidy_bp), entry_text("reason", reason));
    DB_RUN(tx,
           "INSERT INTO votes (entry, application, revision, reviewer, verdict, reason, gpu_s,"
           " gpus, subsidy_bp, cast_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
           db_int(entry), db_int(app.id), db_int(app.revision), db_text(reviewer), db_text(verdict),
           db_text(reason), db_int(vote.terms.gpu_s), db_int(vote.terms.gpus),
           db_int(vote.terms.subsidy_bp), db_int(tx->now_s));
    if (app.publishes_at_s == NONE)
        decide(tx, &app);
    return application_reply(req, 201, &app);
}

/* It cannot be taken back, or a reviewer could step out for one vote and in for the next. */
static int post_interest(struct request *req)
{
    struct tx *tx = req->tx;
    const char *tenant, *reason, *reviewer = req->actor.user;
    if (READ_BODY(req, field_id("tenant", &tenant),
                  field_text("reason", &reason, REASON_MAX_CHARACTERS)) < 0)
        return -1;
    const char *organisation = tenant_organisation(tx, tenant).id;
    if (!organisation)
        return not_found(&req->err, "tenant", "tenant", tenant);
    if (DB_GET(tx, "SELECT 1 FROM interests WHERE reviewer = ?1 AND organisation = ?2",
               db_text(reviewer), db_text(organisation)))
        return fail_on(&req->err, ERROR_CONFLICT, "already_exists", "tenant",
                       "You have declared an interest in %s already, which covers its whole tree.",
                       organisation);
    int64_t struck = DB_RUN(tx,
                            "UPDATE votes SET counts = 0 WHERE reviewer = ?1"
                            " AND (application, revision) IN (SELECT id, revision FROM applications"
                            " WHERE organisation = ?2 AND state = 'under_review')",
                            db_text(reviewer), db_text(organisation));
    int64_t entry = LEDGER_APPEND(
        tx, "interest", entry_text("reviewer", reviewer), entry_text("tenant", tenant),
        entry_text("organisation", organisation), entry_int("votes_struck", struck));
    DB_RUN(tx,
           "INSERT INTO interests (entry, reviewer, tenant, organisation, reason, declared_at)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
           db_int(entry), db_text(reviewer), db_text(tenant), db_text(organisation),
           db_text(reason), db_int(tx->now_s));
    return reply_view(req, 201, &interest_view, db_int(entry));
}

const struct route vote_writes[] = {
    {"POST", "/v1/applications/{application}/votes", ROLE_REVIEWER, post_vote},
    {"POST", "/v1/interests", ROLE_REVIEWER, post_interest},
    {0},
};
