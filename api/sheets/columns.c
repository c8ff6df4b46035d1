/* What each import's spreadsheet may hold. */
#include "api/sheets/sheet.h"

const struct sheet_column rate_sheet[] = {
    {"instance_type", VALUE_TEXT, .required = true},
    {"model", VALUE_TEXT, .lower_case = true, .required = true},
    {"gpus", VALUE_INTEGER, .required = true, .is_small = true},
    {"on_demand", VALUE_MONEY, .required = true},
    {"reserved_1m", VALUE_MONEY, .label = "1 month", .clearable = true},
    {"reserved_6m", VALUE_MONEY, .label = "6 months", .clearable = true},
    {"reserved_12m", VALUE_MONEY, .label = "12 months", .clearable = true},
    {"fraction", VALUE_TEXT},
    {"effective_from", VALUE_TIME, .label = "From"},
    {0},
};

const struct sheet_column bid_sheet[] = {
    {"instance_type", VALUE_TEXT, .required = true},
    {"on_demand", VALUE_MONEY, .required = true},
    {"reserved_1m", VALUE_MONEY, .label = "1 month"},
    {"reserved_6m", VALUE_MONEY, .label = "6 months"},
    {"reserved_12m", VALUE_MONEY, .label = "12 months"},
    {0},
};

const struct sheet_column node_sheet[] = {
    {"provider", VALUE_TEXT, .lower_case = true},
    {"cluster", VALUE_TEXT, .lower_case = true},
    {"region", VALUE_TEXT},
    {"name", VALUE_TEXT, .required = true},
    {"model", VALUE_TEXT, .lower_case = true, .required = true},
    {"gpus", VALUE_INTEGER, .is_small = true},
    {"fabric", VALUE_TEXT, .clearable = true},
    {"state", VALUE_TEXT, .lower_case = true},
    {0},
};

const struct sheet_column tenant_sheet[] = {
    {"id", VALUE_TEXT, .lower_case = true, .required = true},
    {"name", VALUE_TEXT},
    {"category", VALUE_TEXT, .lower_case = true},
    {"parent", VALUE_TEXT, .lower_case = true},
    {"region", VALUE_TEXT, .clearable = true},
    {"shares", VALUE_INTEGER, .clearable = true},
    {"max_gpus", VALUE_INTEGER, .clearable = true},
    {0},
};

const struct sheet_column quota_sheet[] = {
    {"id", VALUE_TEXT, .lower_case = true, .required = true},
    {"tenant", VALUE_TEXT, .lower_case = true},
    {"gpu_hours", VALUE_INTEGER},
    {"starts_at", VALUE_TIME},
    {"ends_at", VALUE_TIME},
    {"subsidy_percent", VALUE_PERCENT},
    {"subsidy_cap", VALUE_MONEY},
    {"fund", VALUE_TEXT, .lower_case = true},
    {"models", VALUE_LIST, .lower_case = true},
    {"providers", VALUE_LIST, .lower_case = true},
    {"max_gpus", VALUE_INTEGER, .clearable = true},
    {"lapses_at", VALUE_TIME, .clearable = true},
    {"loses_idle", VALUE_FLAG},
    {0},
};
