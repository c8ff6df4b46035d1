#include "client/audit/export_check.h"

#include "books/charges/months.h"
#include "books/people/names.h"
#include "client/audit/export_cells.h"
#include "client/audit/export_scope.h"
#include "common/csv_reader.h"
#include "common/csv_writer.h"
#include "common/timestamp.h"
#include "reports/exports/export.h"

#define SUMS_BUDGET 5000

#define fail_export(err, ...) fail_with(err, ERROR_REFUSED, "bad_export", __VA_ARGS__)

struct reading {
    const struct export_check *check;
    struct tx tx; /* its arena is emptied for each row */
    struct export_form form;
    struct export_scope scope;
    struct csv_column columns[CSV_COLUMNS_MAX];
    struct csv_format format;

    struct scope_guess guess;
    struct sums sums;
    bool has_job;      /* the first row of a job shows whether this is a provider's copy, */
    bool for_provider; /* which has no users or job names */
    int64_t rows, charges, last_entry, later;
    struct buf passed_over;
};

static int recognise_form(struct reading *r, struct error *err)
{
    enum {
        ENTRY,
        FOCUS_ENTRY,
        CHARGES,
        JOB,
        TENANT_NAME,
        MARKS
    };
    static const struct csv_column marks[MARKS] = {
        {"entry"}, {"x_Entry"}, {"charges"}, {"job"}, {"tenant_name"}};
    bool has[MARKS];
    if (csv_read_header(r->check->path,
                        &(struct csv_format){marks, MARKS, .other_columns = true,
                                             .encoding = r->check->encoding},
                        has, err) < 0) {
        if (text_equal(err->code, "malformed_csv"))
            error_set(
                err, ERROR_REFUSED, "bad_export", "",
                "%s lacks the header of an export. Give a CSV file from `gpupool export usage`.",
                r->check->path);
        return -1;
    }
    if (has[FOCUS_ENTRY])
        r->form.format = EXPORT_FOCUS;
    else if (has[CHARGES] && !has[ENTRY])
        r->form.by = has[JOB] ? EXPORT_BY_JOB : EXPORT_BY_TENANT;
    else
        r->form.for_spreadsheet = has[TENANT_NAME];

    struct export_row header;
    export_header(&r->tx, &r->form, &header);
    static_assert(EXPORT_COLUMNS_MAX <= CSV_COLUMNS_MAX, "the reader must take every column");
    for (size_t i = 0; i < header.count; i++)
        r->columns[i] = (struct csv_column){header.cells[i].column, true};
    r->format = (struct csv_format){r->columns, header.count, .blank_cells = true,
                                    .encoding = r->check->encoding};
    return 0;
}

static const char *cell_named(const struct csv_row *row, const char *column)
{
    for (size_t i = 0; i < row->format->column_count; i++)
        if (text_equal(row->format->columns[i].name, column))
            return row->cells[i];
    return NULL;
}

/* An export's times are in UTC, also once a spreadsheet has dropped their Z. */
static struct notation notation_of(const struct reading *r, const struct csv_row *row)
{
    const struct programme *policy = r->tx.policy;
    return (struct notation){policy->currency, policy->currency_symbol, .day_first = true,
                             .decimal_comma = row->decimal_comma};
}

static int compare_cells(const struct reading *r, const struct export_row *expected,
                         const struct csv_row *row, struct error *err)
{
    struct notation notation = notation_of(r, row);
    for (size_t i = 0; i < expected->count; i++) {
        const struct export_cell *cell = &expected->cells[i];
        if (!export_cell_agrees(cell, row->cells[i], &notation))
            return fail_export(err, "%s is \"%.150s\", but the books have \"%.150s\".",
                               cell->column, row->cells[i] ? row->cells[i] : "",
                               cell->text ? cell->text : "");
    }
    return 0;
}

/* The file may be older than a renaming, so each name since the charge is tried, newest first. */
static int compare_row(struct reading *r, const struct export_charge *charge,
                       const struct csv_row *row, struct error *err)
{
    if (!r->has_job && charge->job != NONE && r->form.by != EXPORT_BY_TENANT) {
        r->has_job = true;
        r->for_provider = !cell_named(row, "user") && !cell_named(row, "job_name") &&
                          !cell_named(row, "x_User") && !cell_named(row, "ResourceName");
    }
    struct export_scope then = {.reader.role = r->for_provider ? ROLE_PROVIDER : ROLE_AUDITOR,
                                .size = r->tx.size};
    for (struct error *to = err, older; then.size > charge->entry; to = &older) {
        struct export_row expected;
        export_describe(&r->tx, &r->form, &then, charge, &expected);
        if (compare_cells(r, &expected, row, to) == 0)
            return 0;
        then.size = max64(name_given_at(&r->tx, NAME_OF_TENANT, charge->tenant, then.size),
                          name_given_at(&r->tx, NAME_OF_PROVIDER, charge->provider, then.size));
    }
    return -1;
}

static void begin_row(struct reading *r, const struct csv_row *row)
{
    arena_free(r->tx.arena);
    if (r->rows++ == 0)
        buf_puts(&r->passed_over, row->passed_over);
}

static int check_charge(void *context, const struct csv_row *row, struct error *err)
{
    struct reading *r = context;
    begin_row(r, row);
    const char *cell = cell_named(row, r->form.format == EXPORT_FOCUS ? "x_Entry" : "entry");
    struct notation notation = notation_of(r, row);
    int64_t entry, twin;
    if (!cell || typed_integer(cell, &notation, &entry, err) < 0)
        return fail_export(err, "this row names no entry, so it is no charge. If it is a total or "
                                "a note, remove it.");
    if (entry >= r->tx.size)
        return fail_export(err,
                           "entry %" PRId64 " lies beyond the bundle. If the file is the newer, "
                           "run `gpupool audit export` again.",
                           entry);
    struct export_charge charge;
    if (!scope_find(&r->tx, &r->scope, entry, &charge))
        return fail_export(err, "entry %" PRId64 " is none of the charges for %s.", entry,
                           scope_text(r->tx.arena, &r->scope));
    if (DB_GET(&r->tx, "SELECT line FROM exported WHERE entry = ?1", db_int(entry),
               into_int(&twin)))
        return fail_export(err, "the charge of entry %" PRId64 " is on line %" PRId64 " too.",
                           entry, twin);
    DB_RUN(&r->tx, "INSERT INTO exported VALUES (?1, ?2)", db_int(entry), db_int(row->line));
    scope_guess_add(&r->guess, &r->tx, &charge);
    r->last_entry = max64(r->last_entry, entry);
    r->charges++;
    return compare_row(r, &charge, row, err);
}

static int find_dropped(struct reading *r, struct error *err)
{
    db_rows_auto rows = scope_charges(&r->tx, &r->scope, 0, r->scope.size, INT64_MAX);
    for (struct export_charge charge; export_charge_next(&rows, &charge); arena_free(r->tx.arena)) {
        int64_t next, line;
        if (charge.entry > r->last_entry)
            r->later++;
        else if (DB_GET(&r->tx, "SELECT entry, line FROM exported WHERE entry >= ?1 ORDER BY entry",
                        db_int(charge.entry), into_int(&next), into_int(&line)) &&
                 next != charge.entry)
            return fail_export(err,
                               "%s, line %" PRId64 ": the charge of entry %" PRId64
                               " is missing before this one, from an export with %s.",
                               r->check->path, line, charge.entry,
                               scope_text(r->tx.arena, &r->scope));
    }
    /* With a period that is only inferred, this may be an old export of everything. */
    if (r->later > 0 && r->check->scope.period != NONE && month_is_closed(&r->tx, r->scope.period))
        return fail_export(err,
                           "%s lacks the last %" PRId64 " of the charges of %s, which is closed. "
                           "It was cut short, or made before the closing. Export it again.",
                           r->check->path, r->later, period_text(r->scope.period).s);
    return 0;
}

static int check_charges(struct reading *r, struct error *err)
{
    DB_RUN(&r->tx, "CREATE TABLE exported (entry INTEGER PRIMARY KEY, line INTEGER NOT NULL)");
    if (csv_read(r->check->path, &r->format, check_charge, r, err) < 0)
        return -1;
    if (!r->check->is_stated)
        scope_guess_apply(&r->guess, &r->scope);
    return find_dropped(r, err);
}

static int guess_from_sum(void *context, const struct csv_row *row, struct error *err)
{
    (void)err;
    struct reading *r = context;
    struct notation notation = notation_of(r, row);
    const char *period = cell_named(row, "period");
    const struct export_charge sum = {
        .period = period ? export_period_read(period, &notation) : NONE,
        .tenant = csv_unguarded(cell_named(row, "tenant")),
        .provider = csv_unguarded(cell_named(row, "provider")),
        .fund = csv_unguarded(cell_named(row, "fund")),
        .model = csv_unguarded(cell_named(row, "model")),
    };
    arena_free(r->tx.arena);
    scope_guess_add(&r->guess, &r->tx, &sum);
    return 0;
}

static bool next_sum(struct reading *r, struct export_charge *sum)
{
    for (; !r->sums.has_ended && !db_failure_code(r->tx.db); arena_free(r->tx.arena))
        if (sums_next(&r->sums, &r->tx, &r->scope, r->form.by, &(int64_t){SUMS_BUDGET}, sum))
            return true;
    return false;
}

static int check_sum(void *context, const struct csv_row *row, struct error *err)
{
    struct reading *r = context;
    begin_row(r, row);
    struct export_charge sum;
    if (!next_sum(r, &sum))
        return fail_export(err, "the books have no more sums.");
    r->charges += sum.count;
    return compare_row(r, &sum, row, err);
}

static int check_sums(struct reading *r, struct error *err)
{
    const char *path = r->check->path;
    if (!r->check->is_stated) {
        if (csv_read(path, &r->format, guess_from_sum, r, err) < 0)
            return -1;
        scope_guess_apply(&r->guess, &r->scope);
    }
    struct export_charge sum;
    int status = csv_read(path, &r->format, check_sum, r, err);
    if (status == 0 && next_sum(r, &sum))
        status = fail_export(err, "%s ends before a sum of %s in %s.", path, sum.tenant,
                             period_text(sum.period).s);
    if (status < 0 && text_equal(err->code, "bad_export"))
        error_prefix(err, "Held in order against all the bundle's charges, with %s: ",
                     scope_text(r->tx.arena, &r->scope));
    return status;
}

static json_t *findings(struct reading *r)
{
    int64_t all = 0;
    DB_GET(&r->tx, "SELECT count(*) FROM charges", into_int(&all));
    return json_pack("{sI ss sb sb sI sI ss?}", "rows", (json_int_t)r->rows, "filters",
                     scope_text(r->tx.arena, &r->scope), "inferred", !r->check->is_stated,
                     "without_users", r->for_provider, "later_charges", (json_int_t)r->later,
                     "other_charges", (json_int_t)(all - r->charges - r->later), "passed_over",
                     r->passed_over.length ? r->passed_over.data : NULL);
}

int export_check_run(void *context, struct tx *tx, struct error *err)
{
    const struct export_check *check = context;
    arena_auto arena = {0};
    struct reading r = {check, *tx, .scope = check->scope};
    r.tx.arena = &arena;
    r.scope.size = tx->size;
    int status = recognise_form(&r, err);
    if (status == 0)
        status = (r.form.by == EXPORT_BY_CHARGE ? check_charges : check_sums)(&r, err);
    if (status == 0)
        json_object_set_new(check->findings, "export", findings(&r));
    buf_free(&r.passed_over);
    return status;
}
