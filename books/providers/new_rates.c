/* Adding a rate, and retiring an instance type. The live pool takes no rate that could never apply,
 * and no second spelling of a type. */
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/providers/rates.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/shape.h"

#define RATES_MAX 2000
#define RATES_MAX_BYTES 1048576

struct rate {
    const char *instance_type, *model, *fraction;
    int64_t gpus, effective_from_s;
    struct bid prices;
    bool retired;
};

/* A model keeps the fraction of its first rate, or hours already counted would change meaning. */
static int name_model(struct tx *tx, struct rate *rate, struct error *err)
{
    const char *known;
    if (DB_GET(tx, "SELECT fraction FROM models WHERE id = ?1", db_text(rate->model),
               into_text(&known))) {
        if (rate->fraction && !text_equal(rate->fraction, known ? known : "1/1"))
            return fail_on(err, ERROR_CONFLICT, "instance_type_differs", "fraction",
                           "`%s` counts as %s of a GPU, which cannot change. Name a new model.",
                           rate->model, known ? known : "1/1");
        rate->fraction = known;
        return 0;
    }
    struct text implied = pricing_fraction_of_name(rate->model);
    if (!rate->fraction && *implied.s)
        rate->fraction = arena_strdup(tx->arena, implied.s);
    int64_t parts = rate->fraction ? pricing_fraction_parts(rate->fraction) : GPU_PARTS;
    if (parts == 0)
        return fail_field(
            err, "fraction",
            "`fraction` must be a part of one GPU, down to eighths, such as \"3/7\".");
    DB_RUN(tx, "INSERT INTO models (id, fraction, parts) VALUES (?1, ?2, ?3)", db_text(rate->model),
           db_text(rate->fraction), db_int(parts));
    return 0;
}

static int name_instance_type(struct tx *tx, const struct rate *rate, struct error *err)
{
    const char *model;
    int64_t gpus, count = 0;
    if (DB_GET(tx, "SELECT model, gpus FROM instance_types WHERE id = ?1",
               db_text(rate->instance_type), into_text(&model), into_int(&gpus))) {
        if (text_equal(model, rate->model) && gpus == rate->gpus)
            return 0;
        return fail_on(err, ERROR_CONFLICT, "instance_type_differs", "instance_type",
                       "`%s` is %" PRId64 " × %s, which cannot change. Name a new instance type.",
                       rate->instance_type, gpus, model);
    }
    DB_GET(tx, "SELECT count(*) FROM instance_types WHERE model = ?1", db_text(rate->model),
           into_int(&count));
    if (count >= TYPES_OF_MODEL_MAX)
        return fail_on(err, ERROR_REFUSED, "too_many", "instance_type",
                       "A model can have %d instance types. Use one that it has.",
                       TYPES_OF_MODEL_MAX);
    DB_RUN(tx, "INSERT INTO instance_types (id, model, gpus) VALUES (?1, ?2, ?3)",
           db_text(rate->instance_type), db_text(rate->model), db_int(rate->gpus));
    return 0;
}

/* The first of the type's rates to start after `after_s`. */
static bool load_next(struct tx *tx, const char *instance_type, int64_t after_s, struct rate *next)
{
    return DB_GET(
        tx,
        "SELECT effective_from, retired, on_demand, reserved_1m, reserved_6m, reserved_12m"
        " FROM rates WHERE instance_type = ?1 AND effective_from = (SELECT"
        " min(effective_from) FROM rates WHERE instance_type = ?1 AND effective_from > ?2)"
        " ORDER BY entry DESC LIMIT 1",
        db_text(instance_type), db_int(after_s), into_int(&next->effective_from_s),
        into_bool(&next->retired), INTO_PRICES(&next->prices));
}

/* It has a rate, now or to come, that no retirement follows. */
static bool is_on_offer(struct tx *tx, const char *instance_type)
{
    return rate_load(tx, instance_type, NEVER, &(struct bid){0});
}

/* Twins that an older release let in can still be repriced, and retired. */
static int require_no_twin(struct tx *tx, const char *instance_type, struct error *err)
{
    if (is_on_offer(tx, instance_type))
        return 0;
    db_rows_auto rows = DB_QUERY(tx, "SELECT id FROM instance_types WHERE id = ?1 COLLATE NOCASE",
                                 db_text(instance_type));
    for (const char *twin; DB_NEXT(&rows, into_text(&twin));)
        if (is_on_offer(tx, twin))
            return fail_on(err, ERROR_CONFLICT, "instance_type_differs", "instance_type",
                           "`%s` differs from `%s` only in its capitals. Write it that way, or "
                           "retire that type first.",
                           instance_type, twin);
    return 0;
}

static int require_to_apply(struct tx *tx, const struct rate *rate, struct error *err)
{
    int64_t latest_s = NONE;
    DB_GET(
        tx,
        "SELECT max(effective_from) FROM rates WHERE instance_type = ?1 AND effective_from <= ?2",
        db_text(rate->instance_type), db_int(tx->now_s), into_int(&latest_s));
    if (rate->effective_from_s >= latest_s)
        return 0;
    return fail_on(err, ERROR_REFUSED, "never_in_force", "effective_from",
                   "This would never apply, since %s has a later rate, from %s. Leave "
                   "`effective_from` out to start now.",
                   rate->instance_type, timestamp_text(latest_s).s);
}

static void warn_of_lost_terms(struct request *req, const struct rate *rate, const struct bid *last)
{
    for (size_t i = 0; i < PRICE_COUNT; i++)
        if (price_at(&rate->prices, i) == NONE && price_at(last, i) != NONE)
            request_warn(
                req, "`%s` is left out, so %s could no longer be booked for that term. It was %s.",
                price_names[i], rate->instance_type, money_text(price_at(last, i)).s);
}

/* A rate that was dated ahead has its own copy of each price that it was not meant to change. */
static void warn_of_undoing(struct request *req, const struct rate *rate, const struct bid *last)
{
    struct rate next;
    if (!load_next(req->tx, rate->instance_type, rate->effective_from_s, &next) || next.retired)
        return;
    struct text date = timestamp_text(next.effective_from_s);
    if (rate->retired) {
        request_warn(
            req,
            "%s has a rate from %s, and will be on offer again then. Retire it from that date too.",
            rate->instance_type, date.s);
        return;
    }
    for (size_t i = 0; i < PRICE_COUNT; i++) {
        int64_t was = price_at(last, i);
        if (price_at(&rate->prices, i) != was && price_at(&next.prices, i) == was)
            request_warn(req,
                         "%s has a rate from %s, when `%s` will go back to %s. To keep this "
                         "change, add a rate for that date too.",
                         rate->instance_type, date.s, price_names[i],
                         was == NONE ? "none" : money_text(was).s);
    }
}

/* A mistyped name makes a second type of the same size. */
static void warn_of_undercutting(struct request *req, const struct rate *rate)
{
    db_rows_auto rows =
        DB_QUERY(req->tx, "SELECT id FROM instance_types WHERE model = ?1 AND gpus = ?2",
                 db_text(rate->model), db_int(rate->gpus));
    struct bid other;
    for (const char *id; DB_NEXT(&rows, into_text(&id));) {
        if (!rate_load(req->tx, id, rate->effective_from_s, &other))
            continue;
        if (rate->prices.on_demand < other.on_demand)
            request_warn(req, "%s is new, and undercuts %s, which has the same GPUs for %s.",
                         rate->instance_type, id, money_text(other.on_demand).s);
        return;
    }
}

static void warn_of_slips(struct request *req, const struct rate *rate)
{
    struct tx *tx = req->tx;
    struct bid last = NO_PRICES;
    if (!DB_GET(tx, "SELECT 1 FROM instance_types WHERE id = ?1", db_text(rate->instance_type)))
        warn_of_undercutting(req, rate);
    else if (!rate_load(tx, rate->instance_type, rate->effective_from_s, &last) &&
             DB_GET(tx, "SELECT 1 FROM rates WHERE instance_type = ?1 AND effective_from <= ?2",
                    db_text(rate->instance_type), db_int(rate->effective_from_s)))
        request_warn(req, "%s was retired, and this offers it again.", rate->instance_type);
    if (rate->effective_from_s > tx->now_s &&
        DB_GET(tx, "SELECT 1 FROM rates WHERE instance_type = ?1 AND effective_from = ?2",
               db_text(rate->instance_type), db_int(rate->effective_from_s)))
        request_warn(req, "This replaces the rate that %s was to have from %s.",
                     rate->instance_type, timestamp_text(rate->effective_from_s).s);
    prices_warn_of_slips(req, rate->instance_type, &rate->prices, &last);
    warn_of_lost_terms(req, rate, &last);
    warn_of_undoing(req, rate, &last);
}

static int check_rate(struct request *req, const struct rate *rate)
{
    struct tx *tx = req->tx;
    if (DB_GET(tx, "SELECT 1 FROM rates WHERE instance_type = ?1 AND entry > ?2",
               db_text(rate->instance_type), db_int(tx->cause)))
        return fail_field(&req->err, "instance_type", "`%s` is listed twice. Give it one rate.",
                          rate->instance_type);
    if (req->hooks && (require_to_apply(tx, rate, &req->err) < 0 ||
                       (!rate->retired && require_no_twin(tx, rate->instance_type, &req->err) < 0)))
        return -1;
    warn_of_slips(req, rate);
    return 0;
}

static void rate_store(struct tx *tx, const struct rate *rate, int64_t entry)
{
    const struct bid *prices = &rate->prices;
    DB_RUN(tx,
           "INSERT INTO rates (entry, instance_type, effective_from, on_demand, reserved_1m,"
           " reserved_6m, reserved_12m, retired) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
           db_int(entry), db_text(rate->instance_type), db_int(rate->effective_from_s),
           db_int(prices->on_demand), db_int(prices->reserved_1m), db_int(prices->reserved_6m),
           db_int(prices->reserved_12m), db_int(rate->retired));
}

int rate_add(struct request *req, json_t *json, int64_t effective_from_s)
{
    struct tx *tx = req->tx;
    struct error *err = &req->err;
    struct rate rate = {.effective_from_s = effective_from_s, .prices = NO_PRICES};
    const struct bid *prices = &rate.prices;
    if (READ_FIELDS(json, err, field_name("instance_type", &rate.instance_type),
                    field_id("model", &rate.model), field_int("gpus", &rate.gpus, 1, NODE_GPUS_MAX),
                    optional(field_name("fraction", &rate.fraction)),
                    PRICE_FIELDS(&rate.prices)) < 0 ||
        check_rate(req, &rate) < 0 || name_model(tx, &rate, err) < 0 ||
        name_instance_type(tx, &rate, err) < 0)
        return -1;
    int64_t entry = LEDGER_APPEND(tx, "rate", entry_text("instance_type", rate.instance_type),
                                  entry_text("model", rate.model), entry_int("gpus", rate.gpus),
                                  entry_text("fraction", rate.fraction),
                                  entry_time("effective_from", rate.effective_from_s),
                                  entry_money("on_demand", prices->on_demand),
                                  entry_money("reserved_1m", prices->reserved_1m),
                                  entry_money("reserved_6m", prices->reserved_6m),
                                  entry_money("reserved_12m", prices->reserved_12m));
    rate_store(tx, &rate, entry);
    return 0;
}

static int retire(struct request *req, json_t *json, int64_t effective_from_s)
{
    struct tx *tx = req->tx;
    struct rate rate = {.effective_from_s = effective_from_s};
    if (READ_FIELDS(json, &req->err, field_name("instance_type", &rate.instance_type),
                    field_bool("retired", &rate.retired)) < 0)
        return -1;
    if (!rate_load(tx, rate.instance_type, effective_from_s, &rate.prices))
        return not_found(&req->err, "instance_type", "rate in force for", rate.instance_type);
    if (check_rate(req, &rate) < 0)
        return -1;
    rate_store(tx, &rate,
               LEDGER_APPEND(tx, "rate_retired", entry_text("instance_type", rate.instance_type),
                             entry_time("effective_from", effective_from_s)));
    return 0;
}

static int post_rates(struct request *req)
{
    int64_t effective_from_s = req->tx->now_s;
    json_t *rates, *item;
    size_t i;
    if (READ_BODY(req, optional(field_time("effective_from", &effective_from_s)),
                  field_array("rates", &rates, 1, RATES_MAX)) < 0)
        return -1;
    json_array_foreach (rates, i, item) {
        bool retires = json_is_true(json_object_get(item, "retired"));
        if ((retires ? retire : rate_add)(req, item, effective_from_s) < 0)
            return text_equal(req->err.code, "never_in_force")
                       ? -1
                       : fail_in_item(&req->err, "rates", i);
    }

    struct selection added = select_from(req->tx, &rate_view);
    select_where(&added, "r.entry > ?", db_int(req->tx->cause));
    return reply(req, 201,
                 json_pack("{ss so}", "effective_from", timestamp_text(effective_from_s).s, "rates",
                           select_all(&added)));
}

const struct route rate_writes[] = {
    {"POST", "/v1/rates", ROLE_ADMIN, post_rates, RATES_MAX_BYTES, .has_dry_run = true},
    {0},
};
