/* The back end for one GPU server. A machine that cannot confine a job is published as down. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/agent/local/resources.h"
#include "client/agent/local/run.h"
#include "client/agent/local/trial.h"
#include "client/agent/log.h"
#include "client/agent/models.h"
#include "client/agent/telemetry/dcgm.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/money.h"
#include "common/process.h"

#define FIRST_UID "70000"
#define SYSTEM_UIDS 1000

static const struct option_spec options[] = {
    {"--fake-gpus MODEL:COUNT", .help = "offer GPUs that are not there; may be repeated"},
    {"--workspaces DIR", .help = "where tenants' files stay (default: in --state)"},
    {"--network none|host", .help = "what jobs can reach (default: none)"},
    {"--show PATH", .help = "more for jobs to read, such as data sets; may be repeated"},
    {"--first-uid NUMBER", .help = "where tenants' numeric users start (default: " FIRST_UID ")"},
    {"--cgroup DIR", .help = "where to limit each job's memory (default: gpupool-jobs.service's)"},
    {"--container-runtime PROGRAM", .help = "podman or docker, for jobs that name an image"},
    {"--dcgm-url URL", .help = "a dcgm-exporter to read instead of NVML"},
    {0},
};

static int resolve(struct arena *arena, const char *path, const char **real, struct error *err)
{
    *real = realpath(path, ARENA_NEW(arena, char, PATH_MAX));
    return *real ? 0 : fail_system(err, "Cannot use %s: %s.", path, strerror(errno));
}

static int read_settings(struct arena *arena, const struct agent_config *config,
                         struct settings *settings, struct error *err)
{
    const char *network = agent_option(config, "--network", "none");
    const char *workspaces =
        agent_option(config, "--workspaces", arena_printf(arena, "%s/workspaces", config->state));
    *settings = (struct settings){.config = config,
                                  .runtime = agent_option(config, "--container-runtime", NULL),
                                  .has_network = text_equal(network, "host")};
    if (!settings->has_network && !text_equal(network, "none"))
        return fail_system(err, "--network must be none or host.");
    if (!integer_parse(agent_option(config, "--first-uid", FIRST_UID), &settings->first_uid) ||
        settings->first_uid < SYSTEM_UIDS || settings->first_uid > INT32_MAX)
        return fail_system(err, "--first-uid must be a number from %d up.", SYSTEM_UIDS);
    if (settings->runtime && !program_exists(settings->runtime))
        return fail_system(err, "There is no program %s. Install it, or mend --container-runtime.",
                           settings->runtime);
    if (file_make_directory(workspaces, 0700, err) < 0 ||
        resolve(arena, workspaces, &settings->workspaces, err) < 0)
        return -1;
    /* A key that came through a pipe lies nowhere. */
    if (resolve(arena, config->key_path, &settings->key_path, err) < 0)
        settings->key_path = "/nonexistent";

    /* A tenant can open its own folder to all, and leave a set-user-ID program there. */
    struct stat status;
    if (stat(settings->workspaces, &status) < 0 || (status.st_mode & (S_IRWXG | S_IRWXO)))
        return fail_system(err, "Other users can enter %s. Run `chmod 700` on it.", workspaces);
    return 0;
}

static void local_close(void *self)
{
    arena_free(&((struct machine *)self)->arena);
    free(self);
}

static void *local_open(const struct agent_config *config, struct error *err)
{
    struct machine *machine = xcalloc(1, sizeof *machine);
    struct arena *arena = &machine->arena;
    struct utsname system;
    machine->name = arena_strdup(arena, uname(&system) == 0 ? system.nodename : "localhost");
    resources_raise_limits();
    machine->runs = arena_printf(arena, "%s/runs", config->state);
    if (read_settings(arena, config, &machine->settings, err) == 0 &&
        file_make_directory(machine->runs, 0700, err) == 0 &&
        resources_find_cgroup(arena, config, &machine->cgroup, err) == 0 &&
        (!json_object_get(config->options, "--fake-gpus") ||
         gpus_find(config, &machine->gpus, err) == 0))
        return machine;
    local_close(machine);
    return NULL;
}

static int find_gpus(struct machine *machine, struct error *err)
{
    machine->gpus.count = 0;
    return gpus_find(machine->settings.config, &machine->gpus, err);
}

static void check_confinement(struct machine *machine, struct preflight *preflight)
{
    struct error err;
    machine->can_confine = trial_sandbox(machine, &err) == 0;
    if (!machine->can_confine)
        preflight_problem(preflight, "%s", err.detail);
    else if (getuid() == 0)
        preflight_found(preflight,
                        "A trial job ran in a sandbox. Each tenant has a user of its own.");
    else
        preflight_found(preflight, "A trial job ran in a sandbox, but as the agent's own user, so "
                                   "nothing else protects its key. Run it as root to have more.");
}

static void check_containers(struct machine *machine, struct preflight *preflight)
{
    struct error err;
    machine->can_contain = trial_container(machine, &err) == 0;
    if (machine->can_contain)
        preflight_found(preflight, "A trial container ran through %s, with every GPU.",
                        machine->settings.runtime);
    else
        preflight_problem(preflight, "%s", err.detail);
}

/* What to say if some GPUs are left out, or NULL. */
static const char *partition_complaint(const struct gpus *gpus)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->items[i].is_partition)
            return "Some AMD GPUs are partitioned, and are left out since a partition is not a "
                   "whole GPU. Run `amd-smi set --compute-partition SPX` to offer them.";
    return NULL;
}

static void local_check(void *self, struct preflight *preflight)
{
    struct machine *machine = self;
    const struct settings *settings = &machine->settings;
    struct error err;
    if (find_gpus(machine, &err) == 0 && machine->gpus.count > 0)
        check_confinement(machine, preflight);
    if (machine->can_confine && settings->runtime)
        check_containers(machine, preflight);
    if (partition_complaint(&machine->gpus))
        preflight_problem(preflight, "%s", partition_complaint(&machine->gpus));
    models_check(preflight);
    preflight_found(preflight, "Workspaces are in %s.", settings->workspaces);
    preflight_found(preflight,
                    settings->has_network
                        ? "Jobs reach all that this machine does, its own services too."
                        : "Jobs have no network, so they cannot fetch data. See --network.");
    if (machine->cgroup)
        preflight_found(preflight, "Jobs' memory is limited under %s.", machine->cgroup);
    else
        preflight_found(
            preflight,
            "Jobs' memory is limited only under the packaged service, or with --cgroup.");
    if (!settings->runtime)
        preflight_found(preflight, "Jobs that name an image cannot run. See --container-runtime.");
}

static void repeat_trials(struct machine *machine)
{
    struct error err;
    if (!machine->can_confine && !(machine->can_confine = trial_sandbox(machine, &err) == 0))
        agent_warn("This machine takes no jobs. %s", err.detail);
    if (machine->can_confine && machine->settings.runtime && !machine->can_contain &&
        !(machine->can_contain = trial_container(machine, &err) == 0))
        agent_warn("This machine takes no jobs that name an image. %s", err.detail);
}

static json_t *local_inventory(void *self, struct error *err)
{
    struct machine *machine = self;
    if (find_gpus(machine, err) < 0)
        return NULL;
    if (machine->gpus.count > 0)
        repeat_trials(machine);
    if (partition_complaint(&machine->gpus))
        agent_warn("%s", partition_complaint(&machine->gpus));

    json_auto_t *counts = json_object();
    for (size_t i = 0; i < machine->gpus.count; i++) {
        const char *model = machine->gpus.items[i].model.s;
        json_int_t count = json_get_integer(counts, model);
        if (model[0])
            json_object_set_new(counts, model, json_integer(count + 1));
    }
    json_t *nodes = json_array(), *features = json_array(), *count;
    const char *model;
    json_object_foreach (counts, model, count)
        json_array_append_new(nodes, json_pack("{ss ss sO ss}", "name", machine->name, "model",
                                               model, "gpus", count, "state",
                                               machine->can_confine ? "up" : "down"));
    if (machine->can_contain)
        ARGV_ADD(features, "containers");
    if (machine->settings.has_network)
        ARGV_ADD(features, "network");
    return json_pack("{so so}", "nodes", nodes, "features", features);
}

static int local_launch(void *self, const struct order *order, struct error *err)
{
    return launch_order(self, order, err);
}

static int local_observe(void *self, const struct order *const *orders,
                         struct observation *observations, size_t count, struct error *err)
{
    arena_auto arena = {0};
    struct machine *machine = self;
    for (size_t i = 0; i < count; i++) {
        const char *folder = machine_folder(&arena, machine, orders[i]->id);
        if (run_observe(folder, &observations[i], err) < 0)
            return -1;
        if (observations[i].phase == PHASE_ENDED)
            launch_clear_up(folder);
        if (text_equal(observations[i].outcome, "declined"))
            machine->can_confine = machine->can_contain = false; /* until another trial */
    }
    return 0;
}

/* The supervisor counts the grace from when it first reads of it. */
static int order_stop(const char *folder, int64_t grace_s, struct error *err)
{
    return run_order(folder, json_pack("{sI}", "stop_grace_seconds", (json_int_t)grace_s), err);
}

static int local_stop(void *self, const struct order *order, int64_t since_s, int64_t grace_s,
                      struct error *err)
{
    (void)since_s;
    arena_auto arena = {0};
    return order_stop(machine_folder(&arena, self, order->id), grace_s, err);
}

static int local_extend(void *self, const struct order *order, struct error *err)
{
    arena_auto arena = {0};
    return run_order(machine_folder(&arena, self, order->id),
                     json_pack("{sI}", "limit_seconds", (json_int_t)order->time_limit_s), err);
}

static int local_output(void *self, const struct order *order, int64_t *offset, size_t max_bytes,
                        struct buf *out, struct error *err)
{
    arena_auto arena = {0};
    return run_output(machine_folder(&arena, self, order->id), offset, max_bytes, out, err);
}

static bool local_sample(void *self, const struct order *order, struct sample *sample)
{
    arena_auto arena = {0};
    const struct machine *machine = self;
    json_auto_t *plan = run_read(machine_folder(&arena, machine, order->id), "plan");
    const struct gpus *gpus = machine_gpus(&arena, machine, json_object_get(plan, "gpus"));
    const char *url = agent_option(machine->settings.config, "--dcgm-url", NULL);
    /* An index would take in the other slices of the same GPU. */
    if (!url || gpus->count == 0 || gpus->items[0].is_slice)
        return nvml_sample(gpus, sample);

    int64_t indices[GPUS_MAX];
    for (size_t i = 0; i < gpus->count; i++)
        indices[i] = gpus->items[i].index;
    struct dcgm_source source = {"localhost", {.gpus = indices, .gpu_count = gpus->count}};
    return dcgm_sample(url, &source, 1, sample);
}

static int local_forget(void *self, const struct order *order, struct error *err)
{
    arena_auto arena = {0};
    return run_remove(machine_folder(&arena, self, order->id), err);
}

static int local_sweep(void *self, const struct order *const *orders, size_t count,
                       struct error *err)
{
    arena_auto arena = {0};
    const struct machine *machine = self;
    json_auto_t *names = machine_runs(machine, err), *wanted = json_array();
    if (!names)
        return -1;
    for (size_t i = 0; i < count; i++)
        ARGV_ADD(wanted, orders[i]->id);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *folder = machine_folder(&arena, machine, name);
        if (ids_include(wanted, name))
            continue;
        bool is_alive = run_is_alive(folder);
        if (!is_alive)
            launch_clear_up(folder);
        if ((is_alive ? order_stop(folder, machine->settings.config->stop_grace_s, err)
                      : run_remove(folder, err)) < 0)
            return -1;
    }
    return 0;
}

const struct backend local_backend = {
    .name = "local",
    .options = options,
    .pace_s = 1,
    .open = local_open,
    .close = local_close,
    .check = local_check,
    .inventory = local_inventory,
    .launch = local_launch,
    .observe = local_observe,
    .stop = local_stop,
    .extend = local_extend,
    .output = local_output,
    .sample = local_sample,
    .forget = local_forget,
    .sweep = local_sweep,
};
