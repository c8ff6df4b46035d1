#include "client/cli/input/sheet.h"

#include "api/json/fields.h"
#include "api/json/get.h"
#include "client/cli/command_line/values.h"
#include "client/cli/output/imported_rows.h"
#include "client/cli/output/show.h"

struct sheet {
    const char *list;
    json_t *body, *lines;
};

static void sheet_release(struct sheet *sheet)
{
    json_decref(sheet->body);
    json_decref(sheet->lines);
}

#define sheet_auto __attribute__((cleanup(sheet_release))) struct sheet

/* An option that fills a field, such as --provider, fills it in each row that left it blank. */
static int sheet_read(struct cli *cli, struct sheet *sheet, struct error *err)
{
    const char *path = cli_text(cli, "FILE");
    json_auto_t *rows = NULL, *given = cli_body(cli);
    if (values_read_csv(cli, path, cli->command->sheet, &rows, &sheet->lines, err) < 0)
        return -1;
    json_object_del(given, "dry_run");
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_update_missing(json_array_get(rows, i), given);
    sheet->body = json_pack("{sO}", sheet->list, rows);
    return 0;
}

static json_int_t line_of(const struct sheet *sheet, int64_t index)
{
    return json_integer_value(json_array_get(sheet->lines, (size_t)index));
}

/* Appends the pool's sentence, with "line 9" for each "rows[7]". */
static void append_with_lines(struct buf *out, const struct sheet *sheet, const char *sentence)
{
    while (*sentence) {
        const char *after = sentence;
        json_int_t line = line_of(sheet, item_parse(&after, sheet->list));
        if (line)
            buf_printf(out, "line %" JSON_INTEGER_FORMAT, line);
        else
            buf_putc(out, *sentence);
        sentence = line ? after : sentence + 1;
    }
}

static int fail_in_file(struct cli *cli, const struct sheet *sheet, struct error *err)
{
    json_int_t line = line_of(sheet, error_take_item(err, sheet->list));
    if (!line)
        return -1;
    buf_auto sentence = {0};
    const char *quoted = arena_printf(&cli->arena, "`%s`", err->field);
    if (err->field[0] && !text_starts_with(err->detail, quoted))
        buf_printf(&sentence, "%s: ", err->field);
    append_with_lines(&sentence, sheet, err->detail);
    return fail_on(err, err->kind, err->code, err->field, "%s, line %" JSON_INTEGER_FORMAT ": %s",
                   cli_text(cli, "FILE"), line, buf_text(&sentence));
}

static int sheet_call(struct cli *cli, const struct sheet *sheet, bool dry_run, json_t **result,
                      struct error *err)
{
    struct call call = cli_request(cli, sheet->body);
    if (dry_run)
        call = cli_dry_run(cli, call);
    return client_call(cli->client, &call, result, err) < 0 ? fail_in_file(cli, sheet, err) : 0;
}

int sheet_send(struct cli *cli, const char *list, json_t **result, struct error *err)
{
    sheet_auto sheet = {list};
    if (sheet_read(cli, &sheet, err) < 0)
        return -1;
    if (!cli_flag(cli, "--dry-run")) {
        struct call call = cli_request(cli, sheet.body);
        return ask_and_send(cli, &call, result, err) < 0 ? fail_in_file(cli, &sheet, err) : 0;
    }
    if (sheet_call(cli, &sheet, true, result, err) < 0)
        return -1;
    ask_show_warnings(cli, *result);
    return 0;
}

void sheet_note_dry_run(const struct cli *cli)
{
    if (cli_flag(cli, "--dry-run"))
        show_line(stdout, "This was a dry run: the pool is as it was.");
}

static bool changes_anything(const json_t *result)
{
    return json_get_integer(result, "added") + json_get_integer(result, "changed") > 0;
}

void sheet_show(const struct cli *cli, const json_t *result)
{
    imported_rows_show(stdout, cli, json_object_get(result, "rows"));
    show_sentence(&cli->notation, NULL, "{added} added, {changed} changed, {unchanged} unchanged.",
                  result);
    sheet_note_dry_run(cli);
    if (cli_flag(cli, "--dry-run") && changes_anything(result))
        show_sentence(&cli->notation, NULL, "To import just this, use --seen {digest}", result);
}

/* Each row of the result gains its line, and a rate its date. The caller owns it. */
static int call_import(struct cli *cli, const struct sheet *sheet, bool dry_run, json_t **result,
                       struct error *err)
{
    if (sheet_call(cli, sheet, dry_run, result, err) < 0)
        return -1;
    const json_t *sent = json_object_get(sheet->body, "rows");
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(*result, "rows"), i, row) {
        json_object_set(row, "line", json_array_get(sheet->lines, i));
        json_object_set(row, "effective_from",
                        json_object_get(json_array_get(sent, i), "effective_from"));
    }
    return 0;
}

static int apply_as_seen(struct cli *cli, const struct sheet *sheet, const json_t *preview,
                         json_t **result, struct error *err)
{
    json_object_set_new(
        sheet->body, "seen",
        json_pack("{s{sO}}", "reply", "digest", json_object_get(preview, "digest")));
    int status = call_import(cli, sheet, false, result, err);
    json_object_del(sheet->body, "seen");
    return status;
}

static int fail_changed_since(struct error *err)
{
    return fail_with(err, ERROR_CONFLICT, "changed",
                     "Nothing was done, since the import would no longer do what its dry run "
                     "showed. Look again, with --dry-run.");
}

/* `seen` is the preview that the user last agreed to, if any. */
static int consult(struct cli *cli, const json_t *preview, const json_t *seen, struct error *err)
{
    const char *digest = cli_text(cli, "--seen");
    if (digest && !text_equal(digest, json_get_text(preview, "digest")))
        return fail_changed_since(err);
    if (seen)
        imported_rows_show_differences(cli, seen, preview);
    bool is_warned = ask_show_warnings(cli, preview) > 0;
    if (cli_flag(cli, "--dry-run") || !changes_anything(preview) || !ask_is_possible(cli) ||
        !(seen || is_warned))
        return 0;
    if (!seen)
        imported_rows_show(stderr, cli, json_object_get(preview, "rows"));
    return ask_to_go_ahead("Go ahead?", err);
}

/* Every import starts as a dry run, so that a file with nothing new stays out of the ledger. */
int sheet_import(struct cli *cli, json_t **result, struct error *err)
{
    sheet_auto sheet = {"rows"};
    json_auto_t *seen = NULL;
    if (sheet_read(cli, &sheet, err) < 0)
        return -1;
    for (;;) {
        json_auto_t *preview = NULL;
        if (call_import(cli, &sheet, true, &preview, err) < 0 ||
            consult(cli, preview, seen, err) < 0)
            return -1;
        if (cli_flag(cli, "--dry-run") || !changes_anything(preview)) {
            *result = json_incref(preview);
            return 0;
        }
        if (apply_as_seen(cli, &sheet, preview, result, err) == 0)
            return 0;
        if (!text_equal(err->code, "changed"))
            return -1;
        if (!ask_is_possible(cli))
            return fail_changed_since(err);
        json_decref(seen);
        seen = json_incref(preview);
    }
}
