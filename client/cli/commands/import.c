/* Rates, inventory, tenants and quotas from spreadsheets. Each file is one write. */
#include <float.h>
#include <stdlib.h>

#include "api/crypto/hash.h"
#include "api/json/get.h"
#include "api/limits.h"
#include "client/cli/input/sheet.h"
#include "client/cli/output/show.h"
#include "common/file.h"
#include "common/timestamp.h"

#define BLANKS "A blank cell leaves a value as it is, and `none` removes one that is optional."

/* The first end that the import sets to a midnight, or NONE. */
static int64_t first_midnight_end(const struct notation *notation, const json_t *result)
{
    size_t i, j;
    const json_t *row, *change;
    json_array_foreach (json_object_get(result, "rows"), i, row) {
        json_array_foreach (json_object_get(row, "changes"), j, change) {
            const char *to = json_get_text(change, "to");
            int64_t end_s;
            if (text_equal(json_get_text(change, "field"), "ends_at") && to &&
                timestamp_parse(to, &end_s) && (end_s + notation->offset_s) % DAY_S == 0)
                return end_s;
        }
    }
    return NONE;
}

/* Whoever writes 31-03-2027 may well mean to include that day. */
static void show_quotas(const struct cli *cli, const json_t *result)
{
    const struct notation *notation = &cli->notation;
    int64_t end_s = first_midnight_end(notation, result);
    sheet_show(cli, result);
    if (end_s != NONE)
        show_line(stdout,
                  "A quota ends as its end date begins: with ends_at %s %s, its last day is %.10s. "
                  "To include a day, write the next one, or add 24:00.",
                  show_time(notation, end_s).s, offset_text(notation->offset_s).s,
                  show_time(notation, end_s - 1).s);
}

static int send_file(struct cli *cli, json_t **result, struct error *err)
{
    const char *path = cli_text(cli, "FILE");
    buf_auto bytes = {0};
    if (file_read(path, SHEET_MAX_BYTES, &bytes, err) < 0)
        return -1;
    json_auto_t *body = cli_body(cli);
    json_object_set_new(body, "name", json_string("The file"));
    json_object_set_new(body, "encoding", json_string(cli_encoding(cli)));
    json_object_set_new(body, "data",
                        json_string(base64_encode(&cli->arena, buf_text(&bytes), bytes.length)));
    return cli_send_body(cli, body, result, err);
}

static void show_rows(const struct cli *cli, const json_t *result)
{
    (void)cli;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(result, "rows"), i, row) {
        char *values = json_dumps(row, JSON_REAL_PRECISION(DBL_DIG));
        show_line(stdout, "Line %" JSON_INTEGER_FORMAT ": %s",
                  json_integer_value(json_array_get(json_object_get(result, "lines"), i)), values);
        free(values);
    }
}

const struct command import_commands[] = {
    {
        "rates import",
        "Add the new and changed rates in a CSV file, all or none",
        "gpupool rates import prices.csv --from 2027-04-01",
        .notes = "The columns are instance_type, model, gpus and on_demand, and perhaps "
                 "reserved_1m, reserved_6m, reserved_12m, fraction and effective_from. Prices are "
                 "for an hour of the whole instance. " BLANKS,
        .route = "POST /v1/imports/rates",
        .options = OPTIONS(IMPORT_OPTIONS, {"--from", VALUE_TIME, "effective_from",
                                            "when rows without a date take effect (default: now)"}),
        .sheet = rate_sheet,
        .run = sheet_import,
        .show = sheet_show,
    },
    {
        "inventory import",
        "Add and change the nodes in a CSV file, all or none",
        "gpupool inventory import nodes.csv --provider cloud --dry-run",
        .notes = "The columns are provider, cluster, region, name, model and gpus, and perhaps "
                 "fabric and state. A node that is not in the file stays. " BLANKS,
        .route = "POST /v1/imports/inventory",
        .options = OPTIONS(
            IMPORT_OPTIONS,
            {"--provider PROVIDER", VALUE_TEXT, "provider", "the provider of rows that name none"},
            {"--cluster CLUSTER", VALUE_TEXT, "cluster", "the cluster of rows that name none"},
            {"--region REGION", VALUE_TEXT, "region", "the region of rows that name none"}),
        .sheet = node_sheet,
        .run = sheet_import,
        .show = sheet_show,
    },
    {
        "tenant import",
        "Add and change the tenants in a CSV file, all or none",
        "gpupool tenant import tenants.csv --dry-run",
        .notes = "The columns are id, name and category, and perhaps parent, region, shares and "
                 "max_gpus. " BLANKS,
        .route = "POST /v1/imports/tenants",
        .options = OPTIONS(IMPORT_OPTIONS),
        .sheet = tenant_sheet,
        .run = sheet_import,
        .show = sheet_show,
    },
    {
        "quota import",
        "Add and change the quotas in a CSV file, all or none",
        "gpupool quota import quotas.csv --dry-run",
        .notes = "The columns are id, tenant, gpu_hours and ends_at, and perhaps starts_at, "
                 "subsidy_percent, subsidy_cap, fund, models, providers, max_gpus, lapses_at and "
                 "loses_idle. As with --ends, a quota ends as its end "
                 "date begins. " BLANKS,
        .route = "POST /v1/imports/quotas",
        .options = OPTIONS(IMPORT_OPTIONS),
        .sheet = quota_sheet,
        .run = sheet_import,
        .show = show_quotas,
    },
    {
        "sheet read",
        "Show how the pool reads a CSV file, and import nothing",
        "gpupool sheet read quotas.csv --kind quotas",
        .route = "POST /v1/sheets",
        .options = OPTIONS(SHEET_FILE,
                           {"--kind KIND", VALUE_TEXT, "kind",
                            "rates, inventory, tenants or quotas", .required = true},
                           ENCODING_OPTION),
        .run = send_file,
        .show = show_rows,
    },
    {0},
};
