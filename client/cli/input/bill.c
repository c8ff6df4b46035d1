#include "client/cli/input/bill.h"

#include <stdlib.h>

#include "client/cli/command_line/values.h"
#include "client/cli/input/ask.h"
#include "common/money.h"

struct bill_draft {
    json_t *lines;
    json_t *origins; /* where each was written */
};

static const struct sheet_column file_columns[] = {
    {"instance_type", VALUE_TEXT},
    {"instances", VALUE_INTEGER, .is_small = true},
    {"hours", VALUE_INTEGER},
    {"term", VALUE_TEXT, .lower_case = true, .is_word = true},
    {"description", VALUE_TEXT},
    {"amount", VALUE_MONEY},
    {0},
};

/* Takes over `line`. */
static void add_line(struct bill_draft *bill, json_t *line, const char *origin)
{
    json_array_append_new(bill->lines, line);
    json_array_append_new(bill->origins, json_string_nocheck(origin));
}

/* Cuts the last field off `text`. From the right, since a name may have colons of its own. */
static const char *cut_last(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon)
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static int parse_gpu_line(const struct cli *cli, char *text, json_t **line, struct error *err)
{
    const char *term = NULL, *hours_typed = cut_last(text);
    if (hours_typed && strchr(hours_typed, '_')) {
        term = hours_typed;
        hours_typed = cut_last(text);
    }
    const char *instances_typed = cut_last(text);
    int64_t instances, hours;
    if (!instances_typed)
        return fail_usage(err, "write it like H100SXM.8x:2:500 or H100SXM.8x:2:720:reserved_1m.");
    if (typed_integer(instances_typed, &cli->notation, &instances, err) < 0 ||
        typed_integer(hours_typed, &cli->notation, &hours, err) < 0)
        return -1;
    *line = json_pack("{ss ss* sI sI}", "instance_type", text, "term", term, "instances",
                      (json_int_t)instances, "hours", (json_int_t)hours);
    return 0;
}

static int parse_other_line(const struct cli *cli, char *text, json_t **line, struct error *err)
{
    const char *typed = cut_last(text);
    int64_t amount;
    if (!typed)
        return fail_usage(err, "write it like Storage:1100.");
    if (typed_money(typed, &cli->notation, &amount, err) < 0)
        return -1;
    *line = json_pack("{ss ss}", "description", text, "amount", money_text(amount).s);
    return 0;
}

typedef int line_parser(const struct cli *cli, char *text, json_t **line, struct error *err);

static int add_typed(struct cli *cli, const char *option, line_parser *parse,
                     struct bill_draft *bill, struct error *err)
{
    const json_t *texts = json_object_get(cli->values, option);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        const char *origin = arena_printf(&cli->arena, "%s %.80s", option, text);
        json_t *line;
        if (parse(cli, arena_strdup(&cli->arena, text), &line, err) < 0)
            return fail_usage(err, "%s: %s", origin, err->detail);
        add_line(bill, line, origin);
    }
    return 0;
}

static int add_file(struct cli *cli, const char *path, struct bill_draft *bill, struct error *err)
{
    json_auto_t *rows = NULL, *numbers = NULL;
    if (values_read_csv(cli, path, file_columns, &rows, &numbers, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_line(bill, json_incref(json_array_get(rows, i)),
                 arena_printf(&cli->arena, "%s, line %" JSON_INTEGER_FORMAT, path,
                              json_integer_value(json_array_get(numbers, i))));
    return 0;
}

/* The estimate's subsidy is asked for too, unless the options name one. */
static int add_estimate(const struct cli *cli, const char *path, json_t *body,
                        struct bill_draft *bill, struct error *err)
{
    json_auto_t *estimate = NULL;
    const char *type;
    json_int_t instances, hours;
    if (values_read_json(path, cli_encoding(cli), &estimate, err) < 0)
        return -1;
    if (json_unpack(estimate, "{ss sI sI}", "instance_type", &type, "instances", &instances,
                    "hours_per_instance", &hours) < 0)
        return fail_with(err, ERROR_MALFORMED, "invalid_value",
                         "%s names no instance type with its hours. Make it with `gpupool --json "
                         "estimate --model MODEL ...`, without --price.",
                         path);
    add_line(bill,
             json_pack("{ss sI sI}", "instance_type", type, "instances", instances, "hours", hours),
             path);
    json_t *percent = json_object_get(estimate, "subsidy_percent");
    if (json_number_value(percent) > 0 && !json_object_get(body, "subsidy_percent"))
        json_object_set(body, "subsidy_percent", percent);
    return 0;
}

static void trace_fault(const struct bill_draft *bill, struct error *err)
{
    const char *list = "lines[";
    if (!text_starts_with(err->field, list))
        return;
    size_t index = strtoul(err->field + strlen(list), NULL, 10);
    const char *origin = json_string_value(json_array_get(bill->origins, index));
    const char *sentence = strstr(err->detail, "]: ");
    if (origin && sentence)
        error_set(err, err->kind, err->code, "", "%s: %s", origin, sentence + strlen("]: "));
}

int bill_send(struct cli *cli, json_t **result, struct error *err)
{
    const char *file = cli_text(cli, "--bill"), *estimate = cli_text(cli, "--from-estimate");
    json_auto_t *body = cli_body(cli), *lines = json_array(), *origins = json_array();
    struct bill_draft bill = {lines, origins};
    if ((estimate && add_estimate(cli, estimate, body, &bill, err) < 0) ||
        (file && add_file(cli, file, &bill, err) < 0) ||
        add_typed(cli, "--line", parse_gpu_line, &bill, err) < 0 ||
        add_typed(cli, "--other", parse_other_line, &bill, err) < 0)
        return -1;
    if (json_array_size(lines))
        json_object_set(body, "lines", lines);
    struct call call = cli_request(cli, body);
    if (text_equal(call.method, "POST") && json_array_size(lines) == 0)
        return fail_usage(err, "Give the bill with --line, --bill or --from-estimate.");
    if (!call.body)
        return fail_usage(err, "Say what to change.");
    if (ask_and_send(cli, &call, result, err) == 0)
        return 0;
    trace_fault(&bill, err);
    return -1;
}
