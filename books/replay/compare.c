/* Both sides are read in the order of the table's key, a row at a time, and must agree in type as
 * well as in value. */
#include "books/replay/compare.h"

#include <sqlite3.h>

#include "common/buf.h"

/* The daemon's own tables, which no replay fills. */
#define DAEMON_TABLES                                                                              \
    "('evidence', 'identities', 'key_uses', 'last_stop', 'output_pieces', 'output_sources',"       \
    " 'outputs', 'pending_restore', 'replies', 'secret_owners', 'secrets',"                        \
    " 'telemetry', 'telemetry_days', 'telemetry_tenants')"

/* Sentences that the program words, as table.column. A later release may word them otherwise. */
#define WORDING_COLUMNS "('applications.route_reason', 'applications.waits_for', 'notices.text')"

#define fail_differ(err, ...) fail_with(err, ERROR_CONFLICT, "books_differ", __VA_ARGS__)

/* The SELECT gives the key's columns first, and is ordered by them. */
struct table {
    const char *name, *select;
    int key_count;
};

/* Renaming a table and back leaves its name in quotes, which changes nothing. */
static const struct table schema_table = {
    "sqlite_schema",
    "SELECT name, type, replace(sql, '\"', '') AS sql FROM sqlite_schema"
    " WHERE name NOT GLOB 'sqlite_*' ORDER BY name",
    1};

static int compare_cells(sqlite3_stmt *a, sqlite3_stmt *b, int column)
{
    int type = sqlite3_column_type(a, column);
    if (type != sqlite3_column_type(b, column))
        return type < sqlite3_column_type(b, column) ? -1 : 1;
    if (type == SQLITE_INTEGER) {
        int64_t x = sqlite3_column_int64(a, column), y = sqlite3_column_int64(b, column);
        return (x > y) - (x < y);
    }
    const void *x = sqlite3_column_blob(a, column), *y = sqlite3_column_blob(b, column);
    int x_bytes = sqlite3_column_bytes(a, column), y_bytes = sqlite3_column_bytes(b, column);
    int order = x && y ? memcmp(x, y, (size_t)min64(x_bytes, y_bytes)) : 0;
    return order ? order : x_bytes - y_bytes;
}

/* The start of a cell, in a form that cannot steer a terminal. */
static struct text cell_text(sqlite3_stmt *row, int column)
{
    struct text text = {"NULL"};
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL)
        return text;
    const unsigned char *bytes = sqlite3_column_blob(row, column);
    buf_auto shown = {0};
    for (int i = 0; i < sqlite3_column_bytes(row, column) && shown.length < sizeof text.s; i++)
        if (type == SQLITE_BLOB)
            buf_printf(&shown, "%02x", bytes[i]);
        else
            buf_putc(&shown, (char)(bytes[i] < ' ' || bytes[i] > '~' ? '?' : bytes[i]));
    sqlite3_snprintf(sizeof text.s, text.s, type == SQLITE_TEXT ? "'%.56s%s'" : "%.56s%s",
                     buf_text(&shown), shown.length > 56 ? "..." : "");
    return text;
}

static int fail_in_row(const struct table *table, sqlite3_stmt *row, struct error *err)
{
    buf_auto key = {0};
    for (int column = 0; column < table->key_count; column++)
        buf_printf(&key, "%s%s = %s", column ? " and " : "", sqlite3_column_name(row, column),
                   cell_text(row, column).s);
    error_prefix(err, "Table %s, row %s", table->name, buf_text(&key));
    return -1;
}

/* A side that has run out of rows is NULL. */
static int compare_rows(const struct table *table, sqlite3_stmt *live, sqlite3_stmt *replayed,
                        struct error *err)
{
    int order = !live ? 1 : !replayed ? -1 : 0;
    for (int column = 0; order == 0 && column < table->key_count; column++)
        order = compare_cells(live, replayed, column);
    if (order != 0) {
        (void)fail_differ(err, order < 0
                                   ? ": the database has it, and the ledger gives no such row."
                                   : ": the ledger gives it, and the database lacks it.");
        return fail_in_row(table, order < 0 ? live : replayed, err);
    }
    for (int column = table->key_count; column < sqlite3_column_count(live); column++) {
        if (compare_cells(live, replayed, column) == 0)
            continue;
        (void)fail_differ(err, ", column %s: the database has %s, and the ledger gives %s.",
                          sqlite3_column_name(live, column), cell_text(live, column).s,
                          cell_text(replayed, column).s);
        return fail_in_row(table, live, err);
    }
    return 0;
}

static int compare_table(struct db *live, struct db *replayed, const struct table *table,
                         int64_t *row_count, struct error *err)
{
    db_rows_auto ours = db_query(live, NULL, db_intern(live, table->select), DB_VALUES());
    db_rows_auto theirs = db_query(replayed, NULL, db_intern(replayed, table->select), DB_VALUES());
    for (;; ++*row_count) {
        DB_NEXT(&ours);
        DB_NEXT(&theirs);
        if (db_failure(live, err) < 0 || db_failure(replayed, err) < 0)
            return -1;
        if (!ours.statement && !theirs.statement)
            return 0;
        if (compare_rows(table, ours.statement, theirs.statement, err) < 0)
            return -1;
    }
}

/* In a table with no primary key, the whole row serves as one. */
static struct table describe(struct db *db, struct arena *arena, const char *name)
{
    db_rows_auto columns =
        db_query(db, arena,
                 "SELECT name, pk > 0 FROM pragma_table_xinfo(?1)"
                 " WHERE ?1 || '.' || name NOT IN " WORDING_COLUMNS " ORDER BY pk = 0, pk, cid",
                 DB_VALUES(db_text(name)));
    struct table table = {name};
    buf_auto all = {0}, key = {0};
    const char *column;
    for (bool is_key, has_key = false; DB_NEXT(&columns, into_text(&column), into_bool(&is_key));) {
        has_key |= is_key;
        buf_printf(&all, "%s[%s]", all.length ? ", " : "", column);
        if (is_key || !has_key)
            buf_printf(&key, "%s[%s]", table.key_count++ ? ", " : "", column);
    }
    table.select = arena_printf(arena, "SELECT %s FROM [%s] ORDER BY %s", buf_text(&all), name,
                                buf_text(&key));
    return table;
}

int books_compare(struct db *live, struct db *replayed, struct comparison *same, struct error *err)
{
    *same = (struct comparison){0};
    if (compare_table(live, replayed, &schema_table, &(int64_t){0}, err) < 0)
        return -1;

    arena_auto arena = {0};
    db_rows_auto names =
        db_query(replayed, &arena,
                 "SELECT name FROM sqlite_schema WHERE type = 'table'"
                 " AND name NOT GLOB 'sqlite_*' AND name NOT IN " DAEMON_TABLES " ORDER BY rowid",
                 DB_VALUES());
    for (const char *name; DB_NEXT(&names, into_text(&name)); same->tables++) {
        struct table table = describe(replayed, &arena, name);
        if (compare_table(live, replayed, &table, &same->rows, err) < 0)
            return -1;
    }
    return db_failure(replayed, err);
}
