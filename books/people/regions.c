#include "books/people/regions.h"

#include "common/buf.h"

#define REGIONS_NAMED_MAX 8

int region_require(struct tx *tx, const char *region, struct error *err)
{
    if (!region || DB_GET(tx, "SELECT 1 FROM clusters WHERE region = ?1", db_text(region)))
        return 0;
    buf_auto known = {0};
    const char *next = "";
    for (int i = 0;
         i <= REGIONS_NAMED_MAX &&
         DB_GET(tx, "SELECT region FROM clusters WHERE region > ?1 ORDER BY region LIMIT 1",
                db_text(next), into_text(&next));
         i++)
        buf_printf(&known, "%s%s", i ? ", " : "", i < REGIONS_NAMED_MAX ? next : "and more");
    return fail_on(err, ERROR_REFUSED, "unsatisfiable", "region",
                   "No cluster is in the region \"%s\", so nothing can run there. The pool has %s.",
                   region, known.length ? buf_text(&known) : "none yet");
}

void region_warn(struct request *req, const char *region)
{
    struct error unknown;
    if (region_require(req->tx, region, &unknown) < 0)
        request_warn(req, "%s", unknown.detail);
}
