/* gpupool replay */
#include "client/cli/replay/replay.h"

#include <signal.h>

#include "api/json/get.h"
#include "client/cli/input/interrupt.h"
#include "client/cli/output/show.h"
#include "client/cli/trace/options.h"

static int read_options(struct replay *replay, struct error *err)
{
    const struct cli *cli = replay->cli;

    replay->path = cli_text(cli, "TRACE");
    replay->model = cli_text(cli, "--model");
    replay->subsidy_bp = cli_integer(cli, "--subsidy", 0);
    return trace_read_cluster(cli, &replay->nodes, &replay->gpus_per_node, err);
}

/* So that the provider is retired, however the replay is told to stop. */
static void catch_interrupts(void)
{
    interrupt_catch(SIGINT);
    interrupt_catch(SIGTERM);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as nohup leaves it */
        interrupt_catch(SIGHUP);
}

static int run_replay(struct cli *cli, json_t **result, struct error *err)
{
    trace_auto trace = {0};
    struct replay replay = {.cli = cli, .trace = &trace};

    if (read_options(&replay, err) < 0 ||
        trace_read(replay.path, cli_encoding(cli), &trace, err) < 0)
        return -1;
    trace_show_notes(&trace);
    if (replay_plan(&replay, err) < 0)
        return -1;
    catch_interrupts();
    if (replay_set_up(&replay, err) < 0 || replay_play(&replay, err) < 0) {
        replay_retire(&replay, &(struct error){0}); /* the first failure is the one to tell */
        return -1;
    }
    if (replay_retire(&replay, err) < 0 || replay_totals(&replay, result, err) < 0)
        return -1;
    trace_notes_to_json(&trace, *result);
    return 0;
}

static const struct column totals[] = {
    {"Tenant", "name"},
    {"Jobs", "jobs", CELL_COUNT},
    {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
    {"Gross", "gross", CELL_MONEY},
    {"Subsidy", "subsidy", CELL_MONEY},
    {"Payable", "payable", CELL_MONEY},
    {0},
};

static void show_replay(const struct cli *cli, const json_t *result)
{
    json_auto_t *rows = json_deep_copy(json_object_get(result, "tenants"));
    json_t *total = json_deep_copy(result);

    json_object_set_new(total, "name", json_string("Total"));
    json_array_append_new(rows, total);
    show_table(&cli->notation, totals, rows);
    putchar('\n');
    show_line(stdout, "See its jobs with `gpupool job list --group %s`.",
              json_get_text(result, "id"));
}

const struct command replay_commands[] = {
    {
        .name = "replay",
        .summary = "Play a trace of jobs through a rehearsal pool, and show what it cost",
        .example = "gpupool replay trace.csv --nodes 22 --gpus-per-node 8 --model h100-sxm "
                   "--subsidy 40",
        .notes = "Run it as an administrator of a rehearsal pool that has its rates. It makes a "
                 "provider, a fund and tenants of its own, named replay-1, replay-2 and so on, and "
                 "moves the pool's clock. " TRACE_NOTES,
        .options = OPTIONS(
            TRACE_OPTIONS,
            {"--model MODEL", VALUE_TEXT, .help = "The model of those GPUs", .required = true},
            {"--subsidy", VALUE_PERCENT, .help = "The part that a fund pays (default: none)"}),
        .run = run_replay,
        .show = show_replay,
    },
    {0},
};
