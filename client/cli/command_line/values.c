#include "client/cli/command_line/values.h"

#include <math.h>

#include "api/json/get.h"
#include "client/cli/command_line/arguments.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"
#include "common/money.h"
#include "common/text_file.h"
#include "common/timestamp.h"

#define JSON_FILE_MAX_BYTES ((size_t)32 << 20)
#define MONTHS_LIKELY_MAX 36

/* The caller owns `*value`, even after a failure. */
static int parse_one(const struct option_spec *option, const char *text,
                     const struct notation *notation, json_t **value, struct error *err)
{
    struct public_key key;
    if (option->type == VALUE_FLAG || (option->clearable && text_equal(text, "none"))) {
        *value = option->type == VALUE_FLAG ? json_true() : json_null();
        return 0;
    }
    if (!*text && option->type != VALUE_WORDS)
        return fail_usage(err, "it is empty. Give %s.", option->help);
    if (option->type == VALUE_PUBLIC_KEY && !public_key_parse(text, &key))
        return fail_usage(err, "that is not a public key. `gpupool key public FILE` prints one.");

    return value_parse(option->type, text, notation, value, err);
}

static int add_pair(json_t *pairs, const char *text, struct error *err)
{
    size_t length = strcspn(text, "=");
    if (length == 0 || !text[length])
        return fail_usage(err, "it must be of the form NAME=VALUE.");
    if (json_object_getn(pairs, text, length))
        return fail_usage(err, "%.*s is given twice. Keep one.", (int)length, text);
    json_object_setn_new(pairs, text, length, json_string(text + length + 1));
    return 0;
}

/* "+6m" is six minutes, though whoever typed it may have meant months. */
static int doubt_minutes(const struct cli *cli, const struct option_spec *option, struct error *err)
{
    const char *text =
        json_string_value(json_array_get(json_object_get(cli->given, option_name(option).s), 0));
    char *unit;
    if (option->type != VALUE_TIME || !text || *text != '+')
        return 0;
    long minutes = strtol(text, &unit, 10);
    if (!text_equal(unit, "m") || minutes > MONTHS_LIKELY_MAX)
        return 0;
    show_line(
        stderr,
        "Warning: %s %s is in minutes. Write %sin to mean that, or for months give days: +%ldd.",
        option_name(option).s, text, text, minutes * 30);
    return ask_is_possible(cli) ? ask_to_go_ahead("Go ahead?", err) : 0;
}

static int parse_option(struct cli *cli, const struct option_spec *option, const json_t *texts,
                        struct error *err)
{
    json_auto_t *all = option->type == VALUE_PAIRS ? json_object() : json_array();
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        json_auto_t *value = NULL;
        if (parse_one(option, text, &cli->notation, &value, err) < 0)
            return -1;
        if (option->type != VALUE_PAIRS)
            json_array_append(all, value);
        else if (add_pair(all, text, err) < 0)
            return -1;
    }
    json_object_set(cli->values, option_name(option).s,
                    option_is_repeatable(option) ? all : json_array_get(all, 0));
    return 0;
}

int values_parse(struct cli *cli, bool with_notation, struct error *err)
{
    option_table_auto options = {0};
    option_table_add(&options, common_options);
    command_add_options(cli->command, &options);
    FOR_EACH_OPTION (option, options.rows) {
        const json_t *texts = json_object_get(cli->given, option_name(option).s);
        bool needs_notation = option->type == VALUE_MONEY || option->type == VALUE_TIME;
        if (texts && needs_notation == with_notation && parse_option(cli, option, texts, err) < 0)
            return fail_usage(err, "%s: %s", option_name(option).s, err->detail);
        if (with_notation && doubt_minutes(cli, option, err) < 0)
            return -1;
    }
    return 0;
}

const char *cli_text(const struct cli *cli, const char *name)
{
    return json_get_text(cli->values, name);
}

bool cli_flag(const struct cli *cli, const char *name)
{
    return json_object_get(cli->given, name) != NULL;
}

const char *cli_encoding(const struct cli *cli)
{
    assert(option_named(cli->command->options, "--encoding"));
    return cli_flag(cli, "--encoding") ? cli_text(cli, "--encoding") : TEXT_UTF8;
}

int64_t cli_integer(const struct cli *cli, const char *name, int64_t otherwise)
{
    const json_t *value = json_object_get(cli->values, name);
    const struct option_spec *option = option_named(cli->command->options, name);
    assert(option);
    if (!value || json_is_null(value))
        return otherwise;
    int64_t number = json_integer_value(value);
    if (option->type == VALUE_PERCENT)
        number = llround(json_number_value(value) * 100);
    else if (option->type == VALUE_MONEY)
        money_parse(json_string_value(value), &number);
    else if (option->type == VALUE_TIME)
        timestamp_parse(json_string_value(value), &number);
    return number;
}

int values_read_csv(const struct cli *cli, const char *path, const struct sheet_column *columns,
                    json_t **rows, json_t **lines, struct error *err)
{
    sheet_rows_auto read = {0};
    int status = sheet_rows_read(&read, &(struct sheet_file){path, cli_encoding(cli)}, columns,
                                 &cli->notation, err);
    if (read.passed_over.length)
        show_line(stderr, "These columns are not read: %s.", buf_text(&read.passed_over));
    *rows = json_incref(read.rows);
    *lines = json_incref(read.lines);
    return status;
}

int values_read_json(const char *path, const char *encoding, json_t **object, struct error *err)
{
    buf_auto text = {0};
    text_file_auto file = {path, encoding};
    json_error_t fault;
    if (text_file_whole(&file, JSON_FILE_MAX_BYTES, &text, err) < 0)
        return -1;
    *object = json_loads(buf_text(&text), JSON_REJECT_DUPLICATES, &fault);
    if (!*object)
        return fail_with(err, ERROR_MALFORMED, "malformed_json", "%s, line %d: %s.", path,
                         fault.line, fault.text);
    if (!json_is_object(*object))
        return fail_with(err, ERROR_MALFORMED, "malformed_json",
                         "%s must hold one JSON object, in braces.", path);
    return 0;
}
