/* Makes a command's request from its row: each option goes to the path, the query or the body. */
#include <float.h>

#include "api/json/fields.h"
#include "client/cli/command_line/arguments.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/list.h"
#include "common/timestamp.h"

static const char *route_path(const struct command *command)
{
    return strchr(command->route, ' ') + 1;
}

static bool is_read(const struct command *command)
{
    return text_starts_with(command->route, "GET ");
}

static bool is_in_path(const struct command *command, const struct option_spec *option)
{
    buf_auto slot = {0};
    buf_printf(&slot, "{%s}", option->field);
    return strstr(command->route, slot.data) != NULL;
}

static json_t *value_of(const struct cli *cli, const struct option_spec *option)
{
    return option->field ? json_object_get(cli->values, option_name(option).s) : NULL;
}

/* Today's midnight has passed, and so will "now" have when the request arrives. Where something new
 * starts, either is left out, which means now. */
static bool starts_now(const struct cli *cli, const struct option_spec *option)
{
    const struct notation *pool = &cli->notation;
    if (!text_starts_with(cli->command->route, "POST ") ||
        !(text_equal(option->field, "starts_at") || text_equal(option->field, "effective_from")))
        return false;
    int64_t start_s = cli_integer(cli, option_name(option).s, NONE);
    return start_s == pool->now_s ||
           start_s == day_start(day_of(pool->now_s, pool->offset_s), pool->offset_s);
}

/* The body's fields, or for a read the query's parameters. */
json_t *cli_body(const struct cli *cli)
{
    const struct command *command = cli->command;
    json_t *body = command->fixed ? json_loads(command->fixed, 0, NULL) : json_object();
    assert(body);
    FOR_EACH_OPTION (option, command->options)
        if (value_of(cli, option) && !is_in_path(command, option) && !starts_now(cli, option))
            json_object_set(body, option->field, value_of(cli, option));
    return body;
}

static void append_path(struct cli *cli, struct buf *target)
{
    for (const char *rest = route_path(cli->command); *rest;) {
        size_t length = strcspn(rest, "{}");
        const char *piece = arena_copy(&cli->arena, rest, length);
        if (rest[length] != '}')
            buf_puts(target, piece);
        else
            FOR_EACH_OPTION (option, cli->command->options)
                if (text_equal(option->field, piece))
                    target_append_escaped(target, json_string_value(value_of(cli, option)));
        rest += length + (rest[length] != '\0');
    }
}

static void append_query(struct cli *cli, struct buf *target)
{
    json_auto_t *parameters = cli_body(cli);
    const char *name;
    json_t *value;
    json_object_foreach (parameters, name, value) {
        const char *text = json_is_true(value) ? "true" : json_string_value(value);
        if (json_is_real(value))
            text = arena_printf(&cli->arena, "%.*g", DBL_DIG, json_real_value(value));
        else if (!text)
            text = arena_printf(&cli->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        target_append_query(target, name, text);
    }
}

struct call cli_request(struct cli *cli, const json_t *body)
{
    const struct command *command = cli->command;
    buf_auto target = {0};
    append_path(cli, &target);
    if (is_read(command))
        append_query(cli, &target);
    return (struct call){
        .method = arena_copy(&cli->arena, command->route, strcspn(command->route, " ")),
        .target = arena_strdup(&cli->arena, target.data),
        .body = is_read(command) || json_object_size(body) == 0 ? NULL : body,
        .key = cli->key,
    };
}

struct call cli_dry_run(struct cli *cli, struct call call)
{
    call.target = arena_printf(&cli->arena, "%s?" DRY_RUN_QUERY, call.target);
    return call;
}

int cli_send(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = cli_body(cli);
    return cli_send_body(cli, body, result, err);
}

int cli_send_body(struct cli *cli, const json_t *body, json_t **result, struct error *err)
{
    struct call call = cli_request(cli, body);
    if (text_equal(call.method, "PATCH") && !call.body)
        return fail_usage(err, "Say what to change.");
    if (command_is_paged(cli->command))
        return list_print(cli, &call, err);
    return ask_and_send(cli, &call, result, err);
}

int cli_download(struct cli *cli, json_t **result, struct error *err)
{
    return cli_download_sized(cli, result, &(struct download_size){0}, err);
}

int cli_download_sized(struct cli *cli, json_t **result, struct download_size *size,
                       struct error *err)
{
    const char *path = cli_text(cli, "--output");
    bool to_file = path && !text_equal(path, "-");
    if (cli->json && !to_file)
        return fail_usage(err, "This reply is not one JSON value. With --json, add --output FILE.");
    struct call call = cli_request(cli, NULL);
    if (client_download(cli->client, &call, to_file ? path : "-", size, err) < 0)
        return -1;
    if (to_file)
        *result =
            json_pack("{so? sI}", "file", json_string(path), "bytes", (json_int_t)size->bytes);
    return 0;
}
