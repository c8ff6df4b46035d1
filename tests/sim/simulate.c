/* Runs whole pools through random histories, and checks after every step all that always holds.
 * Even seeds are rehearsals, and odd ones real pools. docs/internals/proof.md says how to run it.
 */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "tests/sim/disk.h"
#include "tests/sim/world.h"

#define FIRST_DAY_S INT64_C(1774000000) /* in March 2026 */
#define SETTLING_STEPS_MAX 200
#define STEPS_A_MONTH 130
#define SPARE_SEEDS 4
#define REPEATED_STEPS 25

struct options {
    int64_t seed, seeds, steps;
    bool is_traced;
};

static const char *const important_events[] = {
    "batch cut short",
    "batch failed",
    "charge mends a closed month",
    "charge: accepted",
    "charge: idle",
    "charge: refund",
    "charge: reserved",
    "charge: usage",
    "clock jumped ahead",
    "clock stepped back",
    "end reported again after a restore",
    "entry: attempt_recalled",
    "entry: flag_dismissed",
    "entry: job_confirmed",
    "entry: job_extended",
    "entry: job_requeued",
    "entry: policy",
    "entry: quota_ended",
    "forgotten attempt charged",
    "forgotten attempt sent twice",
    "id seen by its own provider",
    "id seen by its own tenant",
    "job ended: cancelled",
    "job ended: completed",
    "job ended: expired",
    "job ended: lost",
    "job hidden from another tenant",
    "job not wholly subsidised",
    "job rests for longer",
    "job went elsewhere",
    "node rests",
    "nonce used for another request",
    "placed: backfill",
    "refused: fund_exceeded",
    "refused: quota_exceeded",
    "refused: subsidy_exhausted",
    "report duplicate",
    "report late_report",
    "report lowers a charge",
    "report overrun",
    "report start_changed",
    "report too_late",
    "report unknown_attempt",
    "reports doubled",
    "reports late",
    "reports lost",
    "restart: after a kill",
    "restart: after a power cut",
    "restart: after a stop",
    "restore loses entries",
    "restore to a time of care",
    "retry got the first answer",
    "stopped: node_failed",
    "stopped: preempted",
    "stopped: withdrawn",
    "usage decayed",
    NULL,
};

/* Some land just short of a month's end, so that jobs run across it. */
static int64_t random_jump_s(const struct world *world)
{
    int64_t now_s = world_now_s(world);
    const int64_t offset_s = 11 * HOUR_S / 2;
    int64_t odds = random_between(0, 199);

    if (world->step % STEPS_A_MONTH == STEPS_A_MONTH / 2)
        return max64(0, period_start(period_of(now_s, offset_s) + 1, offset_s) - now_s - HOUR_S);
    return random_between(0, odds < 3 ? 3 * DAY_S : odds < 14 ? 3 * HOUR_S : odds < 140 ? 400 : 2);
}

static void set_clock_error(struct world *world, int64_t error_s)
{
    world->pool.rig.error_s = error_s;
    world->pool.rig.real_s = world->true_s + error_s;
}

static void pass_time(struct world *world, int64_t jump_s)
{
    int64_t behind_s = world->true_s - world->pool.rig.real_s;
    int64_t from_s = max64(world_now_s(world), world->clock_reached_s);

    if (world->is_rehearsal)
        network_send(world, ADMIN, "POST", "/v1/clock",
                     json_pack("{ss}", "now", timestamp_text(from_s + jump_s).s));
    world->true_s += jump_s;
    if (world->is_calm || random_percent(20)) {
        behind_s = 0;
    } else if (random_percent(3)) {
        behind_s = jump_s + random_between(1, 2000);
        count_event("clock stepped back");
    }
    set_clock_error(world, -behind_s);
}

/* For one batch, in which only polls arrive, since no signer's clock agrees. */
static void jump_clock_ahead(struct world *world)
{
    struct parcel *waiting = world->parcels;
    int64_t error_s = world->pool.rig.error_s;

    count_event("clock jumped ahead");
    world->parcels = NULL;
    set_clock_error(world, random_between(HOUR_S, 400 * DAY_S));
    if (random_percent(50))
        world_restart(world, true);
    network_deliver(world);
    REQUIRE(world->model.at_s <= world->true_s, "one clock", "The ledger has run ahead to %s.",
            timestamp_text(world->model.at_s).s);
    set_clock_error(world, error_s);
    world->parcels = waiting;
}

static void make_trouble(struct world *world)
{
    if (random_percent(50))
        disk_mend();
    if (random_percent(2))
        world_restart(world, random_percent(40));
    if (world->backup && random_percent(2))
        backups_restore(world);
    if (random_percent(6))
        backups_make(world);
    if (!world->is_rehearsal && random_percent(3))
        jump_clock_ahead(world);
    if (!disk_has_struck() && random_percent(5)) {
        enum disk_fault fault = random_between(DISK_FAILS_ONCE, DISK_STOPS);
        disk_plan(fault, random_between(0, 120));
    }
}

static void finish_step(struct world *world)
{
    network_deliver(world);
    invariants_check(world);
    secrecy_check(world);
    world->step++;
}

static bool is_settled(const struct world *world)
{
    for (const struct sim_job *job = world->model.jobs; job; job = job->next)
        if (!job->ended)
            return false;
    return !world->parcels;
}

/* Once the troubles are over and everything is cancelled, every job must end. */
static void settle(struct world *world)
{
    world->is_calm = true;
    disk_mend();
    for (int steps = 0; !is_settled(world); steps++) {
        REQUIRE(steps < SETTLING_STEPS_MAX, "settles", "Some jobs never end.");
        people_cancel_all(world);
        agents_act(world);
        if (!is_settled(world) && steps % 4 == 0)
            pass_time(world, 10 * MINUTE_S);
        finish_step(world);
    }
}

/* The verifier takes the entries as they now are, so they must also be those that were seen. */
static void require_same_entries(struct world *world)
{
    arena_auto arena = {0};
    struct merkle_frontier reread = {0};
    const char *line = pool_get(&world->pool, &arena, ADMIN, "/v1/ledger/entries").text;

    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        struct hash leaf = merkle_leaf_hash(line, end - line);
        merkle_frontier_append(&reread, &leaf, NULL);
    }
    struct hash root = merkle_frontier_root(&reread),
                seen = merkle_frontier_root(&world->model.ledger);
    REQUIRE(hash_equal(&root, &seen), "ledger", "An entry has changed.");
}

static void begin(struct world *world, int64_t seed)
{
    world->is_rehearsal = seed % 2 == 0;
    world->founded_s = world->true_s = FIRST_DAY_S + random_between(0, 10 * DAY_S);
    world->pool.rig.real_s = world->true_s;
    world->pool.checkpoint_pages = random_between(50, 1000);
    disk_reset();
    pool_found(&world->pool, world->is_rehearsal);
    pool_start(&world->pool);
    world->model.clock_s = world->true_s;
    world->is_calm = true;
    people_set_up(world);
    finish_step(world);
    world->is_calm = false;
}

/* Returns the ledger's root. */
static struct hash simulate(int64_t seed, int64_t steps, bool is_traced)
{
    struct world *world = xcalloc(1, sizeof *world);

    trial_begin(seed, "--seed %" PRId64 " --steps %" PRId64 " --trace", seed, steps);
    model_init(&world->model, is_traced);
    begin(world, seed);
    while (world->step < steps) {
        count_event("steps");
        make_trouble(world);
        pass_time(world, random_jump_s(world));
        people_act(world);
        agents_act(world);
        finish_step(world);
    }
    settle(world);

    struct hash root = merkle_frontier_root(&world->model.ledger);
    printf("Seed %" PRId64 ": %" PRId64 " days, root %.16s. ", seed,
           (world_now_s(world) - world->founded_s) / DAY_S, hash_hex(&root).s);
    require_same_entries(world);
    pool_require_intact(&world->pool);
    pool_require_verified();
    pool_stop(&world->pool);
    agents_free(world);
    backups_free(world);
    model_free(&world->model);
    free(world);
    return root;
}

static void require_repeatable(void)
{
    struct hash first = simulate(1, REPEATED_STEPS, false),
                second = simulate(1, REPEATED_STEPS, false);

    REQUIRE(hash_equal(&first, &second), "repeatable", "One seed gave two ledgers.");
}

/* Any change to the scheduler reshuffles every history, so a few more seeds may be needed. */
static void run_standard(void)
{
    int64_t seeds = trial_is_long() ? 100 : 2, steps = trial_is_long() ? 1000 : 350;

    require_repeatable();
    for (int64_t seed = 1;
         seed <= seeds || (seed <= seeds + SPARE_SEEDS && counts_missing(important_events)); seed++)
        simulate(seed, steps, false);
    counts_print();
    counts_require(important_events);
}

static bool read_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {{"seed", required_argument, NULL, 0},
                                          {"seeds", required_argument, NULL, 1},
                                          {"steps", required_argument, NULL, 2},
                                          {"trace", no_argument, NULL, 3},
                                          {0}};
    int64_t *numbers[] = {&options->seed, &options->seeds, &options->steps};

    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 3)
            options->is_traced = true;
        else if (option > 3 || !integer_parse(optarg, numbers[option]) || *numbers[option] < 0)
            return false;
    }
    return optind == argc;
}

int main(int argc, char **argv)
{
    struct options options = {.seed = 1, .seeds = 1, .steps = 1000};

    if (!read_options(argc, argv, &options)) {
        fprintf(stderr, "Usage: %s [--seed FIRST] [--seeds COUNT] [--steps COUNT] [--trace]\n",
                argv[0]);
        return 2;
    }
    setlinebuf(stdout);
    if (argc == 1) {
        run_standard();
        return 0;
    }
    for (int64_t seed = options.seed; seed < options.seed + options.seeds; seed++)
        simulate(seed, options.steps, options.is_traced);
    counts_print();
    return 0;
}
