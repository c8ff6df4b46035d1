/* The options that every command on a trace has: the trace, and a cluster of equal nodes. */
#pragma once

#include "api/limits.h"
#include "client/cli/command.h"
#include "policy/shape.h"

#define TRACE_NOTES                                                                                \
    "A trace is the output of `sacct --parsable2`, or a CSV file with the columns tenant, "        \
    "submit_seconds, run_seconds, gpus and optionally time_limit_seconds, which is otherwise "     \
    "twice the run time."

/* clang-format off */
#define TRACE_OPTIONS                                                                              \
    {"TRACE", VALUE_PATH, .help = "The trace, or - for standard input", .required = true},         \
    {"--nodes", VALUE_INTEGER, .help = "How many nodes the cluster has", .required = true},        \
    {"--gpus-per-node", VALUE_INTEGER, .help = "How many GPUs each node has", .required = true}, \
    ENCODING_OPTION
/* clang-format on */

static inline int trace_read_cluster(const struct cli *cli, int64_t *nodes, int64_t *gpus_per_node,
                                     struct error *err)
{
    *nodes = cli_integer(cli, "--nodes", 0);
    *gpus_per_node = cli_integer(cli, "--gpus-per-node", 0);
    if (*nodes < 1 || *nodes > NODES_MAX)
        return fail_usage(err, "--nodes must be from 1 to %d.", NODES_MAX);
    if (*gpus_per_node < 1 || *gpus_per_node > NODE_GPUS_MAX)
        return fail_usage(err, "--gpus-per-node must be from 1 to %d.", NODE_GPUS_MAX);
    return 0;
}
