/* A table of shares: a CSV file with a row for each tenant, in any order. A tenant of the trace
 * that it leaves out has one share, and a name that matches nothing is pointed out. */
#include "api/sheets/category.h"
#include "client/cli/output/show.h"
#include "client/cli/simulate/simulate.h"
#include "common/csv_reader.h"
#include "policy/shape.h"

#define ROWS_MAX 100000
#define DEPTH_MAX 64
#define NAMES_SHOWN_MAX 5

#define fail_shares(err, ...) fail_with(err, ERROR_MALFORMED, "invalid_shares", __VA_ARGS__)

enum {
    TENANT,
    SHARES,
    CATEGORY,
    PARENT,
    MAX_GPUS,
};

static const struct csv_column columns[] = {
    [TENANT] = {"tenant", .required = true},
    [SHARES] = {"shares", .is_large = true},
    [CATEGORY] = {"category"},
    [PARENT] = {"parent"},
    [MAX_GPUS] = {"max_gpus"},
};

struct row {
    const char *name, *parent;
    int64_t line; /* 0 for a tenant of the trace that the table leaves out */
    bool is_parent;
};

/* The trace's tenants come first, and then the table's others. */
struct table {
    const struct study *study;
    json_t *indexes; /* by name */
    struct simulated_tenant *tenants;
    struct row *rows;
    size_t count;
};

static int read_shares(const struct table *table, const struct csv_row *row, int64_t *shares,
                       struct error *err)
{
    const char *name = row->cells[CATEGORY];
    const struct category *category = sheet_category(&table->study->programme, name);

    if (name && !category)
        return fail_shares(err,
                           "the policy has no category \"%.80s\". Use one of its own, such as "
                           "%s, or give a --policy that has it.",
                           name, table->study->programme.categories[0].id);
    if (!category && !row->cells[SHARES])
        return fail_shares(err, "this tenant has neither shares nor a category. Give it one.");
    if (category)
        *shares = category->shares;
    return csv_integer(row, SHARES, 0, SHARES_MAX, shares, err);
}

static int read_row(void *context, const struct csv_row *row, struct error *err)
{
    struct table *table = context;
    struct arena *arena = table->study->arena;
    const char *name = row->cells[TENANT];
    const json_t *known = json_object_get(table->indexes, name);
    size_t index = known ? (size_t)json_integer_value(known) : table->count++;

    if (!known && csv_says_total(name) && !row->cells[CATEGORY] && !row->cells[PARENT])
        return fail_shares(err, CSV_ROW_OF_TOTALS);
    if (table->count > table->study->trace->tenant_count + ROWS_MAX)
        return fail_shares(err, "over %d tenants have no jobs. Remove some.", ROWS_MAX);
    if (table->rows[index].line)
        return fail_shares(err, "%.80s is on line %" PRId64 " too. Remove one.", name,
                           table->rows[index].line);
    json_object_set_new(table->indexes, name, json_integer((json_int_t)index));
    table->rows[index] =
        (struct row){arena_strdup(arena, name), arena_strdup(arena, row->cells[PARENT]), row->line};
    if (read_shares(table, row, &table->tenants[index].shares, err) < 0)
        return -1;
    return csv_integer(row, MAX_GPUS, 1, JOB_GPUS_MAX, &table->tenants[index].max_gpus, err);
}

static int link_parent(struct table *table, size_t index, struct error *err)
{
    const char *name = table->rows[index].parent;
    const json_t *parent = name ? json_object_get(table->indexes, name) : NULL;

    if (!name)
        return 0;
    if (!parent)
        return fail_shares(err, "the parent %.80s has no row. Add one.", name);
    table->tenants[index].parent = &table->tenants[json_integer_value(parent)];
    table->rows[json_integer_value(parent)].is_parent = true;
    return 0;
}

static int check_depth(struct table *table, size_t index, struct error *err)
{
    int depth = 0;

    for (const struct simulated_tenant *above = &table->tenants[index]; above;
         above = above->parent)
        if (++depth > DEPTH_MAX)
            return fail_shares(err,
                               "this tenant's parents run in a circle, or over %d deep. Leave "
                               "the parent of one of them blank.",
                               DEPTH_MAX);
    return 0;
}

static int for_each_row(struct table *table, const char *path,
                        int (*step)(struct table *, size_t, struct error *), struct error *err)
{
    for (size_t i = 0; i < table->count; i++)
        if (step(table, i, err) < 0) {
            error_prefix(err, "%s, line %" PRId64 ": ", path, table->rows[i].line);
            return -1;
        }
    return 0;
}

/* A misspelt name would otherwise change the result without a word. */
static void show_unmatched(const struct table *table, size_t first, size_t end, bool has_row,
                           const char *words)
{
    buf_auto names = {0};
    size_t count = 0;

    for (const struct row *row = table->rows + first; row < table->rows + end; row++)
        if ((has_row ? !row->is_parent : !row->line) && count++ < NAMES_SHOWN_MAX)
            buf_printf(&names, "%s%s", count > 1 ? ", " : "", row->name);
    if (count > NAMES_SHOWN_MAX)
        buf_printf(&names, " and %zu more", count - NAMES_SHOWN_MAX);
    if (count > 0)
        show_line(stderr, "%s: %s.", words, buf_text(&names));
}

static int read_table(struct table *table, const char *path, const char *encoding,
                      struct error *err)
{
    const struct csv_format format = {columns, COUNT_OF(columns), .encoding = encoding};
    size_t in_trace = table->count;

    if (csv_read(path, &format, read_row, table, err) < 0 ||
        for_each_row(table, path, link_parent, err) < 0 ||
        for_each_row(table, path, check_depth, err) < 0)
        return -1;
    show_unmatched(table, 0, in_trace, false, "Not in the table of shares, so given one share");
    show_unmatched(table, in_trace, table->count, true, "In the table of shares, but with no jobs");
    return 0;
}

int study_read_shares(struct study *study, const char *path, const char *encoding,
                      struct error *err)
{
    const struct trace *trace = study->trace;
    size_t room = trace->tenant_count + (path ? ROWS_MAX : 0);
    json_auto_t *indexes = json_copy(trace->tenant_indexes);
    struct table table = {study, indexes, ARENA_NEW(study->arena, struct simulated_tenant, room),
                          ARENA_NEW(study->arena, struct row, room), trace->tenant_count};

    for (size_t i = 0; i < trace->tenant_count; i++) {
        table.tenants[i].shares = 1;
        table.rows[i].name = trace->tenants[i];
    }
    if (path && read_table(&table, path, encoding, err) < 0)
        return -1;
    study->simulation.tenants = table.tenants;
    study->simulation.tenant_count = table.count;
    return 0;
}
