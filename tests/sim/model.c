#include "tests/sim/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/money.h"
#include "common/timestamp.h"

const struct type types[TYPES] = {
    {"big.1x", "big", 1, 7},
    {"big.4x", "big", 4, 7},
    {"small.1x", "small", 1, 7},
    {"slice.1x", "slice", 1, 2},
};

const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

int64_t int_in(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_integer(value) ? json_integer_value(value) : NONE;
}

int64_t money_in(const json_t *object, const char *name)
{
    const char *text = text_in(object, name);
    int64_t minor;
    return text && money_parse(text, &minor) ? minor : NONE;
}

int64_t percent_in(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? llround(json_number_value(value) * 100) : money_in(object, name);
}

int64_t time_in(const json_t *object, const char *name)
{
    const char *text = text_in(object, name);
    int64_t time_s;
    return text && timestamp_parse(text, &time_s) ? time_s : NONE;
}

int64_t id_number(const char *id)
{
    const char *digits = id ? strpbrk(id, "0123456789") : NULL;
    return digits ? strtoll(digits, NULL, 10) : NONE;
}

int64_t id_in(const json_t *object, const char *name)
{
    return id_number(text_in(object, name));
}

/* The settings are the default policy's. */
void model_init(struct model *model, bool is_traced)
{
    *model = (struct model){.is_traced = is_traced,
                            .stop_grace_s = 300,
                            .clock_skew_s = 60,
                            .discount_bp = 3000,
                            .half_life_s = 7 * DAY_S,
                            .restore_hold_s = 7 * DAY_S,
                            .closed_period = NONE};
}

void model_free(struct model *model)
{
    json_decref(model->cause_body);
    free(model->numbered);
    free(model->sent);
    arena_free(&model->arena);
}

struct sent *model_note_sent(struct model *model, struct message message)
{
    struct sent *sent = ARENA_NEW(&model->arena, struct sent, 1);

    message.nonce = arena_printf(&model->arena, "%016zu", model->sent_count);
    *sent = (struct sent){message, .entry = NONE, .first_sent_s = NONE};
    model->sent = xgrow(model->sent, &model->sent_capacity, model->sent_count + 1, sizeof sent);
    return model->sent[model->sent_count++] = sent;
}

struct sim_job *model_job(const struct model *model, int64_t number)
{
    return number >= 0 && number < model->ledger.size ? model->numbered[number].job : NULL;
}

struct sim_attempt *model_attempt(const struct model *model, int64_t number)
{
    return number >= 0 && number < model->ledger.size ? model->numbered[number].attempt : NULL;
}

struct sim_attempt *model_add_attempt(struct model *model, struct sim_job *job, const json_t *entry)
{
    struct sim_attempt *attempt = ARENA_NEW(&model->arena, struct sim_attempt, 1);

    *attempt = (struct sim_attempt){.job = job,
                                    .provider = id_in(entry, "provider"),
                                    .cluster = id_in(entry, "cluster"),
                                    .assigned_at_s = model->at_s,
                                    .time_limit_s = job->time_limit_s - job->metered_s,
                                    .stop_by_s = NEVER,
                                    .started_at_s = NONE,
                                    .through_s = NONE,
                                    .serial = model->attempts ? model->attempts->serial + 1 : 0,
                                    .older = model->attempts};
    snprintf(attempt->id.s, sizeof attempt->id.s, "a%" PRId64, int_in(entry, "entry"));
    return model->attempts = model->numbered[int_in(entry, "entry")].attempt = attempt;
}

bool model_knows(const struct model *model, const struct sim_attempt *attempt)
{
    return model_attempt(model, id_number(attempt->id.s)) == attempt;
}

struct sim_quota *model_award(struct model *model, int64_t quota)
{
    while (model->quotas[quota].parent != NONE)
        quota = model->quotas[quota].parent;
    return &model->quotas[quota];
}

bool model_is_within(const struct model *model, int64_t tenant, int64_t ancestor)
{
    while (tenant != NONE && tenant != ancestor)
        tenant = model->tenants[tenant].parent;
    return tenant == ancestor;
}

int64_t model_first_type(const char *gpu_model)
{
    int64_t type = 0;
    while (!text_equal(types[type].model, gpu_model))
        type++;
    return type;
}
