/* A reviewer's votes and declared interests. */
#include "client/cli/commands/application.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

static const struct column vote_columns[] = {
    {"Revision", "revision", CELL_COUNT},
    {"Reviewer", "reviewer"},
    {"Vote", "verdict"},
    {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
    {"GPUs", "gpus", CELL_COUNT},
    {"Subsidy", "subsidy_percent", CELL_PERCENT},
    {"Counts", "counts"},
    {"Reason", "reason"},
    {0},
};

static const struct column interest_columns[] = {
    {"Reviewer", "reviewer"},
    {"Tenant", "tenant"},
    {"Organisation", "organisation"},
    {"Declared", "declared_at", CELL_TIME},
    {"Reason", "reason"},
    {0},
};

/* Someone at a terminal is shown what the vote is on, unless they have said which revision they
 * read. */
static int vote(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = cli_body(cli);
    struct call cast = cli_request(cli, body);
    if (!ask_is_possible(cli) || cli_flag(cli, "--revision"))
        return client_call(cli->client, &cast, result, err);
    struct call read = {
        .target = arena_copy(&cli->arena, cast.target, strlen(cast.target) - strlen("/votes")),
        .key = cli->key};
    for (;;) {
        json_auto_t *application = NULL;
        if (client_call(cli->client, &read, &application, err) < 0)
            return -1;
        show_sentence_on(stderr, &cli->notation, application_columns,
                         "Revision {revision} of {id}, from {tenant_name}, asks for {gpu_seconds} "
                         "GPU-hours and a subsidy of {subsidy} ({subsidy_percent}).",
                         application);
        if (ask_to_go_ahead("Vote on that?", err) < 0)
            return -1;
        json_object_set(body, "revision", json_object_get(application, "revision"));
        if (client_call(cli->client, &cast, result, err) == 0)
            return 0;
        if (!text_equal(err->code, "changed"))
            return -1;
        show_line(stderr, "It has just been revised, so your vote was not cast.");
    }
}

// clang-format off
#define VOTE \
    .route = "POST /v1/applications/{application}/votes", .run = vote, \
    .columns = application_columns, \
    .done = "Your vote on revision {revision}, which asks for {gpu_seconds} GPU-hours, is recorded. " \
            "The state of {id} is {state}."
#define VOTE_OPTIONS \
    APPLICATION_OPTION, \
    {"--reason", VALUE_TEXT, "reason", "why; the applicant sees it", .required = true}, \
    {"--revision", VALUE_INTEGER, "revision", "vote only if this is still its revision"}, \
    {"--yes", VALUE_FLAG, NULL, "at a terminal, vote without being shown it first"}
// clang-format on

const struct command vote_commands[] = {
    {
        "vote approve",
        "Approve an application, whole or in part",
        "gpupool vote approve p17 --gpu-hours 4000 --reason 'Half suffices for a first model'",
        VOTE,
        .fixed = "{\"verdict\": \"approve\"}",
        .options = OPTIONS(
            VOTE_OPTIONS, {"--gpu-hours", VALUE_INTEGER, "gpu_hours", "fewer than were asked for"},
            {"--gpus", VALUE_INTEGER, "gpus", "fewer than were asked for"},
            {"--subsidy", VALUE_PERCENT, "subsidy_percent", "less than was asked for"}),
    },
    {
        "vote changes",
        "Ask the applicant for changes",
        "gpupool vote changes p17 --reason 'Say what data you will train on'",
        VOTE,
        .fixed = "{\"verdict\": \"changes\"}",
        .options = OPTIONS(VOTE_OPTIONS),
    },
    {
        "vote refuse",
        "Refuse an application",
        "gpupool vote refuse p17 --reason 'This is resale'",
        VOTE,
        .fixed = "{\"verdict\": \"refuse\"}",
        .options = OPTIONS(VOTE_OPTIONS),
    },
    {
        "vote list",
        "List the votes on an application",
        "gpupool vote list p17",
        .route = "GET /v1/applications/{application}/votes",
        .options = OPTIONS(APPLICATION_OPTION),
        .empty = "Nobody has voted yet.",
        .columns = vote_columns,
    },
    {
        "interest declare",
        "Declare an interest in a tenant, for good",
        "gpupool interest declare lab --reason 'I advise it'",
        .route = "POST /v1/interests",
        .options =
            OPTIONS({"TENANT", VALUE_TEXT, "tenant", "the tenant's id", .required = true},
                    {"--reason", VALUE_TEXT, "reason", "what the interest is", .required = true}),
        .done = "Your votes no longer count for {organisation} or any tenant below it.",
    },
    {
        "interest list",
        "List declared interests",
        "gpupool interest list",
        .route = "GET /v1/interests",
        .empty = "No interests have been declared.",
        .columns = interest_columns,
    },
    {0},
};
