/* The lines of a bill of materials, from options, a CSV file and an estimate. */
#pragma once

#include "client/cli/command.h"

// clang-format off
#define BILL_OPTIONS                                                                               \
    {"--line TYPE:INSTANCES:HOURS[:TERM]", VALUE_LIST, NULL,                                       \
     "GPU time; TERM is on_demand (the default), reserved_1m, reserved_6m or reserved_12m"},       \
    {"--other DESCRIPTION:AMOUNT", VALUE_LIST, NULL, "a line that is not GPU time"},               \
    {"--bill FILE", VALUE_PATH, NULL,                                                              \
     "a CSV file of lines: instance_type, instances, hours and term, or description and amount"},  \
    {"--from-estimate FILE", VALUE_PATH, NULL,                                                     \
     "what `gpupool --json estimate --model MODEL` printed, or - for standard input"},           \
    ENCODING_OPTION
// clang-format on

/* A `run` that sends the row's request with the `lines` that BILL_OPTIONS give, if they give any. A
 * fault that the pool finds in a line is traced back to where that line was written. */
int bill_send(struct cli *cli, json_t **result, struct error *err);
