/* Statements, claims with their payments, and funds' years. */
#include "api/json/get.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

static const struct column statement_lines[] = {
    {"Kind", "kind"},
    {"Corrects", "mends"},
    {"Quota", "quota"},
    {"Instance type", "instance_type"},
    {"Instance-hours", "instance_seconds", CELL_GPU_HOURS},
    {"Rate", "rate", CELL_MONEY},
    {"Gross", "gross", CELL_MONEY},
    {"Percent", "subsidy_percent", CELL_PERCENT},
    {"Subsidy", "subsidy", CELL_MONEY},
    {"Payable", "payable", CELL_MONEY},
    {0},
};

static const struct column statement_columns[] = {
    {"Month", "period"},
    {"Tenant", "tenant"},
    {"Provider", "provider"},
    {"Closed", "closed"},
    {"Gross", "gross", CELL_MONEY},
    {"Subsidy", "subsidy", CELL_MONEY},
    {"Payable before tax", "payable", CELL_MONEY},
    {"Tax", "tax_name"},
    {"Tax rate", "tax_percent", CELL_PERCENT},
    {"Tax on", "tax_on"},
    {"Tax due", "tax", CELL_MONEY},
    {"Total due", "total_due", CELL_MONEY},
    {"The provider owes", "provider_owes", CELL_MONEY, .detail = true},
    {"Lines", "lines", .rows = statement_lines},
    {0},
};

/* Of a claim, and of a fund's year. Each has only some of them. */
static const struct column subsidy_lines[] = {
    {"Quarter from", "quarter"},
    {"Month", "period"},
    {"Corrects", "mends"},
    {"Tenant", "tenant"},
    {"Provider", "provider"},
    {"Fund", "fund"},
    {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
    {"Gross", "gross", CELL_MONEY},
    {"Percent", "subsidy_percent", CELL_PERCENT},
    {"Subsidy", "subsidy", CELL_MONEY},
    {0},
};

static const struct column payment_columns[] = {
    {"Payment", "id"},
    {"Paid", "paid_at", CELL_TIME},
    {"Reference", "reference"},
    {"Amount", "amount", CELL_MONEY},
    {"Deductions", "deductions", CELL_MONEY},
    {"Deducted for", "deduction_reason"},
    {"Reversed", "reversed_at", CELL_TIME},
    {"Reversed for", "reversal_reason"},
    {0},
};

static const struct column claim_columns[] = {
    {"Provider", "provider"},
    {"Quarter from", "quarter"},
    {"Closed", "closed"},
    {"Subsidy", "subsidy", CELL_MONEY},
    {"Paid", "paid", CELL_MONEY},
    {"Deductions", "deductions", CELL_MONEY},
    {"Outstanding", "outstanding", CELL_MONEY},
    {"The provider owes", "provider_owes", CELL_MONEY},
    {"Lines", "lines", .rows = subsidy_lines},
    {"Payments", "payments", .rows = payment_columns},
    {0},
};

static const struct column fund_year_columns[] = {
    {"Fund", "fund"},
    {"From", "first_period"},
    {"Through", "last_period"},
    {"Closed", "closed"},
    {"Subsidy in the year", "subsidy", CELL_MONEY},
    {"Used in all years", "subsidy_used", CELL_MONEY},
    {"Committed", "committed", CELL_MONEY},
    {"Budget", "budget", CELL_MONEY},
    {"Quarters", "quarters", .rows = subsidy_lines},
    {"Lines", "lines", .rows = subsidy_lines},
    {0},
};

/* Refunds can take what is due to a provider below zero. It is then shown as the provider's debt.
 */
static void turn_if_owed(json_t *document, const char *field)
{
    const char *due = json_get_text_or(document, field, "");
    if (*due != '-')
        return;
    json_object_set_new(document, "provider_owes", json_string(due + 1));
    json_object_del(document, field);
}

static void word_claim(const struct cli *cli, json_t *claim)
{
    (void)cli;
    turn_if_owed(claim, "outstanding");
}

static void show_document(const struct cli *cli, const json_t *result)
{
    json_auto_t *document = json_deep_copy(result);
    turn_if_owed(document, "outstanding");
    turn_if_owed(document, "total_due");
    show_record(&cli->notation, cli->command->columns, document);
}

/* Without --format, the file's name says which. */
static int save_document(struct cli *cli, json_t **result, struct error *err)
{
    const char *path = cli_text(cli, "--output"), *ending = path ? strrchr(path, '.') : NULL;
    if (ending && !cli_text(cli, "--format")) {
        bool is_page = strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0;
        bool is_csv = strcasecmp(ending, ".csv") == 0;
        if (!is_page && !is_csv && !strchr(ending, '/') && strcasecmp(ending, ".json") != 0)
            return fail_usage(err, "End the file's name with .json, .csv or .html, or give "
                                   "--format. For a PDF, print the page from a browser.");
        json_object_set_new(cli->values, "--format",
                            json_string(is_page  ? "html"
                                        : is_csv ? "csv"
                                                 : "json"));
    }
    return cli_download(cli, result, err);
}

// clang-format off
#define STATEMENT_KEYS                                                                             \
    {"MONTH", VALUE_TEXT, "period", "such as 2026-03", true},                                      \
    {"TENANT", VALUE_TEXT, "tenant", "who owes", true},                                            \
    {"PROVIDER", VALUE_TEXT, "provider", "who is owed", true}
#define CLAIM_KEYS                                                                                 \
    {"PROVIDER", VALUE_TEXT, "provider", "who claims", true},                                      \
    {"QUARTER", VALUE_TEXT, "quarter", "its first month, such as 2026-04", true}
#define FUND_YEAR_KEYS                                                                             \
    {"FUND", VALUE_TEXT, "fund", "the fund's id", true},                                           \
    {"YEAR", VALUE_TEXT, "year", "in which the financial year starts", true}
#define SAVE_OPTIONS                                                                               \
    {"--output", VALUE_PATH, NULL, "a file to write, whole or not at all"},                        \
    {"--format FORMAT", VALUE_TEXT, "format", "json, csv or html; by default as the file's name ends"}
// clang-format on

const struct command document_commands[] = {
    {
        "statement list",
        "List monthly statements",
        "gpupool statement list --period 2026-03",
        .route = "GET /v1/statements",
        .options = OPTIONS({"--period YYYY-MM", VALUE_TEXT, "period", "only this month's"},
                           {"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
                           {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
                           SEARCH_OPTION, ORDER_OPTION),
        .empty = "No statements: there is one for each month in which a tenant is charged.",
        .columns = statement_columns,
    },
    {
        "statement show",
        "Show what a tenant owes a provider for a month",
        "gpupool statement show 2026-03 lab cloud",
        .route = "GET /v1/statements/{period}/{tenant}/{provider}",
        .options = OPTIONS(STATEMENT_KEYS),
        .show = show_document,
        .columns = statement_columns,
    },
    {
        "statement save",
        "Save a statement as JSON, CSV or a page to print",
        "gpupool statement save 2026-03 lab cloud --output march.html",
        .route = "GET /v1/statements/{period}/{tenant}/{provider}",
        .options = OPTIONS(STATEMENT_KEYS, SAVE_OPTIONS),
        .run = save_document,
        .done = DOWNLOAD_DONE,
    },
    {
        "claim list",
        "List providers' quarterly claims to subsidy",
        "gpupool claim list",
        .route = "GET /v1/claims",
        .options =
            OPTIONS({"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
                    {"--state STATE", VALUE_TEXT, "state", "open, due, paid or provider_owes"},
                    SEARCH_OPTION, ORDER_OPTION),
        .empty = "No claims: there is one for each quarter in which a provider earns subsidy.",
        .each = word_claim,
        .columns = claim_columns,
    },
    {
        "claim show",
        "Show a claim and its payments",
        "gpupool claim show cloud 2026-04",
        .route = "GET /v1/claims/{provider}/{quarter}",
        .options = OPTIONS(CLAIM_KEYS),
        .show = show_document,
        .columns = claim_columns,
    },
    {
        "claim save",
        "Save a claim as JSON, CSV or a page to print",
        "gpupool claim save cloud 2026-04 --output claim.csv",
        .route = "GET /v1/claims/{provider}/{quarter}",
        .options = OPTIONS(CLAIM_KEYS, SAVE_OPTIONS),
        .run = save_document,
        .done = DOWNLOAD_DONE,
    },
    {
        "payment record",
        "Record a payment against a claim",
        "gpupool payment record cloud 2026-04 --amount 9,80,000 --reference UTR2607150042",
        .notes = "The claim's months must be closed. The amount and the deductions together can "
                 "reach what is outstanding, and no more.",
        .route = "POST /v1/claims/{provider}/{quarter}/payments",
        .options = OPTIONS(
            CLAIM_KEYS, {"--amount", VALUE_MONEY, "amount", "what the bank transferred", true},
            {"--reference TEXT", VALUE_TEXT, "reference", "the bank's reference for it", true},
            {"--deductions", VALUE_MONEY, "deductions", "what was withheld besides"},
            {"--deduction-reason TEXT", VALUE_TEXT, "deduction_reason", "and what for"},
            {"--paid", VALUE_TIME, "paid_at", "when it was paid; by default now"}, YES_OPTION),
        .done = "Recorded the payment {id}: {amount}, and {deductions} deducted.",
        .columns = payment_columns,
    },
    {
        "payment reverse",
        "Cancel a payment that was recorded wrongly",
        "gpupool payment reverse p812 --reason 'The amount was mistyped'",
        .route = "POST /v1/payments/{payment}/reverse",
        .options = OPTIONS({"PAYMENT", VALUE_TEXT, "payment", "its id, from `claim show`", true},
                           {"--reason TEXT", VALUE_TEXT, "reason", "what was wrong", true}),
        .done = "Reversed {id}. Its {amount} and {deductions} of deductions are outstanding again.",
        .columns = payment_columns,
    },
    {
        "fund-year show",
        "Show a fund's use over a financial year",
        "gpupool fund-year show mission 2026",
        .route = "GET /v1/funds/{fund}/years/{year}",
        .options = OPTIONS(FUND_YEAR_KEYS),
        .columns = fund_year_columns,
    },
    {
        "fund-year save",
        "Save a fund's year as JSON, CSV or a page to print",
        "gpupool fund-year save mission 2026 --output mission.html",
        .route = "GET /v1/funds/{fund}/years/{year}",
        .options = OPTIONS(FUND_YEAR_KEYS, SAVE_OPTIONS),
        .run = save_document,
        .done = DOWNLOAD_DONE,
    },
    {0},
};
