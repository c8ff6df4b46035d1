#include "books/providers/rates.h"

#include "books/core/subjects.h"
#include "policy/shape.h"

// clang-format off
const struct view rate_view = {
    .key = "r.entry",
    .key_is_number = true,
    .table = "rates r",
    .searched = {"r.instance_type", "t.model"},
    .row = "json_object('instance_type', r.instance_type, 'model', t.model, 'gpus', t.gpus,"
           " 'fraction', m.fraction, 'on_demand', money(r.on_demand),"
           " 'reserved_1m', money(r.reserved_1m), 'reserved_6m', money(r.reserved_6m),"
           " 'reserved_12m', money(r.reserved_12m), 'effective_from', timestamp(r.effective_from),"
           " 'state', CASE WHEN EXISTS (SELECT 1 FROM rates WHERE instance_type = r.instance_type"
           "  AND effective_from = r.effective_from AND entry > r.entry) THEN 'replaced'"
           " WHEN r.retired THEN 'retired' WHEN r.effective_from > ?1 THEN 'upcoming'"
           " WHEN r.entry = " RATE_IN_FORCE("r.instance_type", "?1") " THEN 'in_force' ELSE 'past' END)",
    .from = "rates r JOIN instance_types t ON t.id = r.instance_type"
            " JOIN models m ON m.id = t.model",
};
// clang-format on

bool rate_load(struct tx *tx, const char *instance_type, int64_t at_s, struct bid *prices)
{
    return DB_GET(tx,
                  "SELECT on_demand, reserved_1m, reserved_6m, reserved_12m FROM rates"
                  " WHERE entry = " RATE_IN_FORCE("?1", "?2"),
                  db_text(instance_type), db_int(at_s), INTO_PRICES(prices));
}

static int fail_unpriced(const char *model, int64_t gpus, const char *named,
                         const struct instance_type *types, size_t count, struct error *err)
{
    if (count == 0 && named)
        return fail_on(err, ERROR_REFUSED, "unsatisfiable", "instance_type",
                       "No rate in force names `%s` as an instance type of %s. See `gpupool rates "
                       "list`.",
                       named, model);
    if (count == 0)
        return fail_on(err, ERROR_REFUSED, "unsatisfiable", "model",
                       "No rate in force names the model `%s`. See `gpupool rates list`.", model);
    buf_auto sizes = {0};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || types[i].gpus != types[i - 1].gpus)
            buf_printf(&sizes, "%s%" PRId64, i ? " or " : "", types[i].gpus);
    return fail_on(err, ERROR_REFUSED, "unsatisfiable", "gpus",
                   "%s comes in instances of %s GPUs, which cannot make %" PRId64
                   ". Ask for a multiple.",
                   named ? named : model, buf_text(&sizes), gpus);
}

/* The model's types that have a rate in force, the smallest first. Returns how many there are. */
static size_t load_types(struct tx *tx, const char *model,
                         struct instance_type all[TYPES_OF_MODEL_MAX], int64_t *parts)
{
    struct instance_type type;
    size_t count = 0;
    db_rows_auto rows = DB_QUERY(tx,
                                 "SELECT t.id, t.gpus, r.on_demand, m.parts FROM instance_types t"
                                 " JOIN models m ON m.id = t.model"
                                 " JOIN rates r ON r.entry = " RATE_IN_FORCE(
                                     "t.id", "?2") " WHERE t.model = ?1 ORDER BY t.gpus, t.id",
                                 db_text(model), db_int(tx->now_s));
    while (count < TYPES_OF_MODEL_MAX && DB_NEXT(&rows, into_text(&type.id), into_int(&type.gpus),
                                                 into_int(&type.rate), into_int(parts)))
        all[count++] = type;
    return count;
}

int rate_price(struct tx *tx, const char *model, int64_t gpus, const char *instance_type,
               struct price *price, int64_t *weight, struct error *err)
{
    struct instance_type all[TYPES_OF_MODEL_MAX];
    int64_t parts = GPU_PARTS;
    size_t count = load_types(tx, model, all, &parts), named = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (text_equal(all[i].id, instance_type))
            named = i;
    *weight = pricing_weight(all, count, gpus);

    const struct instance_type *types = named == SIZE_MAX ? all : &all[named];
    if (instance_type)
        count = named != SIZE_MAX;
    const struct instance_type *chosen = pricing_choose(types, count, gpus);
    if (!chosen)
        return fail_unpriced(model, gpus, instance_type, types, count, err);
    *price = (struct price){model, chosen->id, gpus, gpus / chosen->gpus, chosen->rate, parts};
    return 0;
}

bool rate_price_smaller(struct tx *tx, struct price *price)
{
    struct instance_type all[TYPES_OF_MODEL_MAX];
    size_t count = load_types(tx, price->model, all, &price->parts);
    while (count > 0 && all[count - 1].gpus >= price->gpus / price->instances)
        count--;
    const struct instance_type *chosen = pricing_choose(all, count, price->gpus);
    if (!chosen)
        return false;
    price->instance_type = chosen->id;
    price->instances = price->gpus / chosen->gpus;
    price->rate = chosen->rate;
    return true;
}
