/* Rates are added, never edited. The one in force is the latest to have taken effect, and of two
 * with the same date, the one added last. A retirement is added as a rate is, and leaves none in
 * force. */
#pragma once

#include "books/providers/prices.h"
#include "policy/pricing.h"

#define TYPES_OF_MODEL_MAX 200

/* The entry of the rate in force, as SQL, given SQL for an instance type and a time. */
#define RATE_IN_FORCE(instance_type, time)                                                         \
    "(SELECT iif(retired, NULL, entry) FROM rates WHERE instance_type = " instance_type            \
    " AND effective_from <= " time " ORDER BY effective_from DESC, entry DESC LIMIT 1)"

/* False if none is in force then. */
bool rate_load(struct tx *tx, const char *instance_type, int64_t at_s, struct bid *prices);

/* Today's price of `gpus` of a model, as `instance_type` or, if that is NULL, as the type that
 * suits best. Also what they weigh in fair share. Fails with `unsatisfiable`. */
int rate_price(struct tx *tx, const char *model, int64_t gpus, const char *instance_type,
               struct price *price, int64_t *weight, struct error *err);

/* Prices the same GPUs in instances of the next size down. False if there is none. */
bool rate_price_smaller(struct tx *tx, struct price *price);

/* Adds the rate that `json` describes, as an item of POST /v1/rates does. */
int rate_add(struct request *req, json_t *json, int64_t effective_from_s);
