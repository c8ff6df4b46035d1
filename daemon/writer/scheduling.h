/* Keeps the scheduler's memory in step with the books, and records what it places.
 *
 * The memory holds nothing that the database does not, except when each cluster was last heard
 * from. Only the writer thread calls these functions. */
#pragma once

#include "books/core/request.h"
#include "policy/scheduler.h"

struct scheduling;

/* Borrows `books`. Call scheduling_load before anything else. */
struct scheduling *scheduling_create(struct books *books);
void scheduling_destroy(struct scheduling *scheduling);

/* Builds the memory afresh from the database: at start, and after a batch was rolled back. Call it
 * outside any transaction. */
int scheduling_load(struct scheduling *scheduling, struct error *err);

/* The same inside a batch. */
int scheduling_reload(struct scheduling *scheduling, struct error *err);

/* Follows the entries that a request or a timer appended. Call it inside the batch, once that
 * input's savepoint is released. After a change of policy, a long queue is loaded again by the next
 * passes, which place nothing meanwhile. If it fails, so does the batch. */
int scheduling_follow(struct scheduling *scheduling, struct tx *tx, struct error *err);

/* Notes that a cluster's provider sent a request about it. Outside rehearsals a cluster gets no
 * attempts until it is heard from. */
void scheduling_heard(struct scheduling *scheduling, const char *provider, const char *cluster,
                      int64_t now_s);

/* The memory itself, to be asked and not told. It lasts until the next scheduling_load. */
struct scheduler *scheduling_scheduler(struct scheduling *scheduling);

/* The pool time from which a pass may place something: 0 if something has changed since the last
 * pass, NEVER if only a change can help. */
int64_t scheduling_wake_s(const struct scheduling *scheduling);

/* Places what can start, inside the batch and outside any savepoint, and returns how many jobs
 * that was. `real_s` is as for tx_begin. It costs next to nothing before scheduling_wake_s. In a
 * real pool it may leave some jobs for a later call. If it fails, so does the batch. */
int64_t scheduling_pass(struct scheduling *scheduling, int64_t real_s, struct error *err);
