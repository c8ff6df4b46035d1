/* GPUs booked for a term at the reserved rate. */
#include "api/json/fields.h"
#include "api/json/get.h"
#include "client/cli/input/price.h"
#include "client/cli/output/show.h"

static const struct column reservation_columns[] = {
    {"Reservation", "id"},
    {"Tenant", "tenant"},
    {"State", "state"},
    {"Quota", "quota", .detail = true},
    {"Provider", "provider", .detail = true},
    {"Cluster", "cluster", .detail = true},
    {"Instance type", "instance_type"},
    {"Instances", "instances", CELL_COUNT},
    {"Starts", "starts_at", CELL_TIME},
    {"Ends", "ends_at", CELL_TIME},
    {"Hourly rate", "rate", CELL_MONEY, .detail = true},
    {"Subsidised at", "subsidy_percent", CELL_PERCENT, .detail = true},
    {"GPU-hours", "booked_gpu_seconds", CELL_GPU_HOURS},
    {"Used", "used_gpu_seconds", CELL_GPU_HOURS},
    {"In use, not yet reported", "unreported_gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Billed as idle", "idle_gpu_seconds", CELL_GPU_HOURS},
    {"Idle, to be billed", "unbilled_idle_gpu_seconds", CELL_GPU_HOURS},
    {"Still usable", "usable_gpu_seconds", CELL_GPU_HOURS},
    {"Idle time billed until", "billed_until", CELL_TIME, .detail = true},
    {"Held by jobs", "held_gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Price of the term", "booked_gross", CELL_MONEY, .detail = true},
    {"Subsidy if all used", "max_subsidy", CELL_MONEY, .detail = true},
    {"Payable if all used", "min_payable", CELL_MONEY, .detail = true},
    {"Gross billed", "gross", CELL_MONEY, .detail = true},
    {"Of that, idle", "idle_gross", CELL_MONEY, .detail = true},
    {"Subsidy on that", "subsidy", CELL_MONEY, .detail = true},
    {"Payable on that", "payable", CELL_MONEY, .detail = true},
    {"Payable, to be billed", "unbilled_payable", CELL_MONEY, .detail = true},
    {"Refunded", "refunded_payable", CELL_MONEY, .detail = true},
    {"Owed so far", "owed", CELL_MONEY},
    {0},
};

static void show_terms(FILE *stream, const struct cli *cli, const json_t *reservation)
{
    const char *sentences[] = {
        "{id}: {instances} × {instance_type} on {provider}/{cluster}, from {starts_at} to "
        "{ends_at}.",
        "At {rate} an hour each, that is {booked_gross}, for {booked_gpu_seconds} GPU-hours of "
        "{quota}.",
        "If all of it is used, the subsidy pays {max_subsidy} and {tenant} pays {min_payable}.",
        "Idle hours get no subsidy: if none of it is used, {tenant} pays {booked_gross}.",
        text_equal(json_get_text(reservation, "state"), "pending")
            ? "It can be cancelled until it begins."
            : "It begins at once, so it cannot be cancelled.",
    };
    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        show_sentence_on(stream, &cli->notation, reservation_columns, sentences[i], reservation);
}

static int book(struct cli *cli, json_t **result, struct error *err)
{
    static const char *const terms[] = {"quota", "provider", "cluster", NULL};
    static const struct priced_order order = {"?" DRY_RUN_QUERY, "booked_gross", "min_payable",
                                              terms, show_terms};
    json_auto_t *body = cli_body(cli);
    json_object_del(body, "dry_run");
    return price_order(cli, &order, cli_request(cli, body), result, err);
}

static void show_booked(const struct cli *cli, const json_t *reservation)
{
    show_terms(stdout, cli, reservation);
    puts(cli_flag(cli, "--dry-run") ? "Nothing was booked." : "It is booked.");
}

#define THE_RESERVATION                                                                            \
    OPTIONS({"RESERVATION", VALUE_TEXT, "reservation", "the reservation's id", .required = true})

const struct command reservation_commands[] = {
    {
        "reservation add",
        "Book GPUs for 1, 6 or 12 months at the reserved rate",
        "gpupool reservation add spring --instance-type H100SXM.8x --instances 2 --months 6",
        "Every booked hour is billed. Those that jobs use are subsidised, and idle ones are not.",
        .route = "POST /v1/reservations",
        .run = book,
        .options = OPTIONS(
            {"RESERVATION", VALUE_TEXT, "id", "an id for the reservation", .required = true},
            {"--instance-type TYPE", VALUE_TEXT, "instance_type",
             "a type from `gpupool rates list`", .required = true},
            {"--instances", VALUE_INTEGER, "instances", "how many of it", .required = true},
            {"--months", VALUE_INTEGER, "months", "the term: 1, 6 or 12", .required = true},
            {"--starts", VALUE_TIME, "starts_at",
             "when the term begins (default, or today's date: now)"},
            {"--quota QUOTA", VALUE_TEXT, "quota",
             "the quota to draw on (default: the first to end that can hold the term)"},
            {"--region REGION", VALUE_TEXT, "region", "only in this region"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "only with this provider"},
            {"--cluster CLUSTER", VALUE_TEXT, "cluster",
             "only on this cluster (default: the cheapest that has room)"},
            PRICE_OPTIONS,
            {"--dry-run", VALUE_FLAG, "dry_run", "say what it would cost, and book nothing"}),
        .show = show_booked,
    },
    {
        "reservation list",
        "List reservations, with their used and idle hours",
        "gpupool reservation list --tenant lab",
        .route = "GET /v1/reservations",
        .options = OPTIONS({"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
                           {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
                           SEARCH_OPTION),
        .empty = "No reservations found. A manager books one with `gpupool reservation add`.",
        .columns = reservation_columns,
    },
    {
        "reservation show",
        "Show a reservation and what it has been billed",
        "gpupool reservation show spring",
        .route = "GET /v1/reservations/{reservation}",
        .options = THE_RESERVATION,
        .columns = reservation_columns,
    },
    {
        "reservation cancel",
        "Cancel a reservation that has not begun",
        "gpupool reservation cancel spring",
        .route = "POST /v1/reservations/{reservation}/cancel",
        .options = THE_RESERVATION,
        .done = "Reservation {id} is {state}, and is billed {booked_gross}. {tenant} owes {owed} "
                "for it.",
        .columns = reservation_columns,
    },
    {
        "reservation end",
        "End a reservation now, and bill only the time that has passed",
        "gpupool reservation end spring",
        "Its running jobs are told to stop, and its queued ones expire.",
        .route = "POST /v1/reservations/{reservation}/end",
        .options = THE_RESERVATION,
        .done = "Reservation {id} is {state}, and is billed {booked_gross}. {tenant} owes {owed} "
                "for it.",
        .columns = reservation_columns,
    },
    {0},
};
