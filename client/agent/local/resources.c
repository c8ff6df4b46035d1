#include "client/agent/local/resources.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/agent/local/cpus.h"
#include "common/file.h"
#include "common/money.h"

#define JOBS_MEMORY_PERCENT 90 /* the rest is the system's */
#define OPEN_FILES_MAX 1048576
#define SMALL_FILE_BYTES 65536
#define AGENT_CGROUP "/agent\n"
#define PACKAGED_CGROUP "/sys/fs/cgroup/system.slice/gpupool-jobs.service"

static bool set(const char *folder, const char *name, const char *value)
{
    arena_auto arena = {0};
    int fd = open(arena_printf(&arena, "%s/%s", folder, name), O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_set = write(fd, value, strlen(value)) >= 0;
    close(fd);
    return is_set;
}

/* A cgroup that holds processes cannot limit its children, so the agent must be in a leaf of what
 * it was given, as systemd's DelegateSubgroup=agent puts it. */
static const char *delegated_cgroup(struct arena *arena)
{
    buf_auto own = {0};
    struct error err;
    if (file_read("/proc/self/cgroup", SMALL_FILE_BYTES, &own, &err) < 0)
        return NULL;
    const char *text = buf_text(&own), *leaf = strstr(text, AGENT_CGROUP);
    if (!text_starts_with(text, "0::") || !leaf)
        return NULL;
    return arena_printf(arena, "/sys/fs/cgroup%.*s", (int)(leaf - text - 3), text + 3);
}

int resources_find_cgroup(struct arena *arena, const struct agent_config *config,
                          const char **cgroup, struct error *err)
{
    const char *given = agent_option(config, "--cgroup", NULL);
    *cgroup = given ? given : delegated_cgroup(arena);
    if (!*cgroup)
        *cgroup = PACKAGED_CGROUP;
    if (**cgroup == '/' && set(*cgroup, "cgroup.subtree_control", "+memory")) {
        set(*cgroup, "cgroup.subtree_control", "+cpuset");
        set(*cgroup, "cgroup.subtree_control", "+pids");
        return 0;
    }
    *cgroup = NULL;
    if (given)
        return fail_system(err,
                           "Cannot limit memory under %s. --cgroup takes the full path of a cgroup "
                           "(version 2) that holds no process and that the agent may write to.",
                           given);
    return 0;
}

void resources_raise_limits(void)
{
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

/* A service's soft limits are too low for data loaders and RDMA. Its hard ones cannot be passed. */
static json_int_t within_hard_limit(int resource, int64_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    return limit.rlim_max < (rlim_t)wanted ? (json_int_t)limit.rlim_max : wanted;
}

/* Podman lowers its own limit to this, and may then be unable to give a container more. */
static int64_t pid_max(void)
{
    buf_auto text = {0};
    struct error err;
    if (file_read("/proc/sys/kernel/pid_max", SMALL_FILE_BYTES, &text, &err) < 0)
        return PROCESSES_MAX;
    return strtol(buf_text(&text), NULL, 10);
}

json_t *resources_of(const struct gpus *all, const json_t *held, const char *cgroup)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int64_t memory_bytes = money_scale((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                       gpus_sevenths(all, held) * JOBS_MEMORY_PERCENT,
                                       max64(gpus_sevenths(all, NULL), 1) * 100);
    return json_pack("{so sI sI sI sI ss*}", "cpus", cpus_of(SYS_PATH, &allowed, all, held),
                     "memory_bytes", (json_int_t)memory_bytes, "locked_bytes",
                     within_hard_limit(RLIMIT_MEMLOCK, memory_bytes), "open_files",
                     within_hard_limit(RLIMIT_NOFILE, OPEN_FILES_MAX), "user_processes",
                     within_hard_limit(RLIMIT_NPROC, pid_max()), "cgroup", cgroup);
}

const char *resources_cpu_list(struct arena *arena, const json_t *resources)
{
    buf_auto list = {0};
    size_t i;
    json_t *cpu;
    json_array_foreach (json_object_get(resources, "cpus"), i, cpu)
        buf_printf(&list, "%s%" JSON_INTEGER_FORMAT, i ? "," : "", json_integer_value(cpu));
    return arena_strdup(arena, buf_text(&list));
}

static const char *cgroup_of(const json_t *resources)
{
    return json_get_text(resources, "cgroup");
}

static int enter_cgroup(const char *cgroup, const json_t *resources, struct error *err)
{
    arena_auto arena = {0};
    int64_t memory_bytes = json_get_integer(resources, "memory_bytes");
    if ((mkdir(cgroup, 0755) < 0 && errno != EEXIST) ||
        !set(cgroup, "memory.max", integer_text(memory_bytes).s) ||
        !set(cgroup, "cgroup.procs", "0"))
        return fail_system(err, "Cannot use the cgroup %s: %s.", cgroup, strerror(errno));
    /* Not every kernel or delegation has these. */
    set(cgroup, "memory.swap.max", "0");
    set(cgroup, "pids.max", integer_text(PROCESSES_MAX).s);
    set(cgroup, "cpuset.cpus", resources_cpu_list(&arena, resources));
    return 0;
}

static void set_limit(int resource, json_int_t value)
{
    setrlimit(resource, &(struct rlimit){(rlim_t)value, (rlim_t)value});
}

int resources_enter(const json_t *resources, struct error *err)
{
    if (cgroup_of(resources) && enter_cgroup(cgroup_of(resources), resources, err) < 0)
        return -1;
    set("/proc/self", "oom_score_adj", "500"); /* short of memory, a job dies before the agent */
    set_limit(RLIMIT_MEMLOCK, json_get_integer(resources, "locked_bytes"));
    set_limit(RLIMIT_NOFILE, json_get_integer(resources, "open_files"));

    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    size_t i;
    json_t *cpu;
    json_array_foreach (json_object_get(resources, "cpus"), i, cpu)
        CPU_SET((size_t)json_integer_value(cpu), &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) < 0)
        return fail_system(err, "Cannot choose the job's CPUs: %s.", strerror(errno));
    return 0;
}

bool resources_were_exceeded(const json_t *resources)
{
    arena_auto arena = {0};
    buf_auto events = {0};
    struct error err;
    return cgroup_of(resources) &&
           file_read(arena_printf(&arena, "%s/memory.events", cgroup_of(resources)),
                     SMALL_FILE_BYTES, &events, &err) == 0 &&
           strstr(buf_text(&events), "oom_kill ") && !strstr(buf_text(&events), "oom_kill 0");
}

void resources_release(const json_t *resources)
{
    if (cgroup_of(resources))
        rmdir(cgroup_of(resources));
}
