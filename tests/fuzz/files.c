/* Targets for the files that people bring, in any encoding: tables, traces and policies. */
#include "api/json/fields.h"
#include "api/programme/programme_json.h"
#include "api/sheets/sheet.h"
#include "client/audit/document_sheet.h"
#include "client/cli/trace/trace.h"
#include "common/csv_reader.h"
#include "common/csv_writer.h"
#include "common/text_file.h"
#include "policy/shape.h"
#include "tests/fuzz/fuzz.h"

static const struct csv_column columns[] = {{"id", .required = true}, {"name"}, {"gpu_hours"}};
static const struct csv_format format = {columns, COUNT_OF(columns)};

struct copy {
    struct buf csv;
    int64_t line;
    bool is_guarded; /* its source was written by csv_put_text */
};

static int copy_row(void *context, const struct csv_row *row, struct error *err)
{
    (void)err;
    struct copy *copy = context;
    assert(row->line > copy->line && row->cells[0]);
    copy->line = row->line;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *cell = row->cells[i];
        assert(!cell || (*cell && is_utf8(cell)));
        csv_put_text(&copy->csv, i == 0, cell && copy->is_guarded ? cell + (*cell == '\'') : cell);
    }
    csv_end_row(&copy->csv);
    return 0;
}

/* A file reads alike in pieces and whole, and its rows come through being written and read. */
bool fuzz_csv(struct input input)
{
    struct copy streamed = {0}, whole = {0}, again = {.is_guarded = true};
    struct error err = {0};
    bool is_read = succeeded(csv_read(input_file(input), &format, copy_row, &streamed, &err), &err);
    buf_auto table = {0};
    text_file_auto file = {"input", .is_table = true};
    const char *text = text_file_decode(&file, input.text, input.length, &table, &err) == 0
                           ? buf_text(&table)
                           : NULL;
    assert(is_read == (text && csv_read_text("input", text, &format, copy_row, &whole, &err) == 0));
    if (is_read) {
        assert(text_equal(streamed.csv.data, whole.csv.data) && streamed.line == whole.line);
        text = arena_printf(input.arena, "id,name,gpu_hours\r\n%s", whole.csv.data);
        assert(csv_read_text("copy", text, &format, copy_row, &again, &err) == 0);
        assert(text_equal(again.csv.data, whole.csv.data));
    }
    buf_free(&streamed.csv);
    buf_free(&whole.csv);
    buf_free(&again.csv);
    return is_read;
}

static bool reads_sheet(const char *text, const struct sheet_column *sheet)
{
    sheet_rows_auto read = {0};
    struct error err = {0};
    if (!succeeded(sheet_rows_read(&read, &(struct sheet_file){"input", .text = text}, sheet,
                                   &notations[1], &err),
                   &err))
        return false;
    assert(json_array_size(read.rows) > 0);
    assert(json_array_size(read.rows) == json_array_size(read.lines));
    assert(json_dumpb(read.rows, NULL, 0, 0) > 0);
    return true;
}

static bool reads_document(const char *text, const struct document_kind *kind)
{
    struct error err = {0};
    json_auto_t *document = document_sheet_read("input", text, kind, &err);
    return succeeded(document ? 0 : -1, &err);
}

bool fuzz_sheets(struct input input)
{
    const char *text = input_decoded(input);
    if (!text)
        return false;
    if (reads_document(text, NULL))
        return reads_document(text, &statement_document) || reads_document(text, &claim_document) ||
               reads_document(text, &fund_year_document);
    return reads_sheet(text, rate_sheet) || reads_sheet(text, node_sheet) ||
           reads_sheet(text, tenant_sheet) || reads_sheet(text, quota_sheet);
}

bool fuzz_traces(struct input input)
{
    trace_auto trace = {0};
    struct error err = {0};
    if (!succeeded(trace_read(input_file(input), NULL, &trace, &err), &err))
        return false;
    assert(trace.job_count > 0);
    for (size_t i = 0; i < trace.job_count; i++) {
        const struct trace_job *job = &trace.jobs[i];
        assert(job->tenant < trace.tenant_count && is_utf8(trace.tenants[job->tenant]));
        assert(job->submit_s >= (i > 0 ? job[-1].submit_s : 0) && job->run_s >= 0);
        assert(job->gpus >= 1 && job->gpus <= JOB_GPUS_MAX);
        assert(job->time_limit_s >= 1 && job->time_limit_s <= JOB_LIMIT_MAX_S);
    }
    return true;
}

/* The ledger keeps a policy as JSON, so one that loads must read again from that. */
bool fuzz_policy(struct input input)
{
    struct error err = {0};
    json_auto_t *loaded = programme_load(input_file(input), NULL, &err);
    if (!succeeded(loaded ? 0 : -1, &err))
        return false;
    size_t length = json_dumpb(loaded, NULL, 0, JSON_COMPACT);
    char *text = arena_alloc(input.arena, length, 1);
    json_dumpb(loaded, text, length, JSON_COMPACT);
    json_auto_t *kept = fields_parse(text, length, &err);
    struct programme programme;
    assert(kept && programme_read(kept, input.arena, &programme, &err) == 0);
    return true;
}
