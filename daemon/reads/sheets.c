/* Reads a spreadsheet for a client that cannot, into the rows that its import takes. */
#include "api/crypto/hash.h"
#include "api/limits.h"
#include "api/sheets/sheet.h"
#include "books/imports/import.h"
#include "common/text_file.h"
#include "daemon/reads/query.h"

static const char *const kinds[] = {"rates", "inventory", "tenants", "quotas", NULL};
static const struct sheet_column *const columns_by_kind[] = {rate_sheet, node_sheet, tenant_sheet,
                                                             quota_sheet};

static struct notation notation_of(const struct tx *tx)
{
    return (struct notation){
        .currency = tx->policy->currency,
        .currency_symbol = tx->policy->currency_symbol,
        .indian_grouping = text_equal(tx->policy->digit_grouping, "indian"),
        .day_first = tx->policy->day_first_dates,
        .offset_s = tx->policy->utc_offset_s,
        .now_s = tx->now_s,
    };
}

static int decode_file(struct request *req, struct text_file *file, const char *data,
                       struct buf *text)
{
    size_t length;
    uint8_t *bytes = base64_decode_any(req->tx->arena, data, &length);
    if (!bytes)
        return fail_field(&req->err, "data", "`data` must be the file's bytes in base64.");
    if (length > SHEET_MAX_BYTES)
        return fail_on(&req->err, ERROR_TOO_LARGE, "too_large", "data",
                       "%s is over the limit of %d bytes. Split it.", file->path, SHEET_MAX_BYTES);
    return text_file_decode(file, bytes, length, text, &req->err);
}

static int read_sheet(struct request *req)
{
    const char *kind, *data;
    text_file_auto file = {.encoding = TEXT_UTF8, .is_table = true};
    buf_auto text = {0};
    if (request_read_body(req, req->read->sent) < 0 ||
        READ_BODY(req, field_choice("kind", &kind, kinds), field_name("name", &file.path),
                  field_string("data", &data),
                  optional(field_name("encoding", &file.encoding))) < 0 ||
        decode_file(req, &file, data, &text) < 0)
        return -1;

    const struct sheet_column *columns = columns_by_kind[choice_index(kinds, kind)];
    struct notation notation = notation_of(req->tx);
    sheet_rows_auto read = {0};
    if (sheet_rows_read(&read, &(struct sheet_file){file.path, file.encoding, buf_text(&text)},
                        columns, &notation, &req->err) < 0)
        return -1;
    return reply(req, 200,
                 json_pack("{sO sO ss}", "rows", read.rows, "lines", read.lines, "passed_over",
                           buf_text(&read.passed_over)));
}

const struct route sheet_reads[] = {
    {"POST", "/v1/sheets", ROLE_ADMIN, read_sheet, IMPORT_MAX_BYTES},
    {0},
};
