/* Ids are shared by the whole pool, so one may be taken by something that the caller cannot see. */
#pragma once

#include "books/core/books.h"

enum id_kind {
    ID_OF_FUND,
    ID_OF_PROVIDER,
    ID_OF_QUOTA,
    ID_OF_RESERVATION,
    ID_OF_TENANT,
    ID_OF_USER
};

/* Fails with `already_exists` on the field `id`, and offers one that is free. It says nothing of
 * what has the id. `tenant` is the one that the new thing is for, or NULL. */
int fail_id_taken(struct tx *tx, const char *tenant, enum id_kind kind, const char *id,
                  struct error *err);
