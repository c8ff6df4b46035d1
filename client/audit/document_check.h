/* Holds a statement, a claim or a fund's year against the ledger. The file says only which document
 * it is and at which checkpoint; all else is made again from the replayed books, and compared. */
#pragma once

#include "client/audit/bundle.h"

/* The file may be JSON, CSV or the page. The probe lives in the arena. */
int document_check_prepare(struct arena *arena, const char *path, const char *encoding,
                           struct bundle_probe *probe, struct error *err);
