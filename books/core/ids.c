#include "books/core/ids.h"

#define OFFERS_TRIED 50
#define STEM_MAX_BYTES 48 /* leaves room for a number, and for a registration's "-manager" */

static const char *const nouns[] = {
    [ID_OF_FUND] = "fund",     [ID_OF_PROVIDER] = "provider",
    [ID_OF_QUOTA] = "quota",   [ID_OF_RESERVATION] = "reservation",
    [ID_OF_TENANT] = "tenant", [ID_OF_USER] = "user",
};

static bool is_taken(struct tx *tx, enum id_kind kind, const char *id)
{
    switch (kind) {
    case ID_OF_FUND:
        return DB_GET(tx, "SELECT 1 FROM funds WHERE id = ?1", db_text(id));
    case ID_OF_PROVIDER:
        return DB_GET(tx, "SELECT 1 FROM providers WHERE id = ?1", db_text(id));
    case ID_OF_QUOTA:
        return DB_GET(tx, "SELECT 1 FROM quotas WHERE id = ?1", db_text(id));
    case ID_OF_RESERVATION:
        return DB_GET(tx, "SELECT 1 FROM reservations WHERE id = ?1", db_text(id));
    case ID_OF_TENANT:
        return DB_GET(tx,
                      "SELECT 1 FROM tenants WHERE id = ?1"
                      " UNION ALL SELECT 1 FROM users WHERE id = ?1 || '-manager'",
                      db_text(id));
    case ID_OF_USER:
        break;
    }
    return DB_GET(tx, "SELECT 1 FROM users WHERE id = ?1", db_text(id));
}

/* A tenant is offered its own name in front, and not the next number, which would count the others
 * that chose the id. NULL if all that were tried are taken. */
static const char *free_id(struct tx *tx, const char *tenant, enum id_kind kind, const char *id)
{
    const char *prefix = tenant ? arena_printf(tx->arena, "%s-", tenant) : "";
    const char *whole =
        text_starts_with(id, prefix) ? id : arena_printf(tx->arena, "%s%s", prefix, id);
    const char *stem = arena_printf(tx->arena, "%.*s", STEM_MAX_BYTES, whole);
    for (int number = 1; number <= OFFERS_TRIED; number++) {
        const char *offer = number == 1 ? stem : arena_printf(tx->arena, "%s-%d", stem, number);
        if (!is_taken(tx, kind, offer))
            return offer;
    }
    return NULL;
}

int fail_id_taken(struct tx *tx, const char *tenant, enum id_kind kind, const char *id,
                  struct error *err)
{
    const char *offer = free_id(tx, tenant, kind, id);
    return fail_on(err, ERROR_CONFLICT, "already_exists", "id",
                   "The %s id `%s` is taken. Choose another%s.", nouns[kind], id,
                   offer ? arena_printf(tx->arena, ": `%s` is free", offer) : "");
}
