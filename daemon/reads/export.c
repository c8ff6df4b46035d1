/* The usage export, streamed. books/exports/ makes it. */
#include "reports/exports/export.h"
#include "common/timestamp.h"
#include "daemon/reads/query.h"

static const char *const formats[] = {
    [EXPORT_CSV] = "csv", [EXPORT_JSONL] = "jsonl", [EXPORT_FOCUS] = "focus", NULL};
static const char *const groupings[] = {
    [EXPORT_BY_CHARGE] = "charge", [EXPORT_BY_JOB] = "job", [EXPORT_BY_TENANT] = "tenant", NULL};

static int fill_export(void *stream, struct tx *tx, struct buf *out)
{
    return export_fill(stream, tx, out);
}

static int read_order(struct request *req, struct export_form *form, struct export_scope *scope)
{
    const char *format = formats[EXPORT_CSV], *by = groupings[EXPORT_BY_CHARGE];
    *scope = (struct export_scope){req->actor, req->tx->size, .period = NONE};
    if (READ_QUERY(req, optional(field_choice("format", &format, formats)),
                   optional(field_choice("by", &by, groupings)),
                   optional(field_bool("spreadsheet", &form->for_spreadsheet)),
                   optional(field_period("period", &scope->period)),
                   optional(field_id("tenant", &scope->tenant)),
                   optional(field_id("provider", &scope->provider)),
                   optional(field_id("fund", &scope->fund)),
                   optional(field_id("model", &scope->model))) < 0)
        return -1;
    form->format = (enum export_format)choice_index(formats, format);
    form->by = (enum export_grouping)choice_index(groupings, by);
    if (form->format == EXPORT_FOCUS && form->by != EXPORT_BY_CHARGE)
        return fail_field(&req->err, "by",
                          "FOCUS has one row a charge. Leave out `by`, or choose csv or jsonl.");

    /* The stream outlives the query's strings. */
    const char **filters[] = {&scope->tenant, &scope->provider, &scope->fund, &scope->model};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        *filters[i] = arena_strdup(req->tx->arena, *filters[i]);
    return 0;
}

/* "usage-2026-03-tenant-lab-by-job.csv" */
static const char *filename(struct arena *arena, const struct export_form *form,
                            const struct export_scope *scope)
{
    const char *const filters[][2] = {{"tenant", scope->tenant},
                                      {"provider", scope->provider},
                                      {"fund", scope->fund},
                                      {"model", scope->model}};
    buf_auto name = {0};
    if (scope->period != NONE)
        buf_printf(&name, "-%s", period_text(scope->period).s);
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (filters[i][1])
            buf_printf(&name, "-%s-%s", filters[i][0], filters[i][1]);
    if (form->by != EXPORT_BY_CHARGE)
        buf_printf(&name, "-by-%s", groupings[form->by]);
    return arena_printf(arena, "usage%s%s", buf_text(&name),
                        form->format == EXPORT_FOCUS   ? "-focus.csv"
                        : form->format == EXPORT_JSONL ? ".jsonl"
                                                       : ".csv");
}

static int get_usage_export(struct request *req)
{
    struct export_stream *stream = ARENA_NEW(req->tx->arena, struct export_stream, 1);
    if (read_order(req, &stream->form, &stream->scope) < 0)
        return -1;
    return reply_stream(
        req, stream->form.format == EXPORT_JSONL ? "application/jsonl" : "text/csv; charset=utf-8",
        (struct stream){fill_export, stream,
                        filename(req->tx->arena, &stream->form, &stream->scope)});
}

const struct route export_reads[] = {
    {"GET", "/v1/exports/usage", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER, get_usage_export},
    {0},
};
