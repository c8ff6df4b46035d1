#include "api/estimates/estimate_json.h"

#include <math.h>
#include <stdlib.h>

#include "api/estimates/estimate_query.h"
#include "common/arena.h"
#include "common/money.h"

#define ADD_SENTENCE(list, ...) json_array_append_new(list, json_sprintf(__VA_ARGS__))

static json_t *real_or_null(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *count_or_null(int64_t count)
{
    return count == NONE ? json_null() : json_integer(count);
}

static json_t *money_or_null(int64_t minor)
{
    return minor == NONE ? json_null() : json_string(money_text(minor).s);
}

static void add_mode_assumptions(json_t *list, const struct estimate_policy *policy,
                                 const struct training *run)
{
    if (run->tokens_assumed)
        ADD_SENTENCE(list, "Pretraining takes %" PRId64 " tokens for each parameter.",
                     policy->tokens_per_parameter);
    if (run->mode == TRAINING_LORA)
        ADD_SENTENCE(list,
                     "The model is frozen: 4 FLOPs a token and %" PRId64
                     " bytes for each parameter. "
                     "Adapters of %s%% of its size are trained.",
                     policy->frozen_bytes, hundredths_text(policy->lora_adapter_bp).s);
    ADD_SENTENCE(list, "A trained parameter takes 6 FLOPs a token, and %" PRId64 " bytes of state.",
                 policy->trained_bytes);
}

static json_t *assumptions_to_json(const struct estimate_policy *policy, const struct training *run)
{
    json_t *list = json_array();
    add_mode_assumptions(list, policy, run);
    ADD_SENTENCE(list, "The state is split evenly among the GPUs. Activations need more memory.");
    ADD_SENTENCE(list,
                 "A GPU reaches %g%% of its dense BF16 peak (MFU), and scaling keeps %g%% of that.",
                 run->mfu * 100, run->scaling * 100);
    if (run->failure_factor == 1)
        ADD_SENTENCE(list, "No run fails or is repeated.");
    else
        ADD_SENTENCE(list, "Failed and repeated runs multiply time, energy and cost by %g.",
                     run->failure_factor);
    ADD_SENTENCE(list, "Energy is the GPUs' own at their rated power, without hosts or cooling.");
    ADD_SENTENCE(list, "Prices leave out tax. The subsidy is taken as %s%%, with no cap.",
                 hundredths_text(run->subsidy_bp).s);
    return list;
}

static json_t *run_to_json(const struct estimate_policy *policy, const struct training *run)
{
    return json_pack("{ss sI sI sf sI sf sf sf sf sf so}", "mode", estimate_mode_name(run->mode),
                     "parameters", (json_int_t)run->parameters, "tokens", (json_int_t)run->tokens,
                     "flops", estimate_flops(policy, run), "gpus", (json_int_t)run->gpus, "mfu",
                     run->mfu, "scaling", run->scaling, "failure_factor", run->failure_factor,
                     "subsidy_percent", (double)run->subsidy_bp / 100, "state_gb",
                     estimate_state_gb(policy, run), "assumptions",
                     assumptions_to_json(policy, run));
}

struct row {
    const struct candidate *candidate;
    struct estimate estimate;
    bool lacks_memory;
};

static struct row row_of(const struct estimate_policy *policy, const struct training *run,
                         const struct candidate *candidate)
{
    struct estimate estimate =
        estimate_run(policy, run, &candidate->accelerator, &candidate->price);
    return (struct row){candidate, estimate,
                        estimate.fewest_gpus != NONE && estimate.fewest_gpus > run->gpus};
}

static json_t *notes_to_json(const struct row *row)
{
    const struct accelerator *accelerator = &row->candidate->accelerator;
    json_t *notes = json_array();
    if (row->lacks_memory)
        ADD_SENTENCE(notes,
                     "The training state would not fit in memory: it needs at least %" PRId64
                     " GPUs of %" PRId64 " GB.",
                     row->estimate.fewest_gpus, accelerator->memory_gb);
    if (row->candidate->why_absent)
        ADD_SENTENCE(notes, "%s", row->candidate->why_absent);
    if (accelerator->tflops == NONE)
        ADD_SENTENCE(notes, "Its peak rate is unknown, and so are time, energy and cost.");
    else if (accelerator->watts == NONE)
        ADD_SENTENCE(notes, "Its power is unknown, and so is the energy.");
    if (accelerator->memory_gb == NONE)
        ADD_SENTENCE(notes, "Its memory is unknown, so the state may not fit.");
    if (row->candidate->why_unpriced)
        ADD_SENTENCE(notes, "%s", row->candidate->why_unpriced);
    else if (accelerator->tflops != NONE && row->estimate.gross == NONE)
        ADD_SENTENCE(notes, "The run is too large to price.");
    if (accelerator->note)
        ADD_SENTENCE(notes, "%s", accelerator->note);
    return notes;
}

static json_t *row_to_json(const struct row *row)
{
    const struct price *price = &row->candidate->price;
    const struct estimate *estimate = &row->estimate;
    int64_t payable = estimate->gross == NONE ? NONE : estimate->gross - estimate->subsidy;
    return json_pack("{ss ss? so so so so so so so so so so so so so*}", "model", price->model,
                     "instance_type", price->instance_type, "instances",
                     count_or_null(price->instances), "rate", money_or_null(price->rate),
                     "hours_per_instance", count_or_null(estimate->hours_per_instance), "gpu_hours",
                     real_or_null(estimate->gpu_hours), "wall_hours",
                     real_or_null(estimate->wall_hours), "energy_kwh",
                     real_or_null(estimate->energy_kwh), "fits_in_memory",
                     estimate->fewest_gpus == NONE ? json_null() : json_boolean(!row->lacks_memory),
                     "fewest_gpus", count_or_null(estimate->fewest_gpus), "gross",
                     money_or_null(estimate->gross), "subsidy", money_or_null(estimate->subsidy),
                     "payable", money_or_null(payable), "notes", notes_to_json(row),
                     "pool_lacks_gpus", row->candidate->why_absent ? json_true() : NULL);
}

json_t *estimate_to_json(const struct estimate_policy *policy, const struct training *run,
                         const struct candidate *candidate)
{
    struct row row = row_of(policy, run, candidate);
    json_t *json = run_to_json(policy, run);
    json_object_update_new(json, row_to_json(&row));
    return json;
}

static int standing_of(const struct row *row)
{
    return row->estimate.gross == NONE ? 2 : row->lacks_memory;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (standing_of(a) != standing_of(b))
        return standing_of(a) - standing_of(b);
    if (a->estimate.gross != b->estimate.gross)
        return a->estimate.gross < b->estimate.gross ? -1 : 1;
    return strcmp(a->candidate->price.model, b->candidate->price.model);
}

json_t *estimate_comparison_to_json(const struct estimate_policy *policy,
                                    const struct training *run, const struct candidate *candidates,
                                    size_t count)
{
    arena_auto arena = {0};
    struct row *rows = ARENA_NEW(&arena, struct row, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = row_of(policy, run, &candidates[i]);
    qsort(rows, count, sizeof *rows, compare_rows);

    json_t *json = run_to_json(policy, run), *models = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(models, row_to_json(&rows[i]));
    json_object_set_new(json, "models", models);
    return json;
}
