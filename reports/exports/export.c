#include "reports/exports/export.h"

#include "books/charges/months.h"
#include "common/csv_writer.h"
#include "reports/exports/focus.h"

#define PIECE_ROWS 1000
#define PIECE_WINDOW_ENTRIES 20000
#define PIECE_SUMMED_CHARGES 5000

static void put_tenant(struct export_row *row, const struct export_charge *c, bool with_name)
{
    row_words(row, "tenant", c->tenant);
    if (with_name)
        row_words(row, "tenant_name", c->tenant_name);
}

static void put_provider(struct export_row *row, const struct export_charge *c, bool with_name)
{
    row_words(row, "provider", c->provider);
    if (with_name)
        row_words(row, "provider_name", c->provider_name);
}

static void put_job(struct export_row *row, const struct export_charge *c)
{
    row_words(row, "user", c->user);
    row_id(row, "job", 'j', c->job);
    row_words(row, "job_name", c->job_name);
}

static void put_amounts(struct export_row *row, const struct export_charge *c)
{
    row_number(row, "gpu_seconds", EXPORT_INTEGER, c->gpu_s);
    row_number(row, "gross", EXPORT_MONEY, c->gross);
    row_number(row, "subsidy", EXPORT_MONEY, c->subsidy);
    row_number(row, "payable", EXPORT_MONEY, c->gross - c->subsidy);
}

/* A spreadsheet would take 3/7 for a date. */
static const char *spell_fraction(struct tx *tx, const char *fraction)
{
    return fraction ? arena_printf(tx->arena, "%c of %c", fraction[0], fraction[2]) : NULL;
}

/* All that it takes to work the charge out again. */
static void describe_charge(struct tx *tx, const struct export_charge *c, bool for_spreadsheet,
                            struct export_row *row)
{
    row_number(row, "entry", EXPORT_INTEGER, c->entry);
    row_number(row, "period", EXPORT_PERIOD, c->period);
    row_number(row, "mends", EXPORT_PERIOD, c->mends);
    row_words(row, "kind", c->kind);
    put_tenant(row, c, for_spreadsheet);
    put_job(row, c);
    row_id(row, "attempt", 'a', c->attempt);
    row_words(row, "reservation", c->reservation);
    put_provider(row, c, for_spreadsheet);
    row_words(row, "cluster", c->cluster);
    row_words(row, "quota", c->quota);
    row_words(row, "fund", c->fund);
    row_words(row, "model", c->model);
    row_words(row, "instance_type", c->item);
    row_number(row, "instances", EXPORT_INTEGER, c->instances);
    row_number(row, "gpus", EXPORT_INTEGER, c->gpus);
    row_words(row, "fraction", for_spreadsheet ? spell_fraction(tx, c->fraction) : c->fraction);
    row_number(row, "from", EXPORT_TIME, c->from_s);
    row_number(row, "to", EXPORT_TIME, c->to_s);
    row_number(row, "seconds", EXPORT_INTEGER, c->seconds);
    row_number(row, "rate", EXPORT_MONEY, c->price);
    row_number(row, "subsidy_percent", EXPORT_PERCENT, c->subsidy_bp);
    put_amounts(row, c);
}

static void describe_sum(const struct export_charge *sum, enum export_grouping by,
                         struct export_row *row)
{
    row_number(row, "period", EXPORT_PERIOD, sum->period);
    put_tenant(row, sum, true);
    if (by == EXPORT_BY_JOB) {
        put_job(row, sum);
        row_words(row, "reservation", sum->reservation);
        put_provider(row, sum, true);
        row_words(row, "quota", sum->quota);
        row_words(row, "fund", sum->fund);
        row_words(row, "model", sum->model);
    }
    row_number(row, "charges", EXPORT_INTEGER, sum->count);
    put_amounts(row, sum);
}

static void describe(struct tx *tx, const struct export_form *form,
                     const struct export_charge *charge, struct export_row *row)
{
    row->count = 0;
    if (form->format == EXPORT_FOCUS)
        focus_describe(tx, charge, row);
    else if (form->by == EXPORT_BY_CHARGE)
        describe_charge(tx, charge, form->for_spreadsheet, row);
    else
        describe_sum(charge, form->by, row);
}

static bool suits_spreadsheets(const struct export_form *form)
{
    return form->for_spreadsheet || form->by != EXPORT_BY_CHARGE;
}

void export_describe(struct tx *tx, const struct export_form *form,
                     const struct export_scope *scope, const struct export_charge *charge,
                     struct export_row *row)
{
    struct export_charge shown = *charge;
    if (scope->reader.role == ROLE_PROVIDER)
        shown.user = shown.job_name = NULL;
    if (suits_spreadsheets(form) || form->format == EXPORT_FOCUS)
        scope_add_names(tx, scope, &shown);
    describe(tx, form, &shown, row);
}

void export_header(struct tx *tx, const struct export_form *form, struct export_row *row)
{
    const struct export_charge any = {
        .period = month_current(tx), .mends = NONE, .kind = "", .item = ""};
    describe(tx, form, &any, row);
}

static void write_header(struct tx *tx, const struct export_form *form, struct buf *out)
{
    struct export_row row;
    export_header(tx, form, &row);
    if (suits_spreadsheets(form))
        buf_puts(out, "\uFEFF");
    for (size_t i = 0; i < row.count; i++)
        csv_put_value(out, i == 0, row.cells[i].column);
    csv_end_row(out);
}

/* A month that was closed before ids were guarded keeps its bytes. */
static bool guards_codes(struct tx *tx, const struct export_form *form, int64_t period)
{
    return form->for_spreadsheet &&
           !DB_GET(tx, "SELECT 1 FROM months WHERE period = ?1 AND rules < 2", db_int(period));
}

static void write_row(const struct export_stream *stream, struct tx *tx,
                      const struct export_charge *charge, struct buf *out)
{
    struct export_row row;
    export_describe(tx, &stream->form, &stream->scope, charge, &row);
    if (stream->form.format == EXPORT_JSONL)
        row_write_json(&row, out);
    else
        row_write_csv(&row, guards_codes(tx, &stream->form, charge->period), out);
}

static bool fill_charges(struct export_stream *stream, struct tx *tx, struct buf *out)
{
    int64_t from = scope_skip_ahead(tx, &stream->scope, stream->after + 1);
    int64_t end = scope_end(tx, &stream->scope), to = min64(from + PIECE_WINDOW_ENTRIES, end);
    db_rows_auto rows = scope_charges(tx, &stream->scope, from, to, PIECE_ROWS);
    struct export_charge charge;
    int count = 0;
    for (; export_charge_next(&rows, &charge); count++)
        write_row(stream, tx, &charge, out);
    stream->after = count == PIECE_ROWS ? charge.entry : to - 1;
    return stream->after + 1 < end;
}

static bool fill_sums(struct export_stream *stream, struct tx *tx, struct buf *out)
{
    int64_t budget = PIECE_SUMMED_CHARGES;
    struct export_charge sum;
    while (sums_next(&stream->sums, tx, &stream->scope, stream->form.by, &budget, &sum))
        write_row(stream, tx, &sum, out);
    return !stream->sums.has_ended;
}

bool export_fill(struct export_stream *stream, struct tx *tx, struct buf *out)
{
    if (!stream->has_begun && stream->form.format != EXPORT_JSONL)
        write_header(tx, &stream->form, out);
    stream->has_begun = true;
    return (stream->form.by == EXPORT_BY_CHARGE ? fill_charges : fill_sums)(stream, tx, out);
}
