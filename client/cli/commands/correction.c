/* Flags, disputes and refunds: the ways in which a charge is added to or given back. */
#include "api/json/get.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

static const struct column flag_columns[] = {
    {"Flag", "id"},
    {"Kind", "kind"},
    {"State", "state"},
    {"Job", "job"},
    {"Attempt", "attempt"},
    {"Tenant", "tenant"},
    {"Provider", "provider"},
    {"Claimed", "claimed_seconds", CELL_DURATION, .detail = true},
    {"Accepted", "accepted_seconds", CELL_DURATION},
    {"Dismissed", "dismissed_seconds", CELL_DURATION},
    {"Open", "seconds", CELL_DURATION},
    {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
    {"Gross", "gross", CELL_MONEY},
    {"Subsidy", "subsidy", CELL_MONEY},
    {"Also elsewhere", "also_elsewhere"},
    {"Last reason", "reason"},
    {0},
};

static void word_flag(const struct cli *cli, json_t *flag)
{
    (void)cli;
    if (text_equal(json_get_text(flag, "state"), "accepted") &&
        json_get_integer(flag, "dismissed_seconds") > 0)
        json_object_set_new(flag, "state", json_string("partly accepted"));
}

static void show_flag(const struct cli *cli, const json_t *result)
{
    json_auto_t *flag = json_deep_copy(result);
    word_flag(cli, flag);
    show_record(&cli->notation, flag_columns, flag);
}

static const struct column dispute_columns[] = {
    {"Dispute", "id"},
    {"State", "state"},
    {"Tenant", "tenant"},
    {"Job", "job"},
    {"Reservation", "reservation", .detail = true},
    {"Charge", "charge"},
    {"Providers", "providers", .detail = true},
    {"Month", "period", .detail = true},
    {"GPU-hours in dispute", "gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Gross in dispute", "gross", CELL_MONEY},
    {"Subsidy in dispute", "subsidy", CELL_MONEY, .detail = true},
    {"Payable in dispute", "payable", CELL_MONEY, .detail = true},
    {"Opened", "opened_at", CELL_TIME},
    {"Opened by", "opened_by", .detail = true},
    {"Reason", "reason"},
    {"Decided", "decided_at", CELL_TIME, .detail = true},
    {"Decided by", "decided_by", .detail = true},
    {"Answer", "answer", .detail = true},
    {"GPU-hours refunded", "refunded_gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Gross refunded", "refunded_gross", CELL_MONEY},
    {"Of that, subsidy", "refunded_subsidy", CELL_MONEY, .detail = true},
    {"Of that, payable", "refunded_payable", CELL_MONEY, .detail = true},
    {0},
};

#define FLAG_DONE                                                                                  \
    "Flag {id}: {accepted_seconds} accepted, {dismissed_seconds} dismissed and {seconds} open."

// clang-format off
#define THE_FLAG {"FLAG", VALUE_TEXT, "flag", "the flag's id", .required = true}
#define THE_DISPUTE {"DISPUTE", VALUE_TEXT, "dispute", "the dispute's id", .required = true}
#define REASON {"--reason TEXT", VALUE_TEXT, "reason", "why; it stays in the ledger", .required = true}
#define HOW_MUCH                                                                                   \
    {"--gpu-time", VALUE_DURATION, "gpu_seconds", "refund this much GPU time: 2h is 2 GPU-hours"}, \
    {"--amount", VALUE_MONEY, "amount", "or this much of the gross, subsidy included"},            \
    {"--whole", VALUE_FLAG, "whole", "or all that stands charged"},                                \
    {"--attempt ATTEMPT", VALUE_TEXT, "attempt", "only from this attempt, and so its provider"},  \
    YES_OPTION
// clang-format on

const struct command correction_commands[] = {
    {
        "flag list",
        "List use that was claimed but not charged, with what accepting it would cost",
        "gpupool flag list",
        .route = "GET /v1/flags",
        .options = OPTIONS({"--state STATE", VALUE_TEXT, "state",
                            "open (the default), accepted, dismissed, withdrawn or all"},
                           {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
                           SEARCH_OPTION, ORDER_OPTION),
        .empty = "No flags found. Those that are decided show with --state all.",
        .columns = flag_columns,
        .each = word_flag,
    },
    {
        "flag show",
        "Show a flag, and how each part of it was decided",
        "gpupool flag show f31",
        .route = "GET /v1/flags/{flag}",
        .options = OPTIONS(THE_FLAG),
        .show = show_flag,
    },
    {
        "flag accept",
        "Charge the seconds that a flag claims",
        "gpupool flag accept f31 --time 20m --reason 'It was saving its checkpoint.'",
        "It is refused if the quota, its cap, its fund or the job's reservation cannot cover it.",
        .route = "POST /v1/flags/{flag}/accept",
        .options = OPTIONS(
            THE_FLAG, REASON,
            {"--time", VALUE_DURATION, "seconds", "only this much of it; the rest stays open"},
            {"--charge-twice", VALUE_FLAG, "charge_twice",
             "although the job was queued again, and may have redone the work"}),
        .done = FLAG_DONE,
        .columns = flag_columns,
    },
    {
        "flag dismiss",
        "Refuse what is open of a flag",
        "gpupool flag dismiss f31 --reason 'It was told to stop.'",
        .route = "POST /v1/flags/{flag}/dismiss",
        .options = OPTIONS(THE_FLAG, REASON),
        .done = FLAG_DONE,
        .columns = flag_columns,
    },
    {
        "dispute add",
        "Dispute a job's charges, or one charge",
        "gpupool dispute add j17 --reason 'Two of the GPUs never worked.'",
        "The administrators and the provider see your reason.",
        .route = "POST /v1/disputes",
        .options = OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id"},
                           {"--charge ENTRY", VALUE_INTEGER, "charge",
                            "or one charge, by its `entry` in `gpupool charge list`"},
                           REASON),
        .done = "Dispute {id} is open. `gpupool dispute show {id}` will have the answer.",
        .columns = dispute_columns,
    },
    {
        "dispute list",
        "List disputes",
        "gpupool dispute list --state open",
        .route = "GET /v1/disputes",
        .options = OPTIONS(
            {"--state STATE", VALUE_TEXT, "state", "open, upheld or rejected"},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "only those against this provider"},
            {"--job JOB", VALUE_TEXT, "job", "only this job's"},
            {"--reservation RESERVATION", VALUE_TEXT, "reservation",
             "only this reservation's, and its jobs'"},
            SEARCH_OPTION, ORDER_OPTION),
        .empty = "No disputes found. A tenant opens one with `gpupool dispute add`.",
        .columns = dispute_columns,
    },
    {
        "dispute show",
        "Show a dispute and its answer",
        "gpupool dispute show d40",
        .route = "GET /v1/disputes/{dispute}",
        .options = OPTIONS(THE_DISPUTE),
        .columns = dispute_columns,
    },
    {
        "dispute uphold",
        "Uphold a dispute, with a refund",
        "gpupool dispute uphold d40 --gpu-time 2h --reason 'The provider confirms the fault.'",
        "If the job has had its refund already, give --amount 0.",
        .route = "POST /v1/disputes/{dispute}/uphold",
        .options = OPTIONS(THE_DISPUTE, REASON, HOW_MUCH),
        .done = "Dispute {id} is upheld. {refunded_gpu_seconds} GPU-hours are refunded, and "
                "{refunded_gross}: {refunded_subsidy} of subsidy and {refunded_payable} payable.",
        .columns = dispute_columns,
    },
    {
        "dispute reject",
        "Reject a dispute",
        "gpupool dispute reject d40 --reason 'The GPUs were sound.'",
        .route = "POST /v1/disputes/{dispute}/reject",
        .options = OPTIONS(THE_DISPUTE, REASON),
        .done = "Dispute {id} is rejected.",
        .columns = dispute_columns,
    },
    {
        "job refund",
        "Refund a job that has ended, in part or in whole",
        "gpupool job refund j17 --gpu-time 2h --reason 'Its node was throttled.'",
        "Hours and subsidy return in proportion. A refund cannot be undone.",
        .route = "POST /v1/jobs/{job}/refund",
        .options =
            OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id", .required = true}, REASON, HOW_MUCH),
        .done = "{gpu_seconds} GPU-hours of {job} are refunded, and {gross}: {subsidy} of subsidy "
                "and {payable} payable.",
        .columns = COLUMNS({"Job", "job"}, {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
                           {"Gross", "gross", CELL_MONEY}, {"Subsidy", "subsidy", CELL_MONEY},
                           {"Payable", "payable", CELL_MONEY}),
    },
    {0},
};
