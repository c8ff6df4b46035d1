#include "client/audit/document_check.h"

#include <stdlib.h>

#include "api/json/fields.h"
#include "api/json/get.h"
#include "client/audit/document_sheet.h"
#include "common/text_file.h"
#include "common/timestamp.h"
#include "reports/documents/csv.h"
#include "reports/documents/page.h"

#define DOCUMENT_MAX_BYTES ((size_t)256 << 20)
#define BLANKS " \t\r\n"

#define fail_differs(err, ...) fail_with(err, ERROR_REFUSED, "document_differs", __VA_ARGS__)

struct document_file {
    const char *path, *text;
    enum {
        FILE_JSON,
        FILE_CSV,
        FILE_PAGE
    } form;
    const struct document_kind *kind;
    const char *keys[DOCUMENT_KEYS_MAX], *checkpoint;
};

static const char *shown(struct arena *arena, const json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    const char *kept = arena_strdup(arena, text ? text : "nothing");
    free(text);
    return kept;
}

static const char *inside(struct arena *arena, const char *place, const char *name)
{
    return arena_printf(arena, "%s%s%s", place, *place ? "." : "", name);
}

static int compare(struct arena *arena, const char *place, json_t *given, json_t *made,
                   struct error *err);

static int compare_objects(struct arena *arena, const char *place, json_t *given, json_t *made,
                           struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (made, name, value) {
        if (compare(arena, inside(arena, place, name), json_object_get(given, name), value, err) <
            0)
            return -1;
    }
    json_object_foreach (given, name, value) {
        if (!json_object_get(made, name))
            return compare(arena, inside(arena, place, name), value, NULL, err);
    }
    return 0;
}

/* Rows are counted from 1, as in the CSV. */
static int compare_arrays(struct arena *arena, const char *place, json_t *given, json_t *made,
                          struct error *err)
{
    for (size_t i = 0; i < json_array_size(given) || i < json_array_size(made); i++)
        if (compare(arena, arena_printf(arena, "%s.%zu", place, i + 1), json_array_get(given, i),
                    json_array_get(made, i), err) < 0)
            return -1;
    return 0;
}

/* Some programs write 18 back as 18.0, and a time in their own zone. */
static bool is_respelt(const json_t *given, const json_t *made)
{
    int64_t given_s, made_s;
    if (json_is_real(given) && json_is_integer(made))
        return json_real_value(given) == (double)json_integer_value(made);
    return json_is_string(given) && json_is_string(made) &&
           timestamp_parse(json_string_value(given), &given_s) &&
           timestamp_parse(json_string_value(made), &made_s) && given_s == made_s;
}

static int compare(struct arena *arena, const char *place, json_t *given, json_t *made,
                   struct error *err)
{
    if (json_equal(given, made) || is_respelt(given, made))
        return 0;
    if (json_is_object(given) && json_is_object(made))
        return compare_objects(arena, place, given, made, err);
    if (json_is_array(given) && json_is_array(made))
        return compare_arrays(arena, place, given, made, err);
    return fail_differs(err, "At `%.80s` the file has %.200s, but the ledger gives %.200s.", place,
                        shown(arena, given), shown(arena, made));
}

/* Both go through the same reader, so whatever that forgives is no difference. */
static int compare_sheets(struct arena *arena, const struct document_file *file, json_t *document,
                          struct error *err)
{
    buf_auto text = {0};
    document_write_csv(file->kind, document, &text);
    json_auto_t *made =
        document_sheet_read(file->path, text.data + strlen("\uFEFF"), file->kind, err);
    json_auto_t *given = made ? document_sheet_read(file->path, file->text, file->kind, err) : NULL;
    return given ? compare(arena, "", given, made, err) : -1;
}

/* Line endings may have changed, and nothing else: any markup could alter what the page shows. */
static int compare_pages(const struct document_file *file, const json_t *document,
                         struct error *err)
{
    buf_auto page = {0};
    document_write_page(file->kind, document, &page);
    const char *given = file->text, *made = page.data;
    for (int64_t line = 1; *made || given[strspn(given, BLANKS)]; line++) {
        size_t given_length = strcspn(given, "\r\n"), made_length = strcspn(made, "\r\n"), same = 0;
        while (same < made_length && given[same] == made[same])
            same++;
        if (same < given_length || same < made_length) {
            while (same > 0 && made[same - 1] != '>')
                same--;
            return fail_differs(err, "Line %" PRId64 " has `%.*s` where the ledger gives `%.*s`.",
                                line, (int)min64(60, (int64_t)(given_length - same)), given + same,
                                (int)min64(60, (int64_t)(made_length - same)), made + same);
        }
        given += text_line_length(given);
        made += text_line_length(made);
    }
    return 0;
}

static int compare_file(const struct document_file *file, struct tx *tx, struct error *err)
{
    json_auto_t *made = document_make(tx, file->kind, file->keys, err);
    if (!made)
        return -1;
    int64_t size = json_get_integer(made, "ledger_size");
    if (size != tx->size)
        return fail_differs(err,
                            "Its checkpoint covers %" PRId64 " entries, but the pool gives it that "
                            "of the month's closing, which covers %" PRId64 ".",
                            tx->size, size);
    json_object_set_new(made, "checkpoint", json_string(file->checkpoint));
    if (file->form == FILE_PAGE)
        return compare_pages(file, made, err);
    if (file->form == FILE_CSV)
        return compare_sheets(tx->arena, file, made, err);
    json_auto_t *given = fields_parse(file->text, strlen(file->text), err);
    return given ? compare(tx->arena, "", given, made, err) : -1;
}

static int check_document(void *context, struct tx *tx, struct error *err)
{
    const struct document_file *file = context;
    if (compare_file(file, tx, err) == 0)
        return 0;
    if (!text_equal(err->code, "malformed_csv"))
        error_prefix(err, "%s does not agree with the ledger. ", file->path);
    return -1;
}

/* What the page has from `start` up to the next markup. The fields read so need no escapes. */
static const char *page_text(struct arena *arena, const char *page, const char *start)
{
    const char *found = strstr(page, start);
    if (!found)
        return "";
    found += strlen(start);
    return arena_copy(arena, found, strcspn(found, "\"<"));
}

/* `fields` is NULL for a page. */
static const char *field_text_of(struct arena *arena, const struct document_file *file,
                                 const json_t *fields, const char *name)
{
    struct text room;
    if (fields)
        return arena_strdup(arena, document_value_text(json_object_get(fields, name), &room));
    return page_text(arena, file->text,
                     text_equal(name, "checkpoint")
                         ? DOCUMENT_PAGE_CHECKPOINT
                         : arena_printf(arena, DOCUMENT_PAGE_FIELD, name));
}

/* Leaves `*fields` NULL for a page. */
static int read_fields(const struct document_file *file, json_t **fields, struct error *err)
{
    json_decref(*fields);
    *fields = NULL;
    if (file->form == FILE_CSV)
        *fields = document_sheet_read(file->path, file->text, file->kind, err);
    if (file->form == FILE_JSON && !(*fields = fields_parse(file->text, strlen(file->text), err)))
        error_prefix(err, "%s: ", file->path);
    return *fields || file->form == FILE_PAGE ? 0 : -1;
}

/* A sheet is read twice, since only its kind says which cells are months and which are amounts. */
static int identify(struct arena *arena, struct document_file *file, struct error *err)
{
    json_auto_t *fields = NULL;
    if (read_fields(file, &fields, err) < 0)
        return -1;
    file->kind = document_kind_named(field_text_of(arena, file, fields, "document"));
    file->checkpoint = field_text_of(arena, file, fields, "checkpoint");
    if (!file->kind || !*file->checkpoint)
        return fail_with(err, ERROR_MALFORMED, "not_a_document",
                         "%s lacks its `document` or its `checkpoint`. Give a whole statement, "
                         "claim or fund's year, as gpupool saves it.",
                         file->path);
    if (file->form == FILE_CSV && read_fields(file, &fields, err) < 0)
        return -1;
    for (size_t i = 0; file->kind->keys[i]; i++)
        file->keys[i] = field_text_of(arena, file, fields, file->kind->keys[i]);
    return 0;
}

int document_check_prepare(struct arena *arena, const char *path, const char *encoding,
                           struct bundle_probe *probe, struct error *err)
{
    buf_auto text = {0};
    text_file_auto source = {path, encoding};
    if (text_file_whole(&source, DOCUMENT_MAX_BYTES, &text, err) < 0)
        return -1;
    struct document_file *file = ARENA_NEW(arena, struct document_file, 1);
    *file = (struct document_file){path, arena_strdup(arena, buf_text(&text))};
    char first = file->text[strspn(file->text, BLANKS)];
    file->form = first == '{' ? FILE_JSON : first == '<' ? FILE_PAGE : FILE_CSV;
    if (identify(arena, file, err) < 0)
        return -1;
    *probe = (struct bundle_probe){path, file->checkpoint, check_document, file};
    return 0;
}
