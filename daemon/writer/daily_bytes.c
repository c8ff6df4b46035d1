#include "daemon/writer/daily_bytes.h"

#include "api/json/get.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/jobs/arrays.h"
#include "books/people/tenants.h"
#include "common/timestamp.h"

#define STOP_REQUEST_MAX_BYTES 2048
#define PROVIDER_TIMES 8 /* since each inventory is sent whole */

static bool stops_something(const struct entry *entry)
{
    static const char *const types[] = {"job_ended", "attempt_stopping", "key_ended",
                                        "reservation_released"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(entry->type, types[i]))
            return true;
    return text_equal(entry->type, "user") &&
           text_equal(entry_get_text(entry, "state"), "suspended");
}

/* A tenant that has reached the limit must still be able to stop spending, and to lock out a thief.
 * So a small request that stops something has as much room again. */
static int64_t room_for(const struct daily_bytes *bytes, const struct request *req)
{
    const struct entry *request = req->tx->first;
    bool stops = false;
    for (const struct entry *entry = request; entry; entry = entry->next)
        stops |= stops_something(entry) && request->length <= STOP_REQUEST_MAX_BYTES;
    return bytes->most * (req->actor.tenant ? 1 : PROVIDER_TIMES) * (stops ? 2 : 1);
}

/* Usage that makes a charge, or ends an attempt, is the work of the pool itself. */
static bool is_counted(const struct request *req)
{
    const struct entry *request = req->tx->first;
    if (!request || !(req->actor.tenant || req->actor.provider))
        return false;
    return !request->next || !text_equal(req->route->pattern, "/v1/usage");
}

int daily_bytes_count(struct daily_bytes *bytes, struct request *req, size_t body_length)
{
    struct tx *tx = req->tx;
    if (bytes->most == NONE || !is_counted(req))
        return 0;
    if (!bytes->added || bytes->day != tx_today(tx)) {
        json_decref(bytes->added);
        *bytes = (struct daily_bytes){bytes->most, tx_today(tx), json_object()};
    }

    const char *party = req->actor.tenant
                            ? arena_printf(tx->arena, "`%s` and its sub-tenants",
                                           tenant_organisation(tx, req->actor.tenant).id)
                            : arena_printf(tx->arena, "The provider `%s`", req->actor.provider);
    int64_t added = json_get_integer(bytes->added, party), room = room_for(bytes, req);
    for (const struct entry *entry = tx->first; entry; entry = entry->next)
        added += (int64_t)(entry->length + (text_equal(entry->type, "job") ? body_length : 0));
    if (text_equal(req->route->pattern, "/v1/groups"))
        added += arrays_jobs_to_come(tx, req->actor.tenant, tx->cause) *
                 (int64_t)(tx->last->length + body_length);
    if (added > room)
        return fail_with(
            &req->err, ERROR_REFUSED, "too_much_today",
            "%s may add %" PRId64 " MiB to the pool's records in a day, and this would pass that. "
            "Try again from %s, or send less. Jobs can still be cancelled and reported.",
            party, room >> 20,
            notice_time(tx, day_start(bytes->day + 1, tx->policy->utc_offset_s)).s);
    json_object_set_new(bytes->added, party, json_integer(added));
    return 0;
}

void daily_bytes_free(struct daily_bytes *bytes)
{
    json_decref(bytes->added);
}
