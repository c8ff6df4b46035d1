/* Who goes next: Fair Tree over tenants and their users, on usage that decays.
 *
 * Usage is an integer worked out from each attempt's own times, never stepped by a tick. So equal
 * histories tie exactly, an attempt that is taken back leaves nothing behind, and a tree rebuilt
 * from the attempts, in the order they closed, equals the one that watched them run. */
#pragma once

#include "common/base.h"

/* Time multiplied by an attempt's rate, and weighted by when it was used. Only ratios mean
 * anything. */
typedef unsigned __int128 fair_usage;

struct fair_nodes {
    struct fair_node **items;
    size_t count, capacity;
};

/* A child with all that ranks it, so that ranking thousands need not visit each again and again. */
struct fair_rank {
    fair_usage usage;
    int64_t shares, priority, next_job;
    struct fair_node *node;
};

struct fair_heap {
    struct fair_rank *items; /* best first */
    size_t count, capacity;
};

/* A tenant, a user, or a line of a user's jobs. Its owner sets a line's `parent`, `priority`
 * and `kinds`. A zeroed node has used nothing. */
struct fair_node {
    struct fair_node *parent;
    int64_t shares, children_shares;
    int64_t priority;

    /* Each sum covers the nodes below too. */
    fair_usage closed;     /* what closed attempts used */
    fair_usage open_since; /* Σ rate × the weight of its start, over open attempts */
    fair_usage open_rate;

    /* Of the lines below: no job is older, and no kind is missing. Jobs that leave make both loose,
     * until a walk comes by. */
    int64_t oldest_job; /* 0 if there is none */
    uint64_t kinds;

    /* Set when a walk reaches the parent. Until it reaches this node, next_job is only a bound. */
    int64_t next_job;
    uint64_t walk;
    uint64_t admitted_to; /* a walk that takes it whatever its kinds */

    struct fair_nodes queued; /* the children that have jobs */
    struct fair_heap waiting; /* those that the walk has yet to take */
    size_t slot;              /* in its parent's `queued` */
    struct fair_node *next_account;
};

/* An open attempt. Its owner fills the first three fields. */
struct fair_attempt {
    struct fair_node *user;
    int64_t rate, since_s;
    struct fair_attempt *prev, *next;
};

struct fair_tree {
    struct fair_node root;
    int64_t half_life_s, now_s, era;
    struct fair_node *accounts;
    struct fair_attempt *open;
    fair_usage horizon; /* the weight of the time that open attempts count until */
    bool by_age;        /* walks ignore usage, shares and priorities */

    /* The current walk. */
    uint64_t walk, kinds;
};

void fair_tree_init(struct fair_tree *tree, int64_t half_life_s);
/* Frees what walks allocated. The nodes are their owners' to free, afterwards. */
void fair_tree_free(struct fair_tree *tree);

/* Adds a tenant or user, which must last as long as the tree. A NULL parent is the root. */
void fair_tree_add(struct fair_tree *tree, struct fair_node *account, struct fair_node *parent);

void fair_tree_set_shares(struct fair_node *account, int64_t shares);

/* Of a user with no lines and no open attempts. Its usage stays behind, and it has no shares. */
void fair_tree_move(struct fair_node *user, struct fair_node *parent);

/* An open attempt counts from `since_s` until a little after now, so a start counts at once. */
void fair_tree_open(struct fair_tree *tree, struct fair_attempt *attempt);
/* Takes back all that the open attempt counted. */
void fair_tree_close(struct fair_tree *tree, struct fair_attempt *attempt);
/* Counts what an attempt that closed at `closed_at_s` really used. */
void fair_tree_count(struct fair_tree *tree, struct fair_node *user, int64_t rate,
                     int64_t started_at_s, int64_t seconds, int64_t closed_at_s);

/* Brings the tree to `now_s`, for the two functions that follow. */
void fair_tree_set_time(struct fair_tree *tree, int64_t now_s);
/* What the node and those below it have used. */
fair_usage fair_tree_usage(const struct fair_tree *tree, const struct fair_node *node);
/* What an attempt counts at once when it opens, and no longer counts when it closes. */
fair_usage fair_tree_advance(const struct fair_tree *tree, int64_t rate);
/* Negative if `a` stands better, and 0 for a tie. Less usage for each share is better, and no
 * shares is worst. */
int fair_compare(fair_usage a_usage, int64_t a_shares, fair_usage b_usage, int64_t b_shares);

/* Gives the number of a line's first job, whenever that changes. Numbers start at 1. A line
 * is in the tree from its first job until it is given NONE. */
void fair_tree_set_line(struct fair_node *line, int64_t first_job);

/* A walk merges the lines that have any of these `kinds` into one order. Take turns: look at the
 * best line's next_job, perhaps open an attempt for its user, and step to that line's next job, or
 * with NONE leave the line out from then on. It looks inside only the accounts whose turn may have
 * come.
 *
 * Accounts go by fair_compare and a user's lines by priority. Of two that tie, the one whose next
 * job is older goes first. */
void fair_walk_begin(struct fair_tree *tree, int64_t now_s, uint64_t kinds);
/* Adds a line to the walk that begins next. */
void fair_walk_admit(const struct fair_tree *tree, struct fair_node *line);
/* NULL when nothing is left. */
struct fair_node *fair_walk_best(const struct fair_tree *tree);
void fair_walk_step(struct fair_tree *tree, struct fair_node *line, int64_t next_job);
