/* The order that the tree gives. A walk's cost grows with the siblings along the paths that it
 * takes, not with the jobs that wait. */
#include "common/memory.h"
#include "policy/fair_tree.h"

static void push(struct fair_nodes *nodes, struct fair_node *node)
{
    nodes->items = (struct fair_node **)xgrow((void *)nodes->items, &nodes->capacity,
                                              nodes->count + 1, sizeof(struct fair_node *));
    nodes->items[nodes->count++] = node;
}

/* Takes the line out, and with it each account that has no other. */
static void unlink_line(struct fair_node *line)
{
    for (struct fair_node *node = line; node->parent && node->queued.count == 0;
         node = node->parent) {
        struct fair_nodes *siblings = &node->parent->queued;

        siblings->items[node->slot] = siblings->items[--siblings->count];
        siblings->items[node->slot]->slot = node->slot;
        node->oldest_job = 0;
    }
}

void fair_tree_set_line(struct fair_node *line, int64_t first_job)
{
    if (first_job == NONE) {
        unlink_line(line);
        return;
    }
    assert(first_job > 0);
    for (struct fair_node *node = line; node->parent; node = node->parent) {
        bool joins = node->oldest_job == 0;

        if (joins) {
            node->slot = node->parent->queued.count;
            push(&node->parent->queued, node);
        }
        node->oldest_job = joins || node == line ? first_job : min64(node->oldest_job, first_job);
        node->kinds |= line->kinds;
    }
}

static bool goes_before(const struct fair_tree *tree, const struct fair_rank *a,
                        const struct fair_rank *b)
{
    if (tree->by_age)
        return a->next_job < b->next_job;
    if (a->priority != b->priority)
        return a->priority > b->priority;

    int order = fair_compare(a->usage, a->shares, b->usage, b->shares);
    return order ? order < 0 : a->next_job < b->next_job;
}

static void sift_down(const struct fair_tree *tree, struct fair_heap *heap, size_t at)
{
    struct fair_rank *items = heap->items;

    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && goes_before(tree, &items[child + 1], &items[child]))
            child++;
        if (!goes_before(tree, &items[child], &items[at]))
            return;
        struct fair_rank sinking = items[at];
        items[at] = items[child];
        items[child] = sinking;
    }
}

static struct fair_rank rank_of(const struct fair_tree *tree, struct fair_node *node)
{
    return (struct fair_rank){fair_tree_usage(tree, node), node->shares, node->priority,
                              node->next_job, node};
}

/* The top of the heap has changed, or has nothing more to offer. */
static void replace_top(const struct fair_tree *tree, struct fair_heap *heap)
{
    struct fair_node *top = heap->items[0].node;

    heap->items[0] = top->next_job == NONE ? heap->items[--heap->count] : rank_of(tree, top);
    sift_down(tree, heap, 0);
}

/* Ranks an account's children, and tightens what it knows of them. */
static void enter(const struct fair_tree *tree, struct fair_node *account)
{
    struct fair_heap *heap = &account->waiting;

    heap->items =
        xgrow(heap->items, &heap->capacity, account->queued.count + 1, sizeof *heap->items);
    heap->count = 0;
    account->walk = tree->walk;
    account->oldest_job = INT64_MAX;
    account->kinds = 0;
    for (size_t i = 0; i < account->queued.count; i++) {
        struct fair_node *child = account->queued.items[i];

        account->oldest_job = min64(account->oldest_job, child->oldest_job);
        account->kinds |= child->kinds;
        if ((child->kinds & tree->kinds) || child->admitted_to == tree->walk) {
            child->next_job = child->oldest_job;
            heap->items[heap->count++] = rank_of(tree, child);
        }
    }
    for (size_t i = heap->count / 2; i-- > 0;)
        sift_down(tree, heap, i);
}

/* Finds an entered account's next job. A child that leads on a bound must be entered to learn
 * whether it really does. The books bound the depth of the tree, and so of this recursion. */
static void settle(const struct fair_tree *tree, struct fair_node *account)
{
    struct fair_heap *heap = &account->waiting;

    while (heap->count > 0) {
        struct fair_node *top = heap->items[0].node;

        if (top->queued.count == 0 || top->walk == tree->walk)
            break;
        enter(tree, top);
        settle(tree, top);
        replace_top(tree, heap);
    }
    account->next_job = heap->count > 0 ? heap->items[0].next_job : NONE;
}

void fair_walk_begin(struct fair_tree *tree, int64_t now_s, uint64_t kinds)
{
    tree->walk++;
    tree->kinds = kinds;
    fair_tree_set_time(tree, now_s);
    enter(tree, &tree->root);
    settle(tree, &tree->root);
}

void fair_walk_admit(const struct fair_tree *tree, struct fair_node *line)
{
    for (struct fair_node *node = line; node; node = node->parent)
        node->admitted_to = tree->walk + 1;
}

struct fair_node *fair_walk_best(const struct fair_tree *tree)
{
    struct fair_node *best = NULL;

    for (const struct fair_node *node = &tree->root; node->waiting.count > 0; node = best)
        best = node->waiting.items[0].node;
    return best;
}

/* Only the best line's ancestors have changed, and each of them is at the top of its heap. */
void fair_walk_step(struct fair_tree *tree, struct fair_node *line, int64_t next_job)
{
    line->next_job = next_job;
    for (struct fair_node *node = line; node->parent; node = node->parent) {
        assert(node->parent->waiting.items[0].node == node);
        replace_top(tree, &node->parent->waiting);
        settle(tree, node->parent);
    }
}
