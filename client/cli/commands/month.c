/* The pool's months, and closing them. */
#include "api/json/fields.h"
#include "api/json/get.h"
#include "client/cli/output/show.h"

static const struct column month_columns[] = {
    {"Month", "period"},
    {"State", "state"},
    {"Closed", "closed_at", CELL_TIME},
    {"Entries by then", "ledger_size", CELL_COUNT},
    {0},
};

static int close_month(struct cli *cli, json_t **result, struct error *err)
{
    struct call call = cli_request(cli, NULL);
    if (cli_flag(cli, "--dry-run"))
        call = cli_dry_run(cli, call);
    return client_call(cli->client, &call, result, err);
}

static void show_closing(const struct cli *cli, const json_t *closing)
{
    static const struct {
        const char *field, *sentence;
    } loose_ends[] = {
        {"unreported_attempts", "Attempts not reported to its end: {count}, such as {first}."},
        {"open_flags", "Open flags: {count}, such as {first}."},
        {"open_disputes", "Open disputes: {count}, such as {first}."},
    };
    const struct column *columns = COLUMNS({"Count", "count", CELL_COUNT}, {"First", "first"});
    const char *verdict = "No attempt, flag or dispute is open in {period}.";
    for (size_t i = 0; i < COUNT_OF(loose_ends); i++) {
        const json_t *open = json_object_get(closing, loose_ends[i].field);
        if (json_get_integer(open, "count") == 0)
            continue;
        show_sentence(&cli->notation, columns, loose_ends[i].sentence, open);
        verdict = "Once {period} is closed, what these add or take is booked in a later month.";
    }
    show_sentence(&cli->notation, month_columns, verdict, closing);
    show_sentence(&cli->notation, month_columns,
                  cli_flag(cli, "--dry-run") ? "Nothing was closed." : "{period} is closed.",
                  closing);
}

const struct command month_commands[] = {
    {
        "month list",
        "List the pool's months, and which are closed",
        "gpupool month list",
        .route = "GET /v1/months",
        .empty = "No months found.",
        .columns = month_columns,
    },
    {
        "month close",
        "Close a month that has ended, for good",
        "gpupool month close 2026-03 --dry-run",
        "Months close in order. What would later fall in a closed month is booked in the current "
        "one, as a correction that names the month it mends.",
        .route = "POST /v1/months/{period}/close",
        .run = close_month,
        .options = OPTIONS({"MONTH", VALUE_TEXT, "period", "as YYYY-MM", .required = true},
                           {"--dry-run", VALUE_FLAG, "dry_run",
                            "say what is still open in it, and close nothing"}),
        .show = show_closing,
    },
    {0},
};
