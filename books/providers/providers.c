#include "books/providers/providers.h"

#include "books/core/ids.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/core/timers.h"
#include "books/people/names.h"
#include "books/providers/fleet_days.h"
#include "common/timestamp.h"
#include "policy/outcome.h"

struct provider {
    const char *id, *name, *state;
    int64_t starts_at_s, ends_at_s; /* of its term; the end may be NONE */
};

const struct view provider_view = {
    .key = "id",
    .searched = {"id", "name"},
    .row = "json_object('id', id, 'name', name, 'state', state, 'starts_at', timestamp(starts_at),"
           " 'ends_at', timestamp(ends_at), 'attempts_started', started,"
           " 'attempts_started_late', started_late, 'attempts_withdrawn', withdrawn,"
           " 'attempts_declined', declined, 'attempts_node_failed', node_failed,"
           " 'attempts_lost', lost, 'created_at', timestamp(created_at))",
    .from = "providers",
};

void provider_record_start(struct tx *tx, const char *provider, int64_t delay_s)
{
    DB_CHANGE_ONE(tx,
                  "UPDATE providers SET started = started + 1, started_late = started_late + ?2"
                  " WHERE id = ?1",
                  db_text(provider), db_int(delay_s > tx->policy->providers.late_start_s));
}

void provider_record_outcome(struct tx *tx, const char *provider, const char *outcome)
{
    if (!outcome_is_dropped(outcome))
        return;
    DB_RUN(tx,
           "UPDATE providers SET withdrawn = withdrawn + (?2 = 'withdrawn'),"
           " declined = declined + (?2 = 'declined'), lost = lost + (?2 = 'lost'),"
           " node_failed = node_failed + (?2 = 'node_failed') WHERE id = ?1",
           db_text(provider), db_text(outcome));
}

static bool provider_load(struct tx *tx, const char *id, struct provider *p)
{
    return DB_GET(tx, "SELECT id, name, state, starts_at, ends_at FROM providers WHERE id = ?1",
                  db_text(id), into_text(&p->id), into_text(&p->name), into_text(&p->state),
                  into_int(&p->starts_at_s), into_int(&p->ends_at_s));
}

static int end_term(struct tx *tx, const char *id, struct error *err);
const struct timer_kind provider_end_timer = {TIMER_PROVIDER_END, end_term};

static void provider_store(struct tx *tx, const struct provider *p)
{
    fleet_days_before_change(tx, p->id, NULL);
    DB_CHANGE_ONE(tx,
                  "INSERT INTO providers (id, name, state, starts_at, ends_at, created_at)"
                  " VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
                  " ON CONFLICT DO UPDATE SET name = ?2, state = ?3, starts_at = ?4, ends_at = ?5",
                  db_text(p->id), db_text(p->name), db_text(p->state), db_int(p->starts_at_s),
                  db_int(p->ends_at_s), db_int(tx->now_s));
    fleet_days_after_change(tx, p->id, NULL);
    timer_set(tx, TIMER_PROVIDER_END, p->id, text_equal(p->state, "ended") ? NONE : p->ends_at_s);
    name_record(tx, NAME_OF_PROVIDER, p->id, p->name, tx->size);
    LEDGER_APPEND(tx, "provider", entry_text("provider", p->id), entry_text("name", p->name),
                  entry_text("state", p->state), entry_time("starts_at", p->starts_at_s),
                  entry_time("ends_at", p->ends_at_s));
}

static int end_term(struct tx *tx, const char *id, struct error *err)
{
    struct provider provider;
    if (!provider_load(tx, id, &provider))
        return not_found(err, "", "provider", id);
    provider.state = "ended";
    provider_store(tx, &provider);
    return 0;
}

static int check_term(struct tx *tx, const struct provider *provider, struct error *err)
{
    if (provider->ends_at_s == NONE || text_equal(provider->state, "ended"))
        return 0;
    int64_t months = tx->policy->providers.max_term_months;
    int64_t latest_s = months_after(provider->starts_at_s, months, tx->policy->utc_offset_s);
    if (provider->ends_at_s <= tx->now_s || provider->ends_at_s > latest_s)
        return fail_field(err, "ends_at",
                          "`ends_at` must be after now and by %s: a term is %" PRId64
                          " months at most, its extensions included.",
                          timestamp_text(latest_s).s, months);
    return 0;
}

static int post_provider(struct request *req)
{
    struct tx *tx = req->tx;
    struct provider provider = {.state = "empanelled", .starts_at_s = tx->now_s, .ends_at_s = NONE};
    if (READ_BODY(req, field_id("id", &provider.id), field_name("name", &provider.name),
                  optional(field_time("ends_at", &provider.ends_at_s))) < 0 ||
        check_term(tx, &provider, &req->err) < 0)
        return -1;
    if (provider_load(tx, provider.id, &(struct provider){0}))
        return fail_id_taken(tx, NULL, ID_OF_PROVIDER, provider.id, &req->err);
    provider_store(tx, &provider);
    return reply_view(req, 201, &provider_view, db_text(provider.id));
}

static int patch_provider(struct request *req)
{
    static const char *const states[] = {"empanelled", "suspended", "ended", NULL};
    struct tx *tx = req->tx;
    struct provider provider;
    if (!provider_load(tx, req->params[0], &provider))
        return not_found(&req->err, "", "provider", req->params[0]);
    bool had_ended = text_equal(provider.state, "ended");
    if (READ_BODY(req, optional(field_name("name", &provider.name)),
                  optional(field_choice("state", &provider.state, states)),
                  clearable(field_time("ends_at", &provider.ends_at_s))) < 0)
        return -1;

    bool has_ended = text_equal(provider.state, "ended");
    if (req->hooks && has_ended && json_object_get(req->body, "ends_at") &&
        (provider.ends_at_s == NONE ? had_ended : provider.ends_at_s > tx->now_s))
        return fail_field(&req->err, "ends_at",
                          "A provider that has ended has no term to run. To give it one, renew it, "
                          "which makes it empanelled.");
    if (has_ended && !had_ended)
        provider.ends_at_s = tx->now_s;
    if (had_ended && !has_ended)
        provider.starts_at_s = tx->now_s;
    if (had_ended && !has_ended && !json_object_get(req->body, "ends_at") &&
        provider.ends_at_s != NONE && provider.ends_at_s <= tx->now_s)
        return fail_field(&req->err, "ends_at",
                          "Its term ended at %s. Renew it, with a new `ends_at`.",
                          timestamp_text(provider.ends_at_s).s);
    if (check_term(tx, &provider, &req->err) < 0)
        return -1;
    provider_store(tx, &provider);
    return reply_view(req, 200, &provider_view, db_text(provider.id));
}

const struct route provider_writes[] = {
    {"POST", "/v1/providers", ROLE_ADMIN, post_provider},
    {"PATCH", "/v1/providers/{provider}", ROLE_ADMIN, patch_provider},
    {0},
};
