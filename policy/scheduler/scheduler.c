/* A scheduler's beginning and end, and what it learns from attempts that are over. */
#include <stdlib.h>

#include "common/memory.h"
#include "policy/scheduler/pass.h"
#include "policy/scheduler/rests.h"

struct scheduler *scheduler_create(const struct scheduler_rules *rules)
{
    struct scheduler *scheduler = xcalloc(1, sizeof(*scheduler));

    scheduler->rules = *rules;
    fair_tree_init(&scheduler->tree, rules->policy.half_life_s);
    fair_tree_init(&scheduler->work, rules->policy.half_life_s);
    scheduler->tree.by_age = rules->order == ORDER_FIFO;
    scheduler->rests.next_end_s = NEVER;
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    jobs_free(scheduler);
    rests_review(scheduler, NEVER); /* which forgets them all */
    needs_free(scheduler);
    clusters_free(scheduler);
    HASH_CLEAR(hh, scheduler->reservations);
    arena_free(&scheduler->fences);
    accounts_free(scheduler);
    arena_free(&scheduler->arena);
    free(scheduler);
}

void scheduler_remember(struct scheduler *scheduler, const struct scheduler_history *attempt)
{
    struct cluster *cluster =
        scheduler_find_cluster(scheduler, attempt->provider, attempt->cluster);

    assert(cluster);
    struct account *account = attempt->left_tenant
                                  ? scheduler_find_tenant(scheduler, attempt->left_tenant)
                                  : scheduler_find_user(scheduler, attempt->user);
    fair_tree_count(&scheduler->work, &cluster->provider->fair, attempt->shape.gpus,
                    attempt->started_at_s, attempt->seconds, attempt->closed_at_s);
    fair_tree_count(&scheduler->tree, &account->fair, attempt->weight, attempt->started_at_s,
                    attempt->seconds, attempt->closed_at_s);
    rests_remember(scheduler, cluster, attempt);
    note_change(scheduler);
}

static void take_over_tree(struct fair_tree *tree, const struct fair_tree *earlier)
{
    tree->now_s = earlier->now_s;
    tree->era = earlier->era;
    tree->root.closed = earlier->root.closed;
}

bool scheduler_remember_as(struct scheduler *scheduler, const struct scheduler *earlier)
{
    const struct scheduling_policy *policy = &scheduler->rules.policy;

    if (policy->half_life_s != earlier->rules.policy.half_life_s ||
        policy->decline_rest_s != earlier->rules.policy.decline_rest_s ||
        policy->min_run_s != earlier->rules.policy.min_run_s)
        return false;
    take_over_tree(&scheduler->tree, &earlier->tree);
    take_over_tree(&scheduler->work, &earlier->work);
    for (const struct account *tenant = earlier->tenants; tenant; tenant = tenant->hh.next)
        scheduler_find_tenant(scheduler, tenant->id)->fair.closed = tenant->fair.closed;
    for (const struct account *user = earlier->users; user; user = user->hh.next)
        scheduler_find_user(scheduler, user->id)->fair.closed = user->fair.closed;
    clusters_remember_as(scheduler, earlier);
    rests_remember_as(scheduler, earlier);
    return true;
}

int64_t scheduler_wake_s(const struct scheduler *scheduler)
{
    return pacing_wake_s(scheduler);
}
