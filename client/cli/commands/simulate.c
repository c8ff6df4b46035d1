/* gpupool simulate */
#include "client/cli/simulate/simulate.h"

#include <sys/stat.h>

#include "api/programme/programme_json.h"
#include "client/cli/trace/options.h"
#include "common/money.h"
#include "policy/pricing.h"

/* The file of starts replaces what is there, which must be neither an input nor a device. */
static int check_output(const struct cli *cli, struct error *err)
{
    static const char *const inputs[] = {"TRACE", "--policy", "--shares"};
    const char *path = cli_text(cli, "--output");
    struct stat output, input;
    bool exists = path && stat(path, &output) == 0;

    if (text_equal(path, "-") || (exists && !S_ISREG(output.st_mode)))
        return fail_usage(err, "--output must name an ordinary file.");
    for (size_t i = 0; exists && i < COUNT_OF(inputs); i++)
        if (cli_text(cli, inputs[i]) && stat(cli_text(cli, inputs[i]), &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return fail_usage(err, "--output would replace %s. Give another name.", inputs[i]);
    return 0;
}

static int read_rules(const struct cli *cli, struct simulation *simulation, struct error *err)
{
    const char *order = cli_text(cli, "--order");

    if (order && !text_equal(order, "fair-share") && !text_equal(order, "fifo"))
        return fail_usage(err, "--order must be fair-share or fifo.");
    simulation->order = text_equal(order, "fifo") ? ORDER_FIFO : ORDER_FAIR_SHARE;
    simulation->no_backfill = cli_flag(cli, "--no-backfill");
    return trace_read_cluster(cli, &simulation->nodes, &simulation->gpus_per_node, err);
}

/* With no pool to ask, the policy says how amounts are written. */
static int read_price(struct cli *cli, struct study *study, struct error *err)
{
    const char *price = cli_text(cli, "--price");

    cli->notation = (struct notation){
        .currency = arena_strdup(&cli->arena, study->programme.currency),
        .currency_symbol = arena_strdup(&cli->arena, study->programme.currency_symbol),
        .indian_grouping = text_equal(study->programme.digit_grouping, "indian"),
    };
    study->subsidy_bp = cli_integer(cli, "--subsidy", 0);
    study->price = NONE;
    if (!price)
        return cli_flag(cli, "--subsidy") ? fail_usage(err, "--subsidy needs a --price.") : 0;
    if (typed_money(price, &cli->notation, &study->price, err) < 0)
        return fail_usage(err, "--price: %s", err->detail);
    if (study->price < 0 || study->price > RATE_MAX)
        return fail_usage(err, "--price must be from 0 to %s.", money_text(RATE_MAX).s);
    return 0;
}

static void play(struct study *study)
{
    const struct trace *trace = study->trace;
    struct simulated_job *jobs = ARENA_NEW(study->arena, struct simulated_job, trace->job_count);

    for (size_t i = 0; i < trace->job_count; i++) {
        const struct trace_job *job = &trace->jobs[i];

        jobs[i] = (struct simulated_job){.tenant = job->tenant,
                                         .submit_s = job->submit_s,
                                         .gpus = job->gpus,
                                         .run_s = job->run_s,
                                         .time_limit_s = job->time_limit_s};
    }
    study->simulation.policy = study->programme.scheduling;
    study->simulation.jobs = jobs;
    study->simulation.job_count = trace->job_count;

    struct simulation sides[SIDE_COUNT] = {study->simulation, study->simulation};
    sides[FIFO].order = ORDER_FIFO;
    sides[FIFO].no_backfill = true;
    for (int i = 0; i < SIDE_COUNT; i++) {
        study->starts_s[i] = ARENA_NEW(study->arena, int64_t, trace->job_count);
        simulation_run(&sides[i], study->starts_s[i]);
    }
}

static bool is_over_cap(const struct study *study, const struct trace_job *job)
{
    const struct simulated_tenant *tenant = &study->simulation.tenants[job->tenant];

    while (tenant && (tenant->max_gpus == 0 || job->gpus <= tenant->max_gpus))
        tenant = tenant->parent;
    return tenant != NULL;
}

/* A pool would refuse such a job and go on with the others. */
static int note_impossible_jobs(struct study *study, struct error *err)
{
    struct trace *trace = study->trace;
    size_t impossible = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        const struct trace_job *job = &trace->jobs[i];

        assert((study->starts_s[CHOSEN][i] == NONE) == (study->starts_s[FIFO][i] == NONE));
        if (study->starts_s[CHOSEN][i] == NONE) {
            trace_note(trace, is_over_cap(study, job) ? NOTE_OVER_CAP : NOTE_TOO_LARGE, job->line);
            impossible++;
        }
    }
    trace_show_notes(trace);
    if (impossible == trace->job_count)
        return fail_with(err, ERROR_REFUSED, "unsatisfiable",
                         "No job of the trace could run. Give more --nodes, or raise max_gpus.");
    return 0;
}

static int run_simulate(struct cli *cli, json_t **result, struct error *err)
{
    const char *output = cli_text(cli, "--output");
    trace_auto trace = {0};
    struct study study = {&cli->arena, &trace};

    if (read_rules(cli, &study.simulation, err) < 0 || check_output(cli, err) < 0)
        return -1;

    json_auto_t *policy = programme_load(cli_text(cli, "--policy"), cli_encoding(cli), err);
    if (!policy || programme_read(policy, &cli->arena, &study.programme, err) < 0 ||
        read_price(cli, &study, err) < 0 ||
        trace_read(cli_text(cli, "TRACE"), cli_encoding(cli), &trace, err) < 0 ||
        study_read_shares(&study, cli_text(cli, "--shares"), cli_encoding(cli), err) < 0)
        return -1;
    play(&study);
    if (note_impossible_jobs(&study, err) < 0 ||
        (output && study_write_starts(&study, output, err) < 0))
        return -1;
    return study_summarise(&study, result, err);
}

const struct command simulate_commands[] = {
    {
        .name = "simulate",
        .summary = "Try a policy on a trace of jobs, beside first come, first served",
        .example = "gpupool simulate trace.csv --nodes 22 --gpus-per-node 8 --price 153 "
                   "--subsidy 40",
        .notes = "It runs the pool's own scheduler, and needs no pool. " TRACE_NOTES
                 " A table of shares is a CSV file with the columns tenant, shares or category, "
                 "and optionally parent and max_gpus.",
        .needs = NEEDS_NOTHING,
        .options = OPTIONS(
            TRACE_OPTIONS,
            {"--order ORDER", VALUE_TEXT, .help = "fair-share, which is the default, or fifo"},
            {"--no-backfill", VALUE_FLAG, .help = "Let no job pass one that is waiting for room"},
            {"--policy", VALUE_PATH, .help = "A policy file, as for gpupoold init"},
            {"--shares", VALUE_PATH, .help = "A table of shares (default: one for each tenant)"},
            {"--price AMOUNT", VALUE_TEXT, .help = "The price of a GPU-hour"},
            {"--subsidy", VALUE_PERCENT, .help = "The part that a fund pays (default: none)"},
            {"--output", VALUE_PATH, .help = "A CSV file to write, with each job's start"}),
        .run = run_simulate,
        .show = study_show,
    },
    {0},
};
