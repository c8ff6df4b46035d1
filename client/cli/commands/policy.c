/* The pool's policy. What each setting means is in the description of the API. */
#include "api/json/get.h"
#include "api/json/json_text.h"
#include "client/cli/command_line/values.h"
#include "client/cli/output/show.h"

static int change_policy(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *changes = NULL;
    if (values_read_json(cli_text(cli, "FILE"), cli_encoding(cli), &changes, err) < 0)
        return -1;
    struct call call = cli_request(cli, changes);
    return client_call(cli->client, &call, result, err);
}

/* `name` has dots between its levels. */
static json_t *member_at(json_t *object, const char *name)
{
    for (size_t length; *name; name += length + (name[length] == '.')) {
        length = strcspn(name, ".");
        object = json_object_getn(object, name, length);
    }
    return object;
}

static int explain_policy(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *policy = NULL, *api = NULL, *items = json_array();
    struct call description = {.method = "GET", .target = "/v1/openapi.json"};
    if (cli_send(cli, &policy, err) < 0 || client_call(cli->client, &description, &api, err) < 0)
        return -1;
    const char *piece = cli_text(cli, "SETTING"), *name;
    json_t *settings = member_at(api, "components.schemas.PolicyChange.x-settings"), *help;
    json_object_foreach (settings, name, help)
        if (!piece || strstr(name, piece))
            json_array_append_new(items, json_pack("{ss sO? sO?}", "setting", name, "value",
                                                   member_at(policy, name), "meaning",
                                                   json_object_get(help, "meaning")));
    if (json_array_size(items) == 0)
        return fail_usage(err, "No setting has that in its name.");
    *result = json_pack("{sO}", "items", items);
    return 0;
}

static void show_settings(const struct cli *cli, const json_t *result)
{
    (void)cli;
    const json_t *item;
    size_t i;
    json_array_foreach (json_object_get(result, "items"), i, item) {
        const json_t *value = json_object_get(item, "value");
        buf_auto text = {0};
        if (json_is_object(json_array_get(value, 0)))
            buf_printf(&text, "a list of %zu", json_array_size(value));
        else
            json_put(&text, value);
        show_line(stdout, "%s: %s", json_get_text(item, "setting"), buf_text(&text));
        show_line(stdout, "    %s", json_get_text_or(item, "meaning", ""));
    }
}

const struct command policy_commands[] = {
    {
        "policy show",
        "Print the pool's policy",
        "gpupool policy show",
        .route = "GET /v1/policy",
    },
    {
        "policy explain",
        "Say what each setting is, and what it means",
        "gpupool policy explain quorum",
        .route = "GET /v1/policy",
        .other_routes = "GET /v1/openapi.json",
        .options = OPTIONS({"SETTING", VALUE_TEXT, NULL, "only those with this in their names"}),
        .run = explain_policy,
        .show = show_settings,
    },
    {
        "policy set",
        "Change the pool's policy",
        "gpupool policy set changes.json",
        .notes =
            "What the file leaves out stays as it is, and a list that it gives replaces the old.",
        .route = "PATCH /v1/policy",
        .options =
            OPTIONS({"FILE", VALUE_PATH, NULL, "all or part of a policy file", .required = true},
                    ENCODING_OPTION),
        .run = change_policy,
        .done = "The policy of {name} is changed, and the change is in the ledger.",
    },
    {0},
};
