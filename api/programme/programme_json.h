/* Policy files: read, checked, and laid over the default. */
#pragma once

#include <jansson.h>

#include "common/arena.h"
#include "common/error.h"
#include "policy/programme.h"

#define POLICY_MAX_BYTES 262144

/* The default policy with the file laid over it: a setting that the file leaves out keeps its
 * default, and a list that it gives replaces the default's. `path` may be NULL. The result has been
 * checked. */
json_t *programme_load(const char *path, const char *encoding, struct error *err);

/* Reads a whole policy. The result borrows from `json` and the arena. */
int programme_read(json_t *json, struct arena *arena, struct programme *programme,
                   struct error *err);
