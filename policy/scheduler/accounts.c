/* The tenants, users and quotas that the scheduler knows. A new one has no jobs, so it changes
 * nothing. */
#include <stdlib.h>
#include <utlist.h>

#include "common/memory.h"
#include "policy/scheduler/state.h"

static struct account *find(struct account *accounts, const char *id)
{
    struct account *account = NULL;

    HASH_FIND_STR(accounts, id, account);
    return account;
}

static struct account *add(struct scheduler *scheduler, struct account **accounts, const char *id,
                           const char *tenant)
{
    struct account *account = ARENA_NEW(&scheduler->arena, struct account, 1);

    account->id = arena_strdup(&scheduler->arena, id);
    account->parent = tenant ? find(scheduler->tenants, tenant) : NULL;
    assert(account->parent || !tenant);
    if (account->parent)
        LL_PREPEND2(account->parent->children, account, next_sibling);
    fair_tree_add(&scheduler->tree, &account->fair, tenant ? &account->parent->fair : NULL);
    HASH_ADD_KEYPTR(hh, *accounts, account->id, strlen(id), account);
    return account;
}

static void set(struct scheduler *scheduler, struct account **accounts,
                const struct scheduler_tenant *facts)
{
    struct account *account = find(*accounts, facts->id);
    bool refiles = false;

    if (account) {
        bool moves = !text_equal(account->region, facts->region);

        refiles = moves || (account->max_gpus == NONE) != (facts->max_gpus == NONE);
        if (moves || account->fair.shares != facts->shares ||
            account->max_gpus != facts->max_gpus || account->suspended != facts->suspended)
            note_change(scheduler);
    } else {
        account = add(scheduler, accounts, facts->id, facts->parent);
    }
    fair_tree_set_shares(&account->fair, facts->shares);
    account->max_gpus = facts->max_gpus;
    account->suspended = facts->suspended;
    free(account->region);
    account->region = xstrdup(facts->region);
    if (refiles)
        lines_refile(scheduler, account);
}

void scheduler_set_tenant(struct scheduler *scheduler, const struct scheduler_tenant *facts)
{
    set(scheduler, &scheduler->tenants, facts);
}

static void move(struct scheduler *scheduler, struct account *user, struct account *tenant)
{
    assert(tenant && !user->attempts);
    LL_DELETE2(user->parent->children, user, next_sibling);
    LL_PREPEND2(tenant->children, user, next_sibling);
    user->parent = tenant;
    fair_tree_move(&user->fair, &tenant->fair);
    note_change(scheduler);
}

void scheduler_set_user(struct scheduler *scheduler, const struct scheduler_user *facts)
{
    struct account *known = find(scheduler->users, facts->id);

    if (known && !text_equal(known->parent->id, facts->tenant))
        move(scheduler, known, find(scheduler->tenants, facts->tenant));
    set(scheduler, &scheduler->users,
        &(struct scheduler_tenant){facts->id, facts->tenant, facts->shares, NONE,
                                   facts->suspended});
}

struct account *scheduler_find_user(const struct scheduler *scheduler, const char *id)
{
    struct account *user = find(scheduler->users, id);

    assert(user);
    return user;
}

struct account *scheduler_find_tenant(const struct scheduler *scheduler, const char *id)
{
    return find(scheduler->tenants, id);
}

static struct allowed allowed_copy(struct arena *arena, struct allowed allowed)
{
    return (struct allowed){features_copy(arena, allowed.ids, allowed.count), allowed.count};
}

static void set_limits(struct account *quota, const struct scheduler_quota *facts)
{
    struct limits *limits = quota->limits;

    arena_free(&limits->arena);
    limits->models = allowed_copy(&limits->arena, facts->models);
    limits->providers = allowed_copy(&limits->arena, facts->providers);
    limits->version++;
    quota->max_gpus = facts->max_gpus;
}

struct account *quota_intern(struct scheduler *scheduler, const struct scheduler_quota *facts)
{
    struct arena *arena = &scheduler->arena;
    struct account *quota = facts->id ? find(scheduler->quotas, facts->id) : NULL;

    if (quota || !facts->id)
        return quota;

    quota = ARENA_NEW(arena, struct account, 1);
    quota->id = arena_strdup(arena, facts->id);
    quota->limits = ARENA_NEW(arena, struct limits, 1);
    set_limits(quota, facts);
    HASH_ADD_KEYPTR(hh, scheduler->quotas, quota->id, strlen(quota->id), quota);
    return quota;
}

void scheduler_set_quota(struct scheduler *scheduler, const struct scheduler_quota *facts)
{
    struct account *quota = quota_intern(scheduler, facts);

    set_limits(quota, facts);
    lines_refile(scheduler, quota);
    if (quota->lines)
        note_change(scheduler);
}

static int64_t millionths(fair_usage part, fair_usage whole)
{
    /* Drops low bits that could not show, so that the product fits. */
    for (; whole >> 64; whole >>= 16)
        part >>= 16;
    return whole == 0 ? 0 : (int64_t)((part * STANDING_WHOLE + whole / 2) / whole);
}

struct scheduler_standing account_standing(struct scheduler *scheduler,
                                           const struct account *account, int64_t now_s)
{
    const struct fair_node *node = &account->fair;
    struct fair_tree *tree = &scheduler->tree;

    fair_tree_set_time(tree, now_s);
    return (struct scheduler_standing){
        .shares_ppm = millionths((uint64_t)node->shares, (uint64_t)node->parent->children_shares),
        .usage_ppm = millionths(fair_tree_usage(tree, node), fair_tree_usage(tree, node->parent)),
    };
}

void accounts_free(struct scheduler *scheduler)
{
    fair_tree_free(&scheduler->tree);
    for (struct account *tenant = scheduler->tenants; tenant; tenant = tenant->hh.next)
        free(tenant->region);
    for (struct account *quota = scheduler->quotas; quota; quota = quota->hh.next)
        arena_free(&quota->limits->arena);
    HASH_CLEAR(hh, scheduler->tenants);
    HASH_CLEAR(hh, scheduler->users);
    HASH_CLEAR(hh, scheduler->quotas);
}
