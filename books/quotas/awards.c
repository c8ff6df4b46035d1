#include "books/quotas/awards.h"

#include "books/people/tenants.h"

/* An ended award's jobs may still release holds or be refunded, and the fund gets that too. So what
 * its end took back is worked out when it is read. */
#define LEFT_OVER(amount, award) "(SELECT sum(" amount ") FROM quotas WHERE award = " award ")"
#define GPU_S_LEFT_OVER(award) LEFT_OVER("limit_gpu_s - used_gpu_s - held_gpu_s", award)
#define SUBSIDY_LEFT_OVER(award) LEFT_OVER("subsidy_cap - subsidy_used - subsidy_held", award)

// clang-format off
/* Ids and free text can spell a person's name, so the only ones shown are an organisation's. It is
 * named only if the policy says of its category then, and of its category now, that it is not an
 * individual's. A category that has left the policy says nothing, and so names nobody. */
const struct view award_view = {
    .key = "a.number",
    .key_is_number = true,
    .table = "awards a",
    .searched = {"t.id", "t.name", "a.category", "replace(a.category, '-', ' ')", "a.models"},
    .row = "json_object('number', a.number, 'kind', a.kind, 'awarded_at', timestamp(a.awarded_at),"
           " 'organisation', t.id, 'name', t.name, 'category', a.category,"
           " 'models', json(coalesce(a.models, '[]')), 'gpus', a.gpus,"
           " 'gpu_seconds', coalesce(-" GPU_S_LEFT_OVER("a.ended_award") ", a.gpu_s),"
           " 'starts_at', timestamp(a.starts_at), 'ends_at', timestamp(a.ends_at),"
           " 'bill', money(a.bill), 'subsidy_percent', json(percent(a.subsidy_bp)),"
           " 'subsidy', money(coalesce(-" SUBSIDY_LEFT_OVER("a.ended_award") ", a.subsidy)),"
           " 'exception_percent', json(percent(a.exception_bp)))",
    .from = "awards a LEFT JOIN tenants t ON t.id = a.organisation"
            " AND EXISTS (SELECT 1 FROM categories WHERE id = a.category AND NOT individual)"
            " AND EXISTS (SELECT 1 FROM categories WHERE id = t.category AND NOT individual)",
};
// clang-format on

void award_register(struct tx *tx, const struct quota *quota, const struct award *award)
{
    json_auto_t *models = allowed_to_json(award->models);
    struct organisation organisation = tenant_organisation(tx, quota->tenant);
    DB_CHANGE_ONE(
        tx,
        "INSERT INTO awards (kind, awarded_at, organisation, category, models, gpus,"
        " gpu_s, starts_at, ends_at, bill, subsidy_bp, subsidy, exception_bp, ended_award)"
        " VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, 0), ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)",
        db_text(award->kind), db_int(tx->now_s), db_text(organisation.id),
        db_text(organisation.category), db_json(tx, models), db_int(award->gpus),
        db_int(award->gpu_s), db_int(quota->starts_at_s), db_int(quota->ends_at_s),
        db_int(award->bill), db_int(award->subsidy_bp), db_int(award->subsidy),
        db_int(award->exception_bp), db_text(award->is_end ? quota->id : NULL));
}

static struct award change_of(const char *kind, const struct quota *quota, int64_t gpu_s,
                              int64_t subsidy)
{
    return (struct award){
        .kind = kind,
        .models = quota->models,
        .gpus = quota->max_gpus,
        .gpu_s = gpu_s,
        .subsidy_bp = quota->subsidy_bp,
        .subsidy = subsidy,
        .bill = NONE,
        .exception_bp = NONE,
    };
}

void award_register_direct(struct tx *tx, const struct quota *before, const struct quota *quota)
{
    struct award award =
        change_of(before->id ? "change" : "grant", quota, quota->limit_gpu_s - before->limit_gpu_s,
                  quota->subsidy_cap - before->subsidy_cap);
    /* An end that comes now has a row of its own. */
    bool end_has_moved =
        quota->ends_at_s != before->ends_at_s && (tx->rules < 2 || quota->ends_at_s > tx->now_s);
    if (award.gpu_s != 0 || award.subsidy != 0 || quota->subsidy_bp != before->subsidy_bp ||
        end_has_moved || quota->max_gpus != before->max_gpus ||
        !allowed_equal(quota->models, before->models))
        award_register(tx, quota, &award);
}

void award_register_end(struct tx *tx, const struct quota *quota, bool lapsed)
{
    struct award award = change_of(lapsed ? "lapse" : "end", quota, 0, 0);
    award.is_end = true;
    if (tx->rules >= 2)
        award_register(tx, quota, &award);
}

void award_register_loss(struct tx *tx, const struct quota *quota, struct hold lost)
{
    struct award award = change_of("idle_loss", quota, -lost.gpu_s, -lost.subsidy);
    if (tx->rules >= 2)
        award_register(tx, quota, &award);
}

void award_register_revival(struct tx *tx, const struct quota *quota)
{
    struct award award = change_of("revival", quota, 0, 0);
    DB_GET(tx, "SELECT " GPU_S_LEFT_OVER("?1") ", " SUBSIDY_LEFT_OVER("?1"), db_text(quota->id),
           into_int(&award.gpu_s), into_int(&award.subsidy));
    if (DB_RUN(tx,
               "UPDATE awards SET gpu_s = -?2, subsidy = -?3, ended_award = NULL WHERE ended_award "
               "= ?1",
               db_text(quota->id), db_int(award.gpu_s), db_int(award.subsidy)))
        award_register(tx, quota, &award);
}
