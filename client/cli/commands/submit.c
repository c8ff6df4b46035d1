/* Submitting a job or an array, and saying what it can cost. */
#include "api/json/get.h"
#include "client/cli/commands/group.h"
#include "client/cli/commands/running.h"
#include "client/cli/commands/waiting.h"
#include "client/cli/input/price.h"
#include "client/cli/output/show.h"
#include "client/cli/output/watch.h"

static void say(FILE *stream, const struct cli *cli, const json_t *job, const char *sentence)
{
    show_sentence_on(stream, &cli->notation,
                     COLUMNS({"", "time_limit_seconds", CELL_DURATION},
                             {"", "max_gpu_seconds", CELL_GPU_HOURS}, {"", "max_gross", CELL_MONEY},
                             {"", "max_subsidy", CELL_MONEY}, {"", "max_payable", CELL_MONEY}),
                     sentence, job);
}

static void say_caveat(const struct cli *cli, const json_t *job)
{
    if (json_get_text(job, "warning"))
        say(stderr, cli, job, "Warning: {warning}");
}

static void say_reservation(FILE *stream, const struct cli *cli, const json_t *job)
{
    if (json_get_text(job, "reservation"))
        say(stream, cli, job,
            "It runs on the reservation {reservation}, in hours that are already booked.");
}

static void say_who_pays(FILE *stream, const struct cli *cli, const json_t *job)
{
    say(stream, cli, job,
        text_equal(json_get_text(job, "max_subsidy"), "0.00")
            ? "It has no subsidy, so {tenant} pays all of that."
            : "Of that, the subsidy pays {max_subsidy} and {tenant} pays {max_payable}.");
}

static void show_quote(FILE *stream, const struct cli *cli, const json_t *quote)
{
    bool is_array = cli_flag(cli, "--array");
    const json_t *start = json_object_get(quote, "start");
    if (!cli_flag(cli, "--dry-run"))
        say_caveat(cli, quote);
    say(stream, cli, quote,
        is_array ? "The array would be accepted: {jobs} jobs, each {gpus} × {model} for up to "
                   "{time_limit_seconds}."
                 : "The job would be accepted: {gpus} × {model} for up to {time_limit_seconds}.");
    say_reservation(stream, cli, quote);
    say(stream, cli, quote,
        "It would cost at most {max_gross}, for {max_gpu_seconds} GPU-hours of {quotas}.");
    say_who_pays(stream, cli, quote);
    say(stream, cli, start, is_array ? "Its first job: {detail}" : "{detail}");
    waiting_show_start(stream, cli, start);
}

static int send_job(struct cli *cli, json_t **accepted, struct error *err)
{
    static const struct priced_order order = {"/dry-run", "max_gross", "max_payable",
                                              .show = show_quote};
    json_auto_t *body = cli_body(cli);
    struct call call = cli_request(cli, body);
    if (cli_flag(cli, "--array"))
        call.target = "/v1/groups";
    if (price_order(cli, &order, call, accepted, err) < 0)
        return -1;
    if (cli_flag(cli, "--dry-run") || !cli_flag(cli, "--ask"))
        say_caveat(cli, *accepted);
    return 0;
}

/* With --json, standard output is for the ended job, so its output goes to standard error. */
static int submit_and_wait(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *accepted = NULL;
    /* At a question, Ctrl-C must still end the program. */
    if (!cli_flag(cli, "--ask"))
        watch_begin();
    if (send_job(cli, &accepted, err) < 0)
        return -1;
    if (cli_flag(cli, "--ask"))
        watch_begin();
    const char *id = json_get_text(accepted, "id");
    if (!id)
        return fail_system(err, "The pool's answer has no id.");
    say(stderr, cli, accepted,
        "Submitted as {id}. It costs at most {max_gross}, of which {max_payable} is payable.");
    if (cli_flag(cli, "--array"))
        return group_wait(cli, id, result, err);
    struct output_cursor cursor = {cli->json ? stderr : stdout};
    if (watch_job(cli, id, &cursor, result, err) < 0 || watch_verdict(cli, *result, err) < 0)
        return -1;
    return watch_require_whole(cli, &cursor, err);
}

static int submit(struct cli *cli, json_t **result, struct error *err)
{
    bool waits = cli_flag(cli, "--wait") && !cli_flag(cli, "--dry-run");
    return (waits ? submit_and_wait : send_job)(cli, result, err);
}

static void show_accepted(const struct cli *cli, const json_t *job)
{
    say(stdout, cli, job, "Job {id} is {state}: {gpus} × {model} for up to {time_limit_seconds}.");
    say_reservation(stdout, cli, job);
    if (cli_flag(cli, "--or-model") && !json_get_text(job, "reservation"))
        say(stdout, cli, job,
            "That is the dearest of {models}. It is charged for the one it gets.");
    say(stdout, cli, job,
        "It costs at most {max_gross}, for {max_gpu_seconds} GPU-hours of {quota}.");
    say_who_pays(stdout, cli, job);
    say(stdout, cli, job,
        "Only the time that it runs is charged. Follow it with `gpupool job show {id}`.");
}

static void show_submitted(const struct cli *cli, const json_t *job)
{
    if (cli_flag(cli, "--dry-run")) {
        show_quote(stdout, cli, job);
        puts("This was a dry run: nothing was submitted or held.");
    } else if (cli_flag(cli, "--array")) {
        (cli_flag(cli, "--wait") ? group_show : group_show_submitted)(cli, job);
    } else if (cli_flag(cli, "--wait")) {
        running_show_end(stderr, cli, job);
    } else {
        show_accepted(cli, job);
    }
}

static const struct absent_options absent[] = {
    {"--cpu --cpus --cores --cpus-per-gpu --cpus-per-task --mincpus --mem --memory --ram "
     "--mem-per-cpu --mem-per-gpu",
     "A job gets its GPUs' share of the node's CPUs and memory, so --gpus decides both."},
    {"--nodes --ntasks --ntasks-per-node --gpus-per-node --gpus-per-task --gres",
     "Give --model, and --gpus for the whole job. The pool works out the nodes, and runs the "
     "command once on each."},
    {"--partition --constraint",
     "Choose with --region, --cluster or --feature. `gpupool cluster list` shows what there is."},
    {0},
};

const struct command submit_commands[] = {
    {
        "submit",
        "Submit a job, and see the most that it can cost",
        "gpupool submit --model h100-sxm --gpus 8 --time 4h -- python train.py",
        .route = "POST /v1/jobs",
        .other_routes = "POST /v1/groups, POST /v1/jobs/dry-run, POST /v1/groups/dry-run",
        .run = submit,
        .absent = absent,
        .options = OPTIONS(
            {"--model MODEL", VALUE_TEXT, "model", "a model from `gpupool rates list`",
             .required = true},
            {"--gpus", VALUE_INTEGER, "gpus", "how many GPUs in all", .required = true},
            {"--time", VALUE_DURATION, "time_limit_seconds",
             "the time limit, such as 90m, 4h or 1d12h", .required = true},
            {"--or-model MODEL", VALUE_LIST, "other_models", "a model that would do as well"},
            {"--array", VALUE_INTEGER, "array",
             "submit this many, as one group; each finds its index in GPUPOOL_ARRAY_INDEX"},
            {"--priority", VALUE_INTEGER, "priority",
             "its place among your own jobs: higher goes first (default: 0)"},
            {"--name NAME", VALUE_TEXT, "name", "a name to know the job by"},
            {"--group GROUP", VALUE_TEXT, "group", "a group to list the job under"},
            {"--quota QUOTA", VALUE_TEXT, "quota",
             "the quota to draw on (default: the first to end that can hold the job)"},
            {"--reservation RESERVATION", VALUE_TEXT, "reservation",
             "the reservation to run on (default: a current one that suits the job)"},
            {"--no-reservation", VALUE_FLAG, "on_demand", "run on demand, at the usual rate"},
            {"--instance-type TYPE", VALUE_TEXT, "instance_type",
             "the instance type (default: the largest that divides the GPUs and fits a node)"},
            {"--image IMAGE", VALUE_TEXT, "image", "a container image to run in"},
            {"--env", VALUE_PAIRS, "env", "an environment variable, which auditors can read"},
            {"--secret NAME", VALUE_LIST, "secrets", "one of your secrets, to set as a variable"},
            {"--feature FEATURE", VALUE_LIST, "features", "a feature that the cluster needs"},
            {"--region REGION", VALUE_TEXT, "region", "run only in this region"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "run only with this provider"},
            {"--cluster CLUSTER", VALUE_TEXT, "cluster", "run only on this cluster"},
            {"--preemptible", VALUE_FLAG, "preemptible",
             "cheaper, but it may be interrupted and queued again"},
            {"--allow-unsubsidised", VALUE_FLAG, "allow_unsubsidised",
             "pay for what the subsidy's cap no longer covers"},
            {"--wait", VALUE_FLAG, NULL,
             "print its output, and end with its charge and its exit status"},
            ALLOW_CUT_OPTION, PRICE_OPTIONS,
            {"--dry-run", VALUE_FLAG, NULL,
             "only tell its price and expected start, or its refusal"},
            {"COMMAND", VALUE_WORDS, "command", "the program to run and its arguments",
             .required = true}),
        .show = show_submitted,
    },
    {0},
};
