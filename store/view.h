/* Rows as the API shows them. A view is a SELECT in parts, which a selection narrows, orders and
 * pages. SQLite writes each row as JSON, with the help of sql_functions.h. ?1 is the time now. */
#pragma once

#include "api/json/json_text.h"
#include "common/buf.h"
#include "store/paging.h"

#define VIEW_SEARCHED_MAX 9

struct view {
    const char *row;  /* a json_object(), or any columns if only select_rows reads them */
    const char *from; /* what follows FROM, without a WHERE */
    const char *key;  /* finds, orders and pages the rows */
    bool key_is_number;
    const char *table; /* whose key that is, with its alias, if it grows: see select_page */
    const char *searched[VIEW_SEARCHED_MAX]; /* the ids and names in which a search looks */
};

#define SELECTION_VALUES_MAX 16

/* A view, narrowed step by step. It lives in the arena. */
struct selection {
    struct db *db;
    struct arena *arena;
    const struct view *view;
    const char *conditions;
    struct db_value values[SELECTION_VALUES_MAX + 1];
    int count;
    struct lanes lanes;
    bool descending;
    int64_t page_size; /* how many items select_page gave */
};

/* `tx` is anything with a `db`, an `arena` and a `now_s`. */
#define select_from(tx, view)                                                                      \
    ((struct selection){(tx)->db, (tx)->arena, view, "", {db_int((tx)->now_s)}, 1})
/* The same, narrowed to the row with this key. NULL and NONE find none. */
#define select_key(tx, view, key) select_with_key(select_from(tx, view), key)
struct selection select_with_key(struct selection selection, struct db_value key);
/* Adds a condition, in which each '?' is `value`. One whose value is NULL or NONE is passed over,
 * which suits filters that were not given. */
void select_where(struct selection *selection, const char *condition, struct db_value value);
/* As select_where with "column = ?", for a column that has an index of its own. Pages walk along
 * the first such column that has a value, so the narrowest comes first. But a page's `next` may be
 * the key of any row on the walk, so none comes before what keeps to the caller's reach. */
void select_along(struct selection *selection, const char *column, struct db_value value);
/* The same for several values, which `query` gives as in struct lanes. It must be the first. */
void select_among(struct selection *selection, const char *column, const char *query,
                  struct db_value value);
/* Adds a condition that has no value. */
void select_only(struct selection *selection, const char *condition);
/* Keeps the rows that have `piece` in a searched column, taking A to Z for a to z. No character is
 * a wildcard. A piece with a currency sign, a comma or a point also finds the amounts that start
 * so. NULL keeps them all. */
void select_search(struct selection *selection, const char *piece);
/* An amount as people write it, such as "₹70,154.60", as the API does. NULL for anything else. */
const char *search_as_amount(struct arena *arena, const char *piece);

/* Up to `limit` rows, as they stand, for callers that write them their own way. */
struct db_rows select_rows(struct selection *selection, int64_t limit);
/* Appends the first row as JSON text. False if there is none. */
bool select_text(struct selection *selection, struct buf *out);
/* The first row, or NULL. */
json_t *select_one(struct selection *selection);
/* Every row, for selections that are known to be short. */
json_t *select_all(struct selection *selection);

/* Appends every row, as a JSON array. */
void select_all_text(struct selection *selection, struct buf *out);
/* Appends {"items": [...], "next": the key to go on after, or null}. `after` is NULL or NONE for
 * the first. A view with a `table` is paged by walk_page. */
void select_page(struct selection *selection, struct db_value after, int64_t limit,
                 struct buf *out);

/* The row with this key, or NULL. */
#define view_get(tx, view, key) select_one((struct selection[]){select_key(tx, view, key)})

/* A JSON value as text to bind. `tx` is anything with an `arena`. */
#define db_json(tx, json) db_text(json_text_in((tx)->arena, json))
