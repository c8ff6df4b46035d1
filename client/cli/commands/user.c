/* People and agents. */
#include "api/json/get.h"
#include "client/cli/command.h"
#include "client/cli/output/show.h"

static const struct column user_columns[] = {
    {"User", "id"},
    {"Name", "name"},
    {"Role", "role"},
    {"Tenant", "tenant"},
    {"Provider", "provider"},
    {"Shares", "shares", CELL_COUNT, .detail = true},
    {"State", "state"},
    {"Created", "created_at", CELL_TIME, .detail = true},
    {0},
};

static void show_suspended(const struct cli *cli, const json_t *user)
{
    show_sentence(&cli->notation, user_columns,
                  "The user {id} is {state}. `gpupool user resume {id}` undoes that.", user);
    json_int_t open = json_get_integer(user, "open_jobs");
    if (open == 0)
        return;
    show_sentence(&cli->notation, user_columns,
                  (size_t)open > json_array_size(json_object_get(user, "open_job_ids"))
                      ? "Their {open_jobs} open jobs begin with {open_job_ids}. `gpupool job list "
                        "--open --user {id}` has them all."
                      : "Their open jobs: {open_job_ids}.",
                  user);
    show_sentence(&cli->notation, user_columns,
                  "Queued ones wait, and running ones go on and are charged. `gpupool user "
                  "cancel-jobs {id}` cancels them.",
                  user);
}

const struct command user_commands[] = {
    {
        "whoami",
        "Show the user that your key belongs to",
        "gpupool whoami",
        .route = "GET /v1/me",
        .columns = user_columns,
    },
    {
        "user list",
        "List users",
        "gpupool user list --tenant lab",
        .route = "GET /v1/users",
        .options = OPTIONS({"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
                           {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
                           {"--role ROLE", VALUE_TEXT, "role", "only those with this role"},
                           SEARCH_OPTION),
        .empty = "No users found. `gpupool invite` brings one in.",
        .columns = user_columns,
    },
    {
        "user show",
        "Show a user",
        "gpupool user show researcher",
        .route = "GET /v1/users/{user}",
        .options = OPTIONS({"USER", VALUE_TEXT, "user", "the user's id", .required = true}),
        .columns = user_columns,
    },
    {
        "user add",
        "Add a user whose public key you have",
        "gpupool user add cloud-agent --name 'Cloud agent' --role provider --provider cloud "
        "--public-key " EXAMPLE_KEY,
        .notes = "For a person, `gpupool invite` is easier.",
        .route = "POST /v1/users",
        .options = OPTIONS(
            {"USER", VALUE_TEXT, "id", "an id for the user", .required = true},
            {"--name NAME", VALUE_TEXT, "name", "the full name", .required = true},
            {"--role ROLE", VALUE_TEXT, "role",
             "admin, reviewer, auditor, manager, member or provider", .required = true},
            {"--public-key", VALUE_PUBLIC_KEY, "public_key",
             "what `gpupool key generate` printed for them", .required = true},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "the tenant of a manager or member"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "the provider that the user acts for"}),
        .done = "Added the user {id}, as {role}.",
    },
    {
        "user set",
        "Change a user's name, role, tenant or shares",
        "gpupool user set researcher --role manager",
        .notes = "A user moves within its tree of tenants, once it has no open jobs. Its past jobs "
                 "stay with the tenant that it leaves.",
        .route = "PATCH /v1/users/{user}",
        .options =
            OPTIONS({"USER", VALUE_TEXT, "user", "the user's id", .required = true},
                    {"--name NAME", VALUE_TEXT, "name", "the full name"},
                    {"--role ROLE", VALUE_TEXT, "role", "member or manager"},
                    {"--tenant TENANT", VALUE_TEXT, "tenant", "the tenant to move to"},
                    {"--shares", VALUE_INTEGER, "shares", "the weight among the tenant's users"}),
        .columns = user_columns,
    },
    {
        "user suspend",
        "Refuse all of a user's keys, and hold back their queued jobs",
        "gpupool user suspend researcher",
        .route = "PATCH /v1/users/{user}",
        .fixed = "{\"state\": \"suspended\"}",
        .options = OPTIONS({"USER", VALUE_TEXT, "user", "the user's id", .required = true}),
        .show = show_suspended,
    },
    {
        "user cancel-jobs",
        "Cancel all of a user's open jobs",
        "gpupool user cancel-jobs researcher",
        .route = "POST /v1/users/{user}/cancel-jobs",
        .options = OPTIONS({"USER", VALUE_TEXT, "user", "the user's id", .required = true}),
        .done = "Jobs of {user} that are cancelled, or told to stop: {jobs}.",
    },
    {
        "user confirm-jobs",
        "Let all of a user's jobs run that wait because the pool was restored",
        "gpupool user confirm-jobs researcher",
        .route = "POST /v1/users/{user}/confirm-jobs",
        .options = OPTIONS({"USER", VALUE_TEXT, "user", "the user's id", .required = true}),
        .done = "Jobs of {user} that may now run: {jobs}.",
    },
    {
        "user resume",
        "End a user's suspension",
        "gpupool user resume researcher",
        .route = "PATCH /v1/users/{user}",
        .fixed = "{\"state\": \"active\"}",
        .options = OPTIONS({"USER", VALUE_TEXT, "user", "the user's id", .required = true}),
        .done = "The user {id} is {state}.",
    },
    {0},
};
