/* Why a job waits, how its tenant stands, and what is free. */
#include "client/cli/commands/waiting.h"

#include "api/json/get.h"
#include "client/cli/output/show.h"

static const struct column why_columns[] = {
    {"Place", "position", CELL_COUNT},
    {"Competing jobs", "competing_jobs", CELL_COUNT},
    {"Expected start", "expected_start", CELL_TIME},
    {0},
};

static void say_if(FILE *stream, const struct cli *cli, const json_t *why, const char *field,
                   const char *sentence)
{
    if (!show_is_blank(json_object_get(why, field)))
        show_sentence_on(stream, &cli->notation, why_columns, sentence, why);
}

void waiting_show_start(FILE *stream, const struct cli *cli, const json_t *why)
{
    const json_t *remedies = json_object_get(why, "remedies");

    if (text_equal(json_get_text(why, "reason"), "reservation_full"))
        show_line(stream, "`gpupool submit --no-reservation` does that.");
    say_if(stream, cli, why, "position",
           "Place in the queue: {position} of {competing_jobs} for the same GPUs.");
    say_if(stream, cli, why, "expected_start", "Expected start: {expected_start} ({start_basis}).");
    say_if(stream, cli, why, "start_detail", "{start_detail}");
    say_if(stream, cli, why, "remedies", "\nTo start sooner:");
    for (size_t i = 0; i < json_array_size(remedies); i++)
        say_if(stream, cli, json_array_get(remedies, i), "detail", "  {detail}");
}

static void show_why(const struct cli *cli, const json_t *why)
{
    say_if(stdout, cli, why, "detail", "Job {job} ({state}): {detail}");
    waiting_show_start(stdout, cli, why);
}

/* A level fair share of null is infinite. */
static json_t *ratio_as_text(const json_t *ratio)
{
    return json_is_number(ratio) ? json_sprintf("%.6f", json_number_value(ratio))
                                 : json_string("inf");
}

/* Names are indented by depth, and ratios have six decimals, as in `sshare`. */
static void reword_share(const struct cli *cli, json_t *row)
{
    static const char *const ratios[] = {"normalised_shares", "effective_usage",
                                         "level_fair_share"};
    const json_t *fair_share = json_object_get(row, "fair_share");
    int depth = (int)json_get_integer(row, "depth");
    const char *tenant = json_get_text_or(row, "tenant", "");

    (void)cli;
    json_object_set_new(row, "tenant", json_sprintf("%*s%s", depth, "", tenant));
    for (size_t r = 0; r < COUNT_OF(ratios); r++)
        json_object_set_new(row, ratios[r], ratio_as_text(json_object_get(row, ratios[r])));
    if (!show_is_blank(fair_share))
        json_object_set_new(row, "fair_share", ratio_as_text(fair_share));
}

const struct command waiting_commands[] = {
    {
        "job why",
        "Say why a job waits, and what would start it sooner",
        "gpupool job why j17",
        .route = "GET /v1/jobs/{job}/why",
        .options = OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id", .required = true}),
        .show = show_why,
    },
    {
        "share",
        "Show the fair-share tree",
        "gpupool share --tenant lab",
        "Among siblings, the higher level fair share goes first: it is their part of the shares "
        "over their part of the usage. Usage is GPU time at list prices, and decays.",
        .route = "GET /v1/shares",
        .options = OPTIONS({"--tenant TENANT", VALUE_TEXT, "tenant",
                            "only this tenant, what is below it and the line above it"}),
        .each = reword_share,
        .empty = "No tenants found. `gpupool tenant add` makes one.",
        .columns =
            COLUMNS({"Tenant", "tenant"}, {"User", "user"}, {"Shares", "shares", CELL_COUNT},
                    {"Norm. shares", "normalised_shares", CELL_COUNT},
                    {"Usage", "usage", CELL_MONEY}, {"Eff. usage", "effective_usage", CELL_COUNT},
                    {"Level FS", "level_fair_share", CELL_COUNT},
                    {"Fair share", "fair_share", CELL_COUNT}, {"Rank", "rank", CELL_COUNT}),
    },
    {
        "capacity",
        "Show how many GPUs are free, by model and region",
        "gpupool capacity --model h100-sxm",
        "A free GPU may be promised to a job that waits. `gpupool job why` tells of one job.",
        .route = "GET /v1/capacity",
        .needs = NEEDS_POOL,
        .options = OPTIONS({"--model MODEL", VALUE_TEXT, "model", "only this model"},
                           {"--region REGION", VALUE_TEXT, "region", "only this region"}),
        .empty = "No GPUs found. A provider adds its own with `gpupool cluster set`.",
        .columns = COLUMNS({"Model", "model"}, {"Region", "region"}, {"GPUs", "gpus", CELL_COUNT},
                           {"Free", "free_gpus", CELL_COUNT}, {"Busy", "busy_gpus", CELL_COUNT},
                           {"Booked", "booked_gpus", CELL_COUNT}, {"Down", "down_gpus", CELL_COUNT},
                           {"Most free on one node", "most_free_on_one_node", CELL_COUNT}),
    },
    {0},
};
