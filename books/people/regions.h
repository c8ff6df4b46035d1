/* A region is free text, so a slip in one shows only in that no cluster has it. */
#pragma once

#include "books/core/request.h"

/* Fails with `unsatisfiable` unless a cluster is there. A NULL region passes. */
int region_require(struct tx *tx, const char *region, struct error *err);
/* The same as a warning, where a cluster may yet come. */
void region_warn(struct request *req, const char *region);
