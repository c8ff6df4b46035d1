/* A group: the jobs that bear one name, of those that the caller reaches. */
#pragma once

#include "books/core/steps.h"

/* Fails with `not_found` if there are none, as do the others. */
int group_require(struct request *req, const char *group);

/* Replies with their counts and sums. */
int group_reply(struct request *req, const char *group);

/* The same for a write, of the `group` that `state` names. While it is under way, `state` has a
 * `tally`. */
enum step_outcome group_reply_in_steps(struct request *req, int status, json_t *state);
