/* The agent: it reads what its cluster should be running, makes it so, and reports what was used.
 * It connects outward only, and goes on looking after its work while the pool is out of reach. */
#pragma once

#include "client/agent/spool.h"
#include "client/lib/client.h"

struct recall {
    int64_t kept_size; /* of the ledger of a pool that was lately restored; else 0 */
    int64_t from;      /* the lowest number of an attempt that it may have forgotten */
    int64_t due_ms;    /* when to look through the spool */
    json_t *settled;   /* the seals of the work that the pool is known to have */
};

struct agent {
    struct agent_config config;
    const struct backend *backend;
    void *self; /* the back end's */
    struct arena arena;
    struct spool spool;
    int64_t pace_s, start_within_s, sample_every_s;

    struct client *client;
    struct private_key key;
    const char *cluster_path;
    bool rehearsal;
    bool clock_is_wrong;
    int64_t version;        /* of the list of attempts last read, or NONE */
    json_t *published;      /* the inventory that the pool has */
    int64_t published_at_s; /* by the pool's clock */
    struct recall recall;
};

/* pool/connection.c: talking to the pool */
int pool_call(struct agent *agent, const char *method, const char *target, const json_t *body,
              json_t **reply, struct error *err);
/* Learns whether the two clocks agree and what policy allows. */
int pool_greet(struct agent *agent, struct error *err);
/* Waits up to `wait_s` for the list of attempts to change, and takes it into the spool if it has.
 */
int pool_take_orders(struct agent *agent, int64_t wait_s, struct error *err);

/* pool/inventory.c */
/* The back end's inventory with its region, less the nodes that the pool would refuse. Each kind of
 * those is a problem for `preflight`, or if that is NULL, a line in the log. */
json_t *inventory_take(struct agent *agent, struct preflight *preflight, struct error *err);
/* Sends it only if the pool lacks it, since each one is an entry in the ledger. */
int inventory_publish(struct agent *agent, struct error *err);

/* reconcile.c: looks at all work, then starts, extends and stops it. It starts nothing unless the
 * pool has just said that the order stands. */
void reconcile_work(struct agent *agent, bool in_touch);
void sweep_strays(struct agent *agent);

/* pool/usage_reports.c: sends usage, and forgets the work whose final report the pool has */
int reports_send(struct agent *agent, struct error *err);
json_t *report_make(const struct work *work);

/* pool/forgotten.c */
void forgotten_note_restore(struct agent *agent, int64_t kept_size, int64_t from);
/* Returns whether the pool has all that it can be told. */
bool forgotten_send(struct agent *agent);

/* pool/relay.c: what never enters the ledger */
int relay_secrets(struct agent *agent, const struct work *work, json_t **secrets,
                  struct error *err);
int relay_output(struct agent *agent, struct work *work, struct error *err);
int relay_telemetry(struct agent *agent, struct work *work, struct error *err);

/* preflight.c: returns the number of problems */
int preflight_run(struct agent *agent);
