/* What providers report, and the export of what was charged. */
#include "api/json/get.h"
#include "client/cli/command_line/values.h"
#include "client/cli/output/show.h"

static const struct column result_columns[] = {
    {"Attempt", "attempt"}, {"Status", "status"}, {"Reason", "code"}, {0}};

static int gather_reports(struct cli *cli, json_t **body, struct error *err)
{
    json_auto_t *report = cli_body(cli);
    if (cli_flag(cli, "--file") && json_object_size(report) > 0)
        return fail_usage(err, "Give either --file or one report's options, not both.");
    if (cli_flag(cli, "--file"))
        return values_read_json(cli_text(cli, "--file"), cli_encoding(cli), body, err);
    if (!cli_flag(cli, "ATTEMPT") || !cli_flag(cli, "--started") || !cli_flag(cli, "--through"))
        return fail_usage(err, "Give ATTEMPT, --started and --through, or else --file.");
    *body = json_pack("{s[O]}", "reports", report);
    return 0;
}

static int report_usage(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = NULL;
    if (gather_reports(cli, &body, err) < 0)
        return -1;
    struct call call = cli_request(cli, body);
    if (client_call(cli->client, &call, result, err) < 0)
        return -1;

    const json_t *reports = json_object_get(body, "reports");
    size_t rejected = 0;
    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *each = json_array_get(json_object_get(*result, "results"), i);
        json_object_set(each, "attempt", json_object_get(json_array_get(reports, i), "attempt"));
        rejected += text_equal(json_get_text(each, "status"), "rejected");
    }
    if (rejected)
        return fail_with(
            err, ERROR_REFUSED, "rejected",
            "Rejected: %zu of %zu. Check the ids and times against `gpupool attempt list`.",
            rejected, json_array_size(reports));
    return 0;
}

/* The pool does not tell an id that is unknown from one that is another's, so a mistyped filter
 * shows only in an export without rows. */
static void warn_of_filters(struct cli *cli)
{
    static const struct {
        const char *option, *list;
    } filters[] = {{"--period", "statement list"},
                   {"--tenant", "statement list"},
                   {"--provider", "statement list"},
                   {"--fund", "fund list"},
                   {"--model", "rates list"}};
    buf_auto given = {0};
    buf_auto lists = {0};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (!cli_flag(cli, filters[i].option))
            continue;
        buf_printf(&given, " %s %s", filters[i].option, cli_text(cli, filters[i].option));
        if (!strstr(buf_text(&lists), filters[i].list))
            buf_printf(&lists, "%s`gpupool %s`", lists.length ? " and " : "", filters[i].list);
    }
    if (given.length == 0)
        show_line(stderr, "The export has no rows: there is no charge that you may see.");
    else
        show_line(stderr,
                  "The export has no rows: no charge that you may see matches%s. Check the "
                  "spelling against %s.",
                  given.data, lists.data);
}

static int export_usage(struct cli *cli, json_t **result, struct error *err)
{
    struct download_size size;
    if (cli_download_sized(cli, result, &size, err) < 0)
        return -1;
    int64_t header_lines = text_equal(cli_text(cli, "--format"), "jsonl") ? 0 : 1;
    if (size.lines <= header_lines)
        warn_of_filters(cli);
    return 0;
}

const struct command usage_commands[] = {
    {
        "export usage",
        "Export charges, one to a row or summed by job or tenant",
        "gpupool export usage --period 2026-03 --output march.csv",
        .route = "GET /v1/exports/usage",
        .fixed = "{\"format\": \"csv\"}",
        .options = OPTIONS(
            {"--period YYYY-MM", VALUE_TEXT, "period", "only this month, in pool time"},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
            {"--fund FUND", VALUE_TEXT, "fund", "only those of quotas that draw on this fund"},
            {"--model MODEL", VALUE_TEXT, "model", "only this model's"},
            {"--format FORMAT", VALUE_TEXT, "format",
             "csv (the default), jsonl, or focus for FinOps FOCUS 1.2"},
            {"--by WHAT", VALUE_TEXT, "by", "a row for each charge (the default), job or tenant"},
            {"--spreadsheet", VALUE_FLAG, "spreadsheet",
             "add names, let Excel read any script, and keep ids such as 00731 as text"},
            {"--output", VALUE_PATH, NULL, "a file to write, whole or not at all"}),
        .run = export_usage,
        .done = DOWNLOAD_DONE,
    },
    {
        "usage report",
        "Report an attempt's use so far, as its provider",
        "gpupool usage report a19 --started '2026-03-02 09:00' --through now --outcome completed",
        .notes = "A report tells the attempt's whole story, so sending it twice does no harm. The "
                 "exit status is 1 if any report is rejected.",
        .route = "POST /v1/usage",
        .options =
            OPTIONS({"ATTEMPT", VALUE_TEXT, "attempt", "the attempt's id"},
                    {"--started", VALUE_TIME, "started_at", "when it started"},
                    {"--through", VALUE_TIME, "through", "how far this report reaches"},
                    {"--paused", VALUE_DURATION, "paused_seconds", "how long it was paused in all"},
                    {"--outcome OUTCOME", VALUE_TEXT, "outcome",
                     "ends it: completed, failed, cancelled, timed_out, preempted, node_failed or "
                     "declined"},
                    {"--exit-code", VALUE_INTEGER, "exit_code", "its command's exit status"},
                    {"--file", VALUE_PATH, NULL, "many reports instead, as {\"reports\": [...]}"},
                    ENCODING_OPTION),
        .run = report_usage,
        .columns = COLUMNS({"Results", "results", .rows = result_columns}),
    },
    {
        "usage recall",
        "Tell a restored pool of an attempt that it has forgotten",
        "gpupool usage recall a19 --seal SEAL --job j17 --tenant lab --cluster main --model "
        "h100-sxm "
        "--gpus 8 --started '2026-03-02 09:00' --through '2026-03-02 11:00' --outcome completed",
        .notes = "The agent does this by itself. The attempt's time becomes a flag.",
        .route = "POST /v1/usage/forgotten",
        .options =
            OPTIONS({"ATTEMPT", VALUE_TEXT, "attempt", "the id that it had", .required = true},
                    {"--seal SEAL", VALUE_TEXT, "seal", "its seal", .required = true},
                    {"--job JOB", VALUE_TEXT, "job", "the id that its job had", .required = true},
                    {"--tenant TENANT", VALUE_TEXT, "tenant", "whose it was", .required = true},
                    {"--cluster CLUSTER", VALUE_TEXT, "cluster", "where it ran", .required = true},
                    {"--model MODEL", VALUE_TEXT, "model", "on what", .required = true},
                    {"--gpus", VALUE_INTEGER, "gpus", "on how many", .required = true},
                    {"--started", VALUE_TIME, "started_at", "when it started", .required = true},
                    {"--through", VALUE_TIME, "through", "when it ended", .required = true},
                    {"--paused", VALUE_DURATION, "paused_seconds", "how long it was paused in all"},
                    {"--instance-type TYPE", VALUE_TEXT, "instance_type", "as its order had it"},
                    {"--rate", VALUE_MONEY, "rate", "likewise"},
                    {"--quota QUOTA", VALUE_TEXT, "quota", "likewise"},
                    {"--reservation RESERVATION", VALUE_TEXT, "reservation", "likewise"},
                    {"--outcome OUTCOME", VALUE_TEXT, "outcome",
                     "how it ended, as in `usage report`", .required = true}),
        .done = "It is the flag {flag}, which an administrator will decide.",
    },
    {0},
};
