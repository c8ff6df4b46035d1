/* Looking through the ledger, newest first. No index could serve every search, so a page looks at a
 * bounded stretch, and may come back empty with a `next` that goes on from there. */
#include <inttypes.h>

#include "api/json/get.h"
#include "common/money.h"
#include "daemon/reads/query.h"

#define STRETCH_ENTRIES 50000
#define SUMMARY_MEMBERS 9

/* A request's method and path are on the first lines of most bases, but need not be. */
static const char *signed_component(struct arena *arena, const char *base, const char *start)
{
    const char *found = strstr(base, start);
    if (!found)
        return "";
    found += strlen(start);
    return arena_copy(arena, found, strcspn(found, "\n"));
}

static const char *summarise(struct arena *arena, json_t *entry)
{
    buf_auto summary = {0};
    const char *name, *base = json_get_text(entry, "base");
    json_t *value;
    int count = 0;
    if (base)
        buf_printf(&summary, "%s %s", signed_component(arena, base, "\"@method\": "),
                   signed_component(arena, base, "\"@path\": "));
    if (text_equal(json_get_text(entry, "type"), "upgrade"))
        buf_printf(&summary, "rules %" PRId64, json_get_integer(entry, "rules"));
    json_object_foreach (entry, name, value) {
        if (strstr(" entry type at cause salt salt_seed base signature body from to kind ",
                   arena_printf(arena, " %s ", name)) ||
            !json_is_string(value) || count++ >= SUMMARY_MEMBERS)
            continue;
        buf_printf(&summary, "%s%s %s", summary.length ? " · " : "", name,
                   json_string_value(value));
    }
    return arena_strdup(arena, buf_text(&summary));
}

static int search_ledger(struct request *req)
{
    struct tx *tx = req->tx;
    struct page page = {0};
    const char *search = NULL, *type = NULL, *line;
    int64_t before = tx->size, entry = 0;
    if (READ_QUERY(req, PAGE_FIELDS(&page), optional(field_name("search", &search)),
                   optional(field_id("type", &type))) < 0)
        return -1;
    if (page.after && (!integer_parse(page.after, &before) || before < 0 || before > tx->size))
        return fail_field(&req->err, "after", "`after` must be the `next` of an earlier page.");

    int64_t from = max64(0, before - STRETCH_ENTRIES);
    db_rows_auto rows =
        DB_QUERY(tx,
                 "SELECT entry, line FROM ledger WHERE entry >= ?1 AND entry < ?2"
                 " AND (?3 IS NULL OR instr(substr(line, 1, 96), ',\"type\":\"' || ?3 || '\"'))"
                 " AND (?4 IS NULL OR instr(lower(line), lower(?4)) OR instr(line, ?5))"
                 " ORDER BY entry DESC",
                 db_int(from), db_int(before), db_text(type), db_text(search),
                 db_text(search ? search_as_amount(tx->arena, search) : NULL));
    json_t *items = json_array();
    while ((int64_t)json_array_size(items) < page_limit(&page) &&
           DB_NEXT(&rows, into_int(&entry), into_text(&line))) {
        json_auto_t *parsed = json_loads(line, 0, NULL);
        json_array_append_new(items, json_pack("{sI sO sO ss}", "entry", (json_int_t)entry, "at",
                                               json_object_get(parsed, "at"), "type",
                                               json_object_get(parsed, "type"), "summary",
                                               summarise(tx->arena, parsed)));
    }
    int64_t next = DB_NEXT(&rows) ? entry : from;
    return reply_items(req, items, next > 0 ? integer_text(next).s : NULL);
}

const struct route ledger_search_reads[] = {
    {"GET", "/v1/ledger/search", ROLES_OVERSIGHT, search_ledger},
    {0},
};
