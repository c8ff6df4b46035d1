/* Asking Slurm for an attempt's GPUs, within the provider's offer and as the tenant's user. */
#include <time.h>

#include "api/json/get.h"
#include "client/agent/options.h"
#include "client/agent/slurm/slurm.h"
#include "common/process.h"
#include "common/timestamp.h"

#define WORDS_MAX 32

extern const char slurm_batch_script[];

struct command {
    const char *words[WORDS_MAX + 1];
    size_t count;
    struct arena *arena;
};

static void add(struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

static void add(struct command *command, const char *format, ...)
{
    assert(command->count < WORDS_MAX);
    va_list args;
    va_start(args, format);
    command->words[command->count++] = arena_vprintf(command->arena, format, args);
    va_end(args);
}

/* Slurm's limit backs up the one in batch.sh, and if it can, leaves room to fetch the image
 * and to checkpoint. */
static int64_t limit_minutes(const struct slurm *slurm, const struct offer *offer,
                             const struct order *order)
{
    int64_t limit_s = order->time_limit_s + slurm->config->limit_grace_s;
    if (order->image)
        limit_s += options_seconds(slurm->config, "--start-within", START_WITHIN_S);
    if (offer->longest_s != NONE)
        limit_s = min64(limit_s, max64(offer->longest_s, order->time_limit_s));
    return (limit_s + MINUTE_S - 1) / MINUTE_S;
}

/* To ask for no type is to take any, so the nodes that have other GPUs are ruled out. */
static void exclude_typed(struct command *command, const struct offer *offer)
{
    buf_auto names = {0};
    size_t i;
    json_t *row;
    json_array_foreach (offer->nodes, i, row) {
        json_auto_t *types = node_gpus(listing_text(row, "GRES"));
        if (!json_object_get(types, "gpu"))
            buf_printf(&names, ",%s", listing_text(row, "NODELIST"));
    }
    if (names.length)
        add(command, "--exclude=%s", names.data + 1);
}

static int add_resources(const struct slurm *slurm, const struct offer *offer,
                         const struct order *order, struct command *command, struct error *err)
{
    struct demand demand;
    json_auto_t *records = demand_read_nodes(order->nodes, err);
    if (!records || demand_of(slurm, command->arena, offer, order, records, &demand, err) < 0)
        return -1;
    if (offer->has_limits && limits_admit(offer->limits, &demand, err) < 0) {
        error_prefix(err, "Ask for fewer GPUs, or ask the provider to lift a limit. ");
        return -1;
    }
    bool is_even = true;
    size_t i;
    json_t *node;
    json_array_foreach (order->nodes, i, node)
        is_even &= json_get_integer(node, "gpus") * demand.nodes == order->gpus;

    const char *kind =
        text_equal(demand.type, "gpu") ? "" : arena_printf(command->arena, "%s:", demand.type);
    if (!*kind)
        exclude_typed(command, offer);
    add(command, "--nodes=%" PRId64, demand.nodes);
    if (is_even)
        add(command, "--gres=gpu:%s%" PRId64, kind, order->gpus / demand.nodes);
    else
        add(command, "--gpus=%s%" PRId64, kind, order->gpus);
    add(command, "--cpus-per-gpu=%" PRId64, demand.share.cpus);
    /* Slurm holds --mem-per-gpu against these limits as if the job had one CPU, and refuses it. */
    if (offer->caps.cpu_memory_mib > 0 || offer->caps.node_memory_mib > 0)
        add(command, "--mem-per-cpu=%" PRId64 "M",
            max64(1, demand.share.memory_mib / demand.share.cpus));
    else
        add(command, "--mem-per-gpu=%" PRId64 "M", demand.share.memory_mib);
    return 0;
}

/* Does all that comes before sbatch, and leaves its command line. */
static int prepare(const struct slurm *slurm, const struct order *order, struct ticket *ticket,
                   struct command *command, struct error *err)
{
    const char *workspace = arena_printf(command->arena, "%s/%s", slurm->workspaces, order->tenant);
    offer_auto offer = {0};
    struct identity owner;
    if (identity_find(slurm, command->arena, order->tenant, &owner, err) < 0 ||
        offer_read(slurm, &offer, err) < 0)
        return -1;

    add(command, "setpriv");
    add(command, "--reuid=%u", owner.uid);
    add(command, "--regid=%u", owner.gid);
    add(command, "--init-groups");
    add(command, "sbatch");
    add(command, "--parsable");
    add(command, "--no-requeue");
    add(command, "--export=ALL");
    add(command, "--propagate=NONE");
    add(command, "--output=/dev/null");
    add(command, "--job-name=%s", ticket->name);
    add(command, "--chdir=%s", ticket->folder);
    add(command, "--account=%s", owner.account);
    add(command, "--partition=%s", offer.partition);
    add(command, "--time=%" PRId64, limit_minutes(slurm, &offer, order));
    if (offer.reservation)
        add(command, "--reservation=%s", offer.reservation);
    if (offer.qos)
        add(command, "--qos=%s", offer.qos);
    if (add_resources(slurm, &offer, order, command, err) < 0)
        return -1;
    add(command, "%s/batch.sh", ticket->folder);
    add(command, "%s", ticket->folder);

    ticket->uid = owner.uid;
    ticket->step = order->image ? "2" : "1"; /* as batch.sh counts them */
    ticket->has_step_record = offer.has_steps;
    ticket->written_at_s = time(NULL);
    if (folder_make(ticket, workspace, &owner, err) < 0 ||
        scripts_write(slurm, order, ticket, workspace, &owner, err) < 0 ||
        folder_put(ticket, "batch.sh", slurm_batch_script, &owner, err) < 0)
        return -1;
    return ticket_save(ticket, err);
}

/* When sbatch loses the controller halfway, the job may be there all the same. */
static bool may_have_landed(const struct error *err)
{
    return !text_equal(err->code, "exit_status") || strcasestr(err->detail, "timed out") ||
           strcasestr(err->detail, "zero bytes") || strcasestr(err->detail, "unexpected message") ||
           strcasestr(err->detail, "receive failure");
}

static int decline(struct error *err)
{
    if (err->kind != ERROR_REFUSED)
        err->kind = ERROR_BUSY;
    return -1;
}

int slurm_launch(void *self, const struct order *order, struct error *err)
{
    arena_auto arena = {0};
    buf_auto answer = {0};
    struct command command = {.arena = &arena};
    struct ticket ticket;
    if (ticket_load(self, &arena, order->id, &ticket, err) < 0)
        return -1;
    if (ticket.exists)
        return fail_system(err, "It was submitted before.");
    if (prepare(self, order, &ticket, &command, err) < 0)
        return decline(err);
    if (tool_submit(command.words, &answer, err) < 0) {
        if (strstr(err->detail, "Invalid account"))
            return fail_with(err, ERROR_REFUSED, "unmapped_tenant",
                             "This cluster's Slurm has no account for the tenant %s. Ask its "
                             "provider to add one.",
                             order->tenant);
        if (strstr(err->detail, "Invalid qos"))
            return fail_with(
                err, ERROR_BUSY, "qos_not_granted",
                "This cluster's Slurm has not granted the pool's QOS to the tenant %s. "
                "Ask its provider to.",
                order->tenant);
        if (may_have_landed(err))
            return -1;
        error_prefix(
            err, "Slurm refused the job. If no smaller or shorter one starts, tell the provider. ");
        return decline(err);
    }
    size_t digits = strspn(buf_text(&answer), "0123456789");
    ticket.job_id = digits ? arena_copy(&arena, answer.data, digits) : NULL;
    return ticket_save(&ticket, err);
}

int slurm_extend(void *self, const struct order *order, struct error *err)
{
    arena_auto arena = {0};
    offer_auto offer = {0};
    struct ticket ticket;
    if (ticket_load(self, &arena, order->id, &ticket, err) < 0 || offer_read(self, &offer, err) < 0)
        return -1;
    if (!ticket.job_id)
        return fail_system(err, "Slurm has not shown its job yet.");
    if (tool_run(
            ARGV("scontrol", "update", arena_printf(&arena, "JobId=%s", ticket.job_id),
                 arena_printf(&arena, "TimeLimit=%" PRId64, limit_minutes(self, &offer, order))),
            NULL, err) < 0)
        return -1;
    return folder_put_limit(&ticket, order->time_limit_s, err);
}
