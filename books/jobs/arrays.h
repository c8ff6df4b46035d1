/* An array is accepted whole or not at all, and its jobs are then entered in steps. */
#pragma once

#include "books/core/books.h"

/* Whether an array of the tenant or of one below it, from before this input's cause, has steps
 * left. */
bool arrays_are_ahead(struct tx *tx, const char *tenant);

/* The jobs that are accepted and not yet entered, of the tenant's requests from that entry on. */
int64_t arrays_jobs_to_come(struct tx *tx, const char *tenant, int64_t first_cause);
