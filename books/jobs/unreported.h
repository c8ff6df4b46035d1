/* Providers report only now and then, so a running job has cost more than it has been charged. This
 * estimates the rest when it is read. Nothing is charged on it. */
#pragma once

#include "books/jobs/attempts.h"

/* What a report of now would add to an open attempt's charged time. */
int64_t unreported_seconds(const struct tx *tx, const struct attempt *attempt);

/* The `estimated_` members of a job's JSON. There are none unless it has such time. */
json_t *unreported_to_json(struct tx *tx, int64_t id);
