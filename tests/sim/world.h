/* One simulated pool, with the people, agents and network around it. */
#pragma once

#include "tests/sim/model.h"

struct world {
    struct pool pool;
    struct model model;
    bool is_rehearsal;
    bool is_calm; /* nothing is lost, late, doubled or false */
    int64_t step;
    int64_t founded_s;
    int64_t true_s;          /* which the machine's clock may be behind */
    int64_t clock_reached_s; /* by a rehearsal, before a restore put it back */
    bool scheduler_is_stale;
    struct backup *backup; /* the newest, or NULL */

    struct parcel *parcels;     /* on their way to the daemon */
    struct cluster_note *heard; /* since the last batch */
    struct agent {
        int64_t cut_off_until_step;
        struct run *runs, *retired;
    } agents[PROVIDERS][CLUSTERS];
    int64_t next_quota, next_reservation, next_group;

    struct {
        int64_t at_s, half_life_s, usage[TENANTS][2]; /* of its member, and its manager */
    } last_shares;
};

/* The time that people and agents go by. */
static inline int64_t world_now_s(const struct world *world)
{
    return world->is_rehearsal ? world->model.clock_s : world->true_s;
}

#define WORLD_TEXT(world, ...) arena_printf(&(world)->model.arena, __VA_ARGS__)

/* network.c. Sending takes over `body`, which may be NULL. */
const struct sent *network_send(struct world *world, const char *user, const char *method,
                                const char *path, json_t *body);
/* Sends it as a report travels: perhaps never, late, or twice. Returns a copy, or NULL. */
const struct sent *network_send_badly(struct world *world, const char *user, const char *path,
                                      json_t *body);
/* Runs one batch of what has arrived, restarts the daemon if it died, brings the model up to date,
 * and holds each answer against it. */
void network_deliver(struct world *world);
/* Ends the daemon, gently or not, and starts it again. */
void world_restart(struct world *world, bool is_gentle);

/* people.c */
void people_set_up(struct world *world);
void people_act(struct world *world);
void people_cancel_all(struct world *world);
/* A manager or a member, of a tenant that may not exist yet. */
const char *people_random_user(struct world *world);
/* Of the newest few. NULL if there are none. */
struct sim_job *people_random_job(struct world *world);

/* backups.c */
void backups_make(struct world *world);
void backups_restore(struct world *world);
void backups_free(struct world *world);

/* agents.c and agents_recall.c */
void agents_publish(struct world *world, int provider, int cluster);
void agents_act(struct world *world);
void agents_meet_restore(struct world *world);
void agents_free(struct world *world);

/* invariants.c, rests.c and secrecy.c */
void invariants_check(struct world *world);
void rests_check_queue(struct world *world);
void secrecy_check(struct world *world);
