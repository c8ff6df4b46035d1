/* Pages of a table that grows. A page walks its keys in order, all of them or those in some lanes,
 * and asks for the item at each. A key costs one step or seek in an index, and a page looks at a
 * bounded number, so it takes no longer in a long table or under a filter that nothing passes. */
#pragma once

#include "store/db.h"

/* Writes {"items": [...], "next": the key to go on after, or null}. Each item is JSON text. */
struct page_writer {
    struct buf *out;
    int64_t size;
};

struct page_writer page_begin(struct buf *out);
void page_add(struct page_writer *page, const struct buf *item);
/* Returns how many items it has. */
int64_t page_end(struct page_writer *page, const char *next);

/* A lane is the rows that have one value in a column. The column needs an index of its own, which
 * holds each lane in order of key. */
struct lanes {
    const char *column; /* NULL for the whole table */
    const char
        *query; /* gives the values AS lane, with one ? for `value`; NULL if that is the one */
    struct db_value value;
};

struct walk {
    const char *table, *key;
    struct lanes lanes;
    struct db_value after; /* the walk starts beyond it */
    bool descending;
    /* Appends the item as JSON text. False for a row that is left out. */
    bool (*item_at)(void *context, const char *key, struct buf *item);
    void *context;
    int64_t until; /* if the keys are numbers and this is not 0, the walk stops short of it */
};

/* Appends a page, and returns how many items it has. A page that has looked at as many rows
 * as it may is short, or even empty, and still has a `next`. */
int64_t walk_page(struct db *db, struct arena *arena, const struct walk *walk, int64_t limit,
                  struct buf *out);
