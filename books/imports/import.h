/* Many rows in one write. Each row is compared with what the books hold, and
 * only one that differs goes on to the operation of its single route. An import therefore has no
 * rules of its own about rates, nodes, tenants or quotas, and a second run changes nothing. */
#pragma once

#include "books/core/steps.h"
#include "books/core/subjects.h"

#define IMPORT_MAX_BYTES 8388608

struct import_column {
    const char *name;
    enum {
        COLUMN_PLAIN, /* has one spelling in JSON, and is checked by the operation */
        COLUMN_KEY,   /* with the other keys, says what the row is about */
        COLUMN_MONEY,
        COLUMN_PERCENT,
        COLUMN_TIME,
    } type;
    bool fixed;     /* once added, it cannot change */
    bool clearable; /* null removes the value; in other columns it is a blank */
};

struct import;

struct import_kind {
    const struct import_column *columns; /* ends with a zeroed row */
    /* What the books hold for the row's keys, under the columns' names. NULL if nothing. */
    json_t *(*load)(struct tx *tx, const json_t *row);
    /* Adds the row if `before` is NULL. `changes` has the columns that differ, without the keys. */
    int (*store)(struct import *import, json_t *row, json_t *before, json_t *changes);
    const struct step_kind *steps; /* for a long one: see parts.h */

    /* These may be NULL. */
    int (*check)(struct import *import); /* the rows against each other */
    int (*order)(struct import *import); /* fills import->order, from rows of any form */
    /* How many stored rows the row makes its part read, beyond those that import->noted tells of.
     */
    int64_t (*weigh)(struct import *import, const json_t *row);
    int (*finish)(struct import *import); /* once the rows are stored */
};

struct import {
    struct request *req;
    const struct import_kind *kind;

    json_t *rows; /* with their values spelt as views spell them */
    size_t count;
    size_t *order;         /* of applying them */
    json_t *indexes;       /* of the rows, by their keys */
    json_t *noted;         /* by `store`, for `finish` */
    json_t *results;       /* for each row */
    json_t *weights;       /* for `weigh` to keep; at first NULL */
    bool is_long, is_part; /* see parts.h */
};

/* Of rows that it borrows. */
struct import import_of(struct request *req, const struct import_kind *kind, json_t *rows);
void import_release(struct import *import);
#define import_auto __attribute__((cleanup(import_release))) struct import

/* Fills import->order. */
int import_order(struct import *import);

/* Checks and applies all the rows. Two with the same keys are refused. */
int import_apply(struct import *import);

/* Adds the results to `counts`, by their status. */
void import_count(const struct import *import, json_t *counts);

/* The index of the row that has the same keys as `row`, or NONE. */
int64_t import_find(const struct import *import, const json_t *row);

/* Says which row the request's error is about. Returns -1. */
int import_fail_in(struct import *import, size_t index);

/* A `store` for what is added by a POST to `path` and changed by a PATCH to `path`/ID. */
int import_post_or_patch(struct import *import, const char *path, json_t *row, json_t *before,
                         json_t *changes);
