/* The Slurm back end. The agent is root on a machine that can submit; each attempt is one batch job
 * of its tenant's own user, with a folder on the file system that the nodes share. */
#pragma once

#include <sys/types.h>

#include "client/agent/backend.h"
#include "client/agent/slurm/listing.h"
#include "client/agent/slurm/nodes.h"

#define POOL_ID_SHOWN 12 /* characters of it, in names */

struct slurm {
    const struct agent_config *config;
    const char *workspaces; /* holds one for each tenant */
    const char *folders;    /* holds one for each of this cluster's attempts */
    json_t *missing_since;  /* by attempt: when the controller was first seen not to have it */
    struct arena arena;
};

/* tools.c: Slurm's commands. Each sees none of the agent's environment but what finds Slurm. */
#define CELL_END "\x1f"
/* `out` may be NULL. */
int tool_run(const char *const *argv, struct buf *out, struct error *err);
/* For sbatch, whose environment becomes the job's. */
int tool_submit(const char *const *argv, struct buf *out, struct error *err);
json_t *tool_table(const char *const *argv, struct error *err);
/* `scontrol --details show KIND NAMES`, or if `names` is "", all of that kind. */
json_t *tool_show(const char *kind, const char *names, const char *first_key, struct error *err);
/* `sacctmgr show KIND`, with these columns and up to two conditions, which may be NULL. */
json_t *tool_accounts(const char *kind, const char *columns, const char *where,
                      const char *and_where, struct error *err);
/* A value in `scontrol show config` or sdiag, after its name and a `=` or `:`; "" if absent. */
struct text tool_setting(const char *report, const char *name);
/* By `scontrol show config`, whether the accounting has jobs' steps. */
bool tool_records_steps(const char *config);

/* offer.c: the part of the cluster that the provider gives to the pool */
struct offer {
    const char *partition, *reservation, *qos; /* the last two may be NULL */
    int64_t longest_s;                         /* that a job may ask for, or NONE */
    json_t *nodes;                             /* sinfo's rows */
    json_t *gpu_limits; /* by the name in Slurm's TRES: gres/gpu, gres/gpu:a100 */
    json_t *record;     /* the partition's */
    json_t *limits;     /* see limits.c */
    struct share_caps caps;
    bool has_limits, has_qos_grants, has_steps; /* by AccountingStorageEnforce */
    bool is_open;                               /* to new jobs */
    struct arena arena;
};

int offer_read(const struct slurm *slurm, struct offer *offer, struct error *err);
void offer_free(struct offer *offer);
#define offer_auto __attribute__((cleanup(offer_free))) struct offer
json_t *offer_inventory(const struct slurm *slurm, const struct offer *offer);

/* Its row from `sacctmgr show qos`, or NULL. */
json_t *offer_find_qos(const char *name, struct error *err);

/* demand.c */
struct demand {
    const char *type; /* of its GPUs; "gpu" if they have none */
    int64_t gpus, nodes;
    struct share share;
};

/* The records of `scontrol show node` for [{name}]. */
json_t *demand_read_nodes(const json_t *nodes, struct error *err);
int demand_of(const struct slurm *slurm, struct arena *arena, const struct offer *offer,
              const struct order *order, const json_t *records, struct demand *demand,
              struct error *err);

/* limits.c. `limits` is an object. Of two limits on one thing, the first that is added counts, as
 * in Slurm. `tres` is such as "cpu=8,gres/gpu=2". */
void limits_add(json_t *limits, const char *holder, const char *setting, const char *tres);
void limits_add_qos(json_t *limits, const json_t *qos);
int limits_admit(json_t *limits, const struct demand *demand, struct error *err);

/* users.c: whom a tenant's jobs run as */
struct identity {
    const char *user, *account;
    uid_t uid;
    gid_t gid;
};

/* ERROR_REFUSED if the tenant has no user, or one that it must not have. */
int identity_find(const struct slurm *slurm, struct arena *arena, const char *tenant,
                  struct identity *identity, struct error *err);
/* An object whose keys are the tenants in the map, and those whose user by the pattern Slurm knows.
 */
json_t *identities_list(const struct slurm *slurm, struct error *err);

/* folder.c: an attempt's folder. It is root's, but for `run`, which the job writes in. */
struct ticket {
    const char *folder;
    const char *name; /* of its job in Slurm */
    bool exists;      /* it is on disk before sbatch runs: without it, nothing was submitted */
    int64_t uid, written_at_s;
    const char *job_id; /* NULL until known */
    const char *step;   /* the one that runs the tenant's command */
    bool
        has_step_record; /* the accounting will have that step, whose start is then the attempt's */
};

int ticket_load(const struct slurm *slurm, struct arena *arena, const char *attempt,
                struct ticket *ticket, struct error *err);
int ticket_save(const struct ticket *ticket, struct error *err);
/* Makes the workspace too, if it is new. Fails if the workspace is someone else's. */
int folder_make(const struct ticket *ticket, const char *workspace, const struct identity *owner,
                struct error *err);
/* A file that only the job's user can read. */
int folder_put(const struct ticket *ticket, const char *name, const char *text,
               const struct identity *owner, struct error *err);
int folder_put_limit(const struct ticket *ticket, int64_t limit_s, struct error *err);
int folder_remove(const struct ticket *ticket, struct error *err);

/* output.c */
int folder_read_output(const struct ticket *ticket, int64_t *offset, size_t max_bytes,
                       struct buf *out, struct error *err);

/* When batch.sh started the command, by a mark that the job can change, or NONE. */
int64_t folder_begun_at_s(const struct ticket *ticket);
/* Whether it had got as far as fetching the image, by another such mark. */
bool folder_is_fetching(const struct ticket *ticket);
/* The UUIDs of the job's GPUs on a node, one to a line; "" if they are not known. */
const char *folder_read_gpus(struct arena *arena, const struct ticket *ticket, const char *node);

/* reasons.c: why a job waits, from squeue's word, and why its command has not begun on its nodes */
void reason_for_wait(const char *reason, struct observation *seen);
/* An attempt that ended for want of an image that nobody could fetch becomes `failed`. */
void reason_for_false_start(const struct ticket *ticket, struct observation *seen);

/* check.c */
void slurm_check(void *self, struct preflight *preflight);

/* scripts.c: what the nodes read. All that a tenant wrote is quoted. */
int scripts_write(const struct slurm *slurm, const struct order *order, const struct ticket *ticket,
                  const char *workspace, const struct identity *owner, struct error *err);

/* submit.c */
int slurm_launch(void *self, const struct order *order, struct error *err);
int slurm_extend(void *self, const struct order *order, struct error *err);

/* job_status.c */
int slurm_observe(void *self, const struct order *const *orders, struct observation *observations,
                  size_t count, struct error *err);

/* telemetry.c */
bool slurm_sample(void *self, const struct order *order, struct sample *sample);

/* stop.c */
int slurm_stop(void *self, const struct order *order, int64_t since_s, int64_t grace_s,
               struct error *err);
int slurm_forget(void *self, const struct order *order, struct error *err);
int slurm_sweep(void *self, const struct order *const *orders, size_t count, struct error *err);
