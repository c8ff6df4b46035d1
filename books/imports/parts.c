#include "books/imports/parts.h"

#include "api/crypto/hash.h"
#include "api/json/get.h"
#include "api/json/json_text.h"
#include "api/limits.h"
#include "store/connection.h"

#define PART_ROWS 200
#define PART_LOAD 20000

static void put_line(struct buf *lines, size_t place, const json_t *value)
{
    buf_printf(lines, "%zu ", place);
    json_put(lines, value);
    buf_putc(lines, '\n');
}

struct line {
    size_t place;
    const char *json;
    size_t length;
};

static bool next_line(const char **lines, struct line *line)
{
    char *space;
    if (!**lines)
        return false;
    line->place = strtoul(*lines, &space, 10);
    line->json = space + 1;
    line->length = strcspn(line->json, "\n");
    *lines = line->json + line->length + 1;
    return true;
}

static void store_part(struct tx *tx, int64_t number, struct buf *lines)
{
    DB_RUN(tx,
           "INSERT INTO import_parts (cause, number, lines) VALUES (?1, ?2, ?3)"
           " ON CONFLICT DO UPDATE SET lines = ?3",
           db_int(tx->cause), db_int(number), db_text(buf_text(lines)));
    buf_clear(lines);
}

static json_t *no_counts(void)
{
    return json_pack("{si si si}", "added", 0, "changed", 0, "unchanged", 0);
}

/* How many rows from `first` on, in their order, make a part. */
static size_t part_size(struct import *import, size_t first)
{
    size_t size = 0;
    int64_t load = 0;
    for (; size < PART_ROWS && first + size < import->count; size++) {
        const json_t *row = json_array_get(import->rows, import->order[first + size]);
        int64_t more = import->kind->weigh ? import->kind->weigh(import, row) : 0;
        if (size > 0 && more > 0 && load + more > PART_LOAD)
            break;
        load += more;
    }
    json_object_clear(import->noted);
    return size;
}

static int begin_parts(struct import *import)
{
    buf_auto lines = {0};
    int64_t parts = 0;
    import->is_long = true;
    if (import_order(import) < 0)
        return -1;
    for (size_t i = 0; i < import->count; parts++) {
        for (size_t end = i + part_size(import, i); i < end; i++)
            put_line(&lines, import->order[i], json_array_get(import->rows, import->order[i]));
        store_part(import->req->tx, parts, &lines);
    }
    return steps_begin(import->req, import->kind->steps,
                       json_pack("{sI sI si so}", "rows", (json_int_t)import->count, "parts", parts,
                                 "part", -1, "counts", no_counts()));
}

/* Returns where the text of the rows is to start. */
static size_t reply_counts(struct request *req, json_t *counts)
{
    reply(req, 200, json_incref(counts));
    reply_open_member(req, "rows");
    return req->reply.length;
}

/* It lets a client say in a few bytes which preview it has `seen`. */
static int reply_digest(struct request *req, size_t rows_at)
{
    struct hash digest = hash_of(req->reply.data + rows_at, req->reply.length - rows_at);
    buf_putc(&req->reply, '}');
    return reply_add(req, "digest", json_string(hash_hex(&digest).s));
}

int import_run(struct request *req, const struct import_kind *kind)
{
    json_t *rows;
    if (READ_BODY(req, field_array("rows", &rows, 1, IMPORT_ROWS_MAX)) < 0)
        return -1;
    import_auto import = import_of(req, kind, rows);
    if (steps_are_inputs(req->tx) && part_size(&import, 0) < import.count)
        return begin_parts(&import);
    if (import_apply(&import) < 0)
        return -1;
    json_auto_t *counts = no_counts();
    import_count(&import, counts);
    size_t rows_at = reply_counts(req, counts);
    json_put(&req->reply, import.results);
    return reply_digest(req, rows_at);
}

static int apply_part(struct request *req, const struct import_kind *kind, int64_t number,
                      json_t *counts)
{
    json_auto_t *rows = json_array();
    size_t places[PART_ROWS] = {0};
    const char *lines = "";
    DB_GET(req->tx, "SELECT lines FROM import_parts WHERE cause = ?1 AND number = ?2",
           db_int(req->tx->cause), db_int(number), into_text(&lines));
    for (struct line line; json_array_size(rows) < PART_ROWS && next_line(&lines, &line);) {
        places[json_array_size(rows)] = line.place;
        json_array_append_new(rows, json_loadb(line.json, line.length, JSON_DECODE_ANY, NULL));
    }
    import_auto import = import_of(req, kind, rows);
    import.is_part = true;
    if (import_apply(&import) < 0) {
        int64_t index = error_take_item(&req->err, "rows");
        return index == NONE ? -1 : fail_in_item(&req->err, "rows", places[index]);
    }
    buf_auto results = {0};
    for (size_t i = 0; i < import.count; i++)
        put_line(&results, places[i], json_array_get(import.results, i));
    store_part(req->tx, number, &results);
    import_count(&import, counts);
    return 0;
}

/* The results go back into the sheet's order as text, since there may be megabytes of them. */
static void reply_results(struct request *req, size_t count, json_t *counts)
{
    struct line *results = ARENA_NEW(req->tx->arena, struct line, count);
    db_rows_auto parts = DB_QUERY(req->tx, "SELECT lines FROM import_parts WHERE cause = ?1",
                                  db_int(req->tx->cause));
    for (const char *lines; DB_NEXT(&parts, into_text(&lines));)
        for (struct line line; next_line(&lines, &line);)
            results[line.place] = line;
    size_t rows_at = reply_counts(req, counts);
    for (size_t i = 0; i < count; i++) {
        buf_putc(&req->reply, i == 0 ? '[' : ',');
        buf_append(&req->reply, results[i].json, results[i].length);
    }
    buf_putc(&req->reply, ']');
    reply_digest(req, rows_at);
}

static void drop_parts(struct tx *tx)
{
    DB_RUN(tx, "DELETE FROM import_parts WHERE cause = ?1", db_int(tx->cause));
}

/* Cutting the sheet up, making the reply and clearing away are each work enough for a step. */
enum step_outcome import_take_step(struct request *req, const struct import_kind *kind,
                                   json_t *state)
{
    int64_t rows = json_get_integer(state, "rows"), part = json_get_integer(state, "part");
    int64_t parts = json_get_integer(state, "parts");
    json_t *counts = json_object_get(state, "counts");
    if (part > parts) {
        drop_parts(req->tx);
        return STEP_DONE;
    }
    if (part == parts)
        reply_results(req, (size_t)rows, counts);
    else if (part >= 0 && apply_part(req, kind, part, counts) < 0)
        return STEP_FAILED;
    json_object_set_new(state, "part", json_integer(part + 1));
    return STEP_MORE;
}

void import_give_up(struct request *req, const json_t *state)
{
    const json_t *counts = json_object_get(state, "counts");
    struct error *err = &req->err;
    drop_parts(req->tx);
    error_set(err, err->kind, err->code, err->field,
              "%s The pool changed while the import ran, so it stopped after %" PRId64
              " of %" PRId64 " rows. Mend that, and import the sheet again.",
              err->detail,
              json_get_integer(counts, "added") + json_get_integer(counts, "changed") +
                  json_get_integer(counts, "unchanged"),
              json_get_integer(state, "rows"));
}

/* Every table that an import writes must be here. The second list has those that grow with history,
 * and that no refusal depends on. */
void import_begin_trial(struct tx *tx)
{
    static const char *const copied[] = {
        "tenants", "names",    "lineage", "quotas",     "funds",         "models", "instance_types",
        "rates",   "clusters", "nodes",   "node_kinds", "registrations", "keys"};
    static const char *const emptied[] = {"timers", "notices", "awards", "fleet_days",
                                          "assignments"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        db_shadow_table(tx->db, copied[i], true);
    for (size_t i = 0; i < COUNT_OF(emptied); i++)
        db_shadow_table(tx->db, emptied[i], false);
    tx->is_trial = true;
}
