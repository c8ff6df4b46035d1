/* An application that cannot be granted is still accepted, since an administrator may yet remove
 * the obstacle. But its sender is told. */
#include "books/applications/application.h"
#include "common/money.h"
#include "common/timestamp.h"

static void warn_of_subsidy(struct request *req, const struct application *app)
{
    int64_t ceiling_bp = req->tx->policy->applications.subsidy_ceiling_bp;
    int64_t subsidy = application_value(app, app->asked);
    if (app->asked.subsidy_bp > ceiling_bp)
        request_warn(req,
                     "A subsidy of %s%% is above the ceiling of %s%%. Only an administrator's "
                     "exception can grant it.",
                     hundredths_text(app->asked.subsidy_bp).s, hundredths_text(ceiling_bp).s);
    /* What a fund has left is not for tenants to learn. */
    if (subsidy > 0 && !DB_GET(req->tx, "SELECT 1 FROM funds WHERE budget >= ?1", db_int(subsidy)))
        request_warn(req, "No fund of this programme is as large as the subsidy of %s.",
                     money_text(subsidy).s);
}

static void warn_of_quorum(struct request *req, const struct application *app)
{
    int64_t reviewers = 0;
    DB_GET(
        req->tx,
        "SELECT count(*) FROM users u WHERE u.role = 'reviewer' AND state = 'active' AND NOT EXISTS"
        " (SELECT 1 FROM interests WHERE reviewer = u.id AND organisation = ?1)",
        db_text(app->organisation), into_int(&reviewers));
    if (app->state == APPLICATION_UNDER_REVIEW && reviewers < app->quorum)
        request_warn(
            req,
            "It needs %" PRId64
            " %s, and the programme has too few reviewers who can give %s. Tell an administrator.",
            app->quorum, app->quorum == 1 ? "vote" : "votes", app->quorum == 1 ? "it" : "them");
}

static void warn_of_hardware(struct request *req, const struct application *app)
{
    struct tx *tx = req->tx;
    const char *model;
    db_rows_auto rows = DB_QUERY(
        tx,
        "SELECT DISTINCT model FROM bill_lines l WHERE application = ?1 AND model IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM node_kinds WHERE model = l.model AND gpus > 0)",
        db_int(app->id));
    while (DB_NEXT(&rows, into_text(&model)))
        request_warn(req, "No cluster has GPUs of the model `%s` at present.", model);

    int64_t term_s =
        app->ends_at_s - max64(max64(tx->now_s, app->starts_at_s), app->publishes_at_s);
    if (!app->tops_up && app->asked.gpu_s / app->asked.gpus > term_s)
        request_warn(req,
                     "Running %" PRId64
                     " at once, at most %s of the %s GPU-hours could be used by `ends_at`.",
                     app->asked.gpus, hours_text(app->asked.gpus * term_s).s,
                     hours_text(app->asked.gpu_s).s);
}

void application_warn(struct request *req, const struct application *app)
{
    warn_of_subsidy(req, app);
    warn_of_quorum(req, app);
    warn_of_hardware(req, app);
}
