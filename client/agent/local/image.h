/* A tenant's image: its name, and what it asks of the runtime. Both are the tenant's words. */
#pragma once

#include "client/agent/backend.h"

/* With its registry, so that a short name means the same on every runtime. NULL if it is not the
 * name of an image in a registry. */
const char *image_full_name(struct arena *arena, const char *name);

/* Ends the options in `words` with the plan's folders in memory and the image's, and then names the
 * image. `image` is as the runtime describes it. Fails with ERROR_REFUSED if it must not run. */
int image_add_arguments(const json_t *image, const json_t *plan, json_t *words, struct error *err);
