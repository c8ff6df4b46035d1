/* Holds a CSV export against the replayed books, by making each of its rows again. Rows of charges
 * may be in any order; sums must be in the export's. Memory does not grow with the file. */
#pragma once

#include "reports/exports/scope.h"

struct export_check {
    const char *path, *encoding;
    struct export_scope scope; /* its filters, if they are stated */
    bool is_stated;
    json_t *findings; /* gains `export`, if the file agrees */
};

/* The `check` of a bundle_probe whose context is a struct export_check. */
int export_check_run(void *context, struct tx *tx, struct error *err);
