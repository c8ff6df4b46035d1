/* Rather than shrink old usage as time passes, we weigh new usage more: a moment's weight doubles
 * with each half-life, and an attempt uses its rate times the rise in weight while it runs. That is
 * the exact integral of exponential decay, times a factor that all siblings share. */
#include "policy/fair_tree.h"

#include <math.h>
#include <stdlib.h>
#include <utlist.h>

#include "common/timestamp.h"

/* Weights would grow for ever, so each era of a few half-lives starts again from 2^WEIGHT_BITS and
 * shifts the sums down to match. Usage fades to nothing after some forty half-lives. */
#define ERA_HALF_LIVES 8
#define WEIGHT_BITS 48
#define USAGE_BITS 128

/* How far ahead an open attempt is counted. */
#define ADVANCE_S HOUR_S

static fair_usage weight_at(const struct fair_tree *tree, int64_t time_s)
{
    int64_t into_era_s = time_s - tree->era * ERA_HALF_LIVES * tree->half_life_s;
    double doublings = (double)into_era_s / (double)tree->half_life_s;

    assert(doublings <= ERA_HALF_LIVES + 1);
    return (uint64_t)ldexp(exp2(doublings), WEIGHT_BITS);
}

static void add_open(const struct fair_tree *tree, const struct fair_attempt *attempt)
{
    fair_usage since = weight_at(tree, attempt->since_s) * (fair_usage)attempt->rate;

    for (struct fair_node *node = attempt->user; node; node = node->parent) {
        node->open_since += since;
        node->open_rate += (fair_usage)attempt->rate;
    }
}

static void advance(struct fair_tree *tree, int64_t now_s)
{
    tree->now_s = max64(tree->now_s, now_s);
    int64_t era = tree->now_s / (ERA_HALF_LIVES * tree->half_life_s);
    if (era == tree->era)
        return;

    int64_t shift = (era - tree->era) * ERA_HALF_LIVES;
    tree->era = era;
    for (struct fair_node *node = tree->accounts; node; node = node->next_account) {
        node->closed = shift < USAGE_BITS ? node->closed >> shift : 0;
        node->open_since = 0;
        node->open_rate = 0;
    }
    for (const struct fair_attempt *attempt = tree->open; attempt; attempt = attempt->next)
        add_open(tree, attempt);
}

void fair_tree_init(struct fair_tree *tree, int64_t half_life_s)
{
    assert(half_life_s > 0);
    *tree = (struct fair_tree){.half_life_s = half_life_s, .accounts = &tree->root};
}

void fair_tree_free(struct fair_tree *tree)
{
    for (struct fair_node *node = tree->accounts; node; node = node->next_account) {
        free((void *)node->queued.items);
        free(node->waiting.items);
    }
}

void fair_tree_add(struct fair_tree *tree, struct fair_node *account, struct fair_node *parent)
{
    account->parent = parent ? parent : &tree->root;
    account->next_account = tree->accounts;
    tree->accounts = account;
}

void fair_tree_set_shares(struct fair_node *account, int64_t shares)
{
    assert(shares >= 0);
    account->parent->children_shares += shares - account->shares;
    account->shares = shares;
}

void fair_tree_move(struct fair_node *user, struct fair_node *parent)
{
    assert(user->queued.count == 0 && user->open_rate == 0);
    fair_tree_set_shares(user, 0);
    user->closed = 0;
    user->parent = parent;
}

void fair_tree_open(struct fair_tree *tree, struct fair_attempt *attempt)
{
    advance(tree, attempt->since_s);
    DL_APPEND(tree->open, attempt);
    add_open(tree, attempt);
}

void fair_tree_close(struct fair_tree *tree, struct fair_attempt *attempt)
{
    fair_usage since = weight_at(tree, attempt->since_s) * (fair_usage)attempt->rate;

    for (struct fair_node *node = attempt->user; node; node = node->parent) {
        node->open_since -= since;
        node->open_rate -= (fair_usage)attempt->rate;
    }
    DL_DELETE(tree->open, attempt);
}

void fair_tree_count(struct fair_tree *tree, struct fair_node *user, int64_t rate,
                     int64_t started_at_s, int64_t seconds, int64_t closed_at_s)
{
    if (seconds == 0)
        return;
    advance(tree, closed_at_s);

    /* A provider's clock may run a little ahead of ours. */
    int64_t end_s = min64(started_at_s + seconds, closed_at_s);
    fair_usage used =
        (weight_at(tree, end_s) - weight_at(tree, end_s - seconds)) * (fair_usage)rate;
    for (struct fair_node *node = user; node; node = node->parent)
        node->closed += used;
}

void fair_tree_set_time(struct fair_tree *tree, int64_t now_s)
{
    advance(tree, now_s);
    tree->horizon = weight_at(tree, tree->now_s + min64(ADVANCE_S, tree->half_life_s));
}

fair_usage fair_tree_usage(const struct fair_tree *tree, const struct fair_node *node)
{
    return node->closed + tree->horizon * node->open_rate - node->open_since;
}

fair_usage fair_tree_advance(const struct fair_tree *tree, int64_t rate)
{
    return (tree->horizon - weight_at(tree, tree->now_s)) * (uint64_t)rate;
}

/* A product of up to 192 bits. */
struct load {
    fair_usage high;
    uint64_t low;
};

static struct load multiply(fair_usage usage, int64_t shares)
{
    fair_usage low = (fair_usage)(uint64_t)usage * (uint64_t)shares;

    return (struct load){(usage >> 64) * (uint64_t)shares + (low >> 64), (uint64_t)low};
}

int fair_compare(fair_usage a_usage, int64_t a_shares, fair_usage b_usage, int64_t b_shares)
{
    if (a_shares == 0 || b_shares == 0)
        return (a_shares == 0) - (b_shares == 0);

    if (a_shares == b_shares)
        return (a_usage > b_usage) - (a_usage < b_usage);

    /* Cross-multiplied, because a division would round a tie into a win. */
    struct load a = multiply(a_usage, b_shares), b = multiply(b_usage, a_shares);
    if (a.high != b.high)
        return a.high < b.high ? -1 : 1;
    return (a.low > b.low) - (a.low < b.low);
}
