#include "daemon/writer/seen.h"

#include "api/json/json_text.h"
#include "daemon/reads/reads.h"

#define SEEN_MAX 4
#define STATUS_IN_STEPS 202

/* These run on the writer, so each must be short. */
static const char *const seeable[] = {
    "/v1/applications/{application}",
    "/v1/claims/{provider}/{quarter}",
    "/v1/disputes/{dispute}",
    "/v1/flags/{flag}",
    "/v1/funds/{fund}",
    "/v1/jobs/{job}",
    "/v1/policy",
    "/v1/providers/{provider}",
    "/v1/providers/{provider}/bids",
    "/v1/quotas/{quota}",
    "/v1/rates",
    "/v1/registrations/{tenant}",
    "/v1/reservations/{reservation}",
    "/v1/tenants/{tenant}",
    "/v1/users/{user}",
    NULL,
};

static const char *value_text(struct arena *arena, const json_t *value)
{
    if (!value || json_is_null(value))
        return "none";
    return json_is_string(value) ? json_string_value(value) : json_text_in(arena, value);
}

/* A change of policy replaces a list whole, and so would undo a member that a rule in it has
 * gained. */
enum extent {
    ANY_MEMBERS,
    ALL_MEMBERS_IN_LISTS,
    ALL_MEMBERS
};

/* A list is seen whole, but of an object any members. The body's limit on levels bounds the
 * recursion, which goes no deeper than the reply either. */
// NOLINTNEXTLINE(misc-no-recursion)
static int require_same(struct request *req, const char *name, json_t *seen, const json_t *now,
                        enum extent extent)
{
    struct arena *arena = req->tx->arena;
    const char *member;
    json_t *part;
    size_t i;
    if (json_is_object(seen) && json_is_object(now) &&
        (extent != ALL_MEMBERS || json_object_size(seen) == json_object_size(now))) {
        json_object_foreach (seen, member, part)
            if (require_same(req, member, part, json_object_get(now, member), extent) < 0)
                return -1;
        return 0;
    }
    if (json_is_array(seen) && json_is_array(now) &&
        json_array_size(seen) == json_array_size(now)) {
        json_array_foreach (seen, i, part)
            if (require_same(req, name, part, json_array_get(now, i),
                             extent == ANY_MEMBERS ? extent : ALL_MEMBERS) < 0)
                return -1;
        return 0;
    }
    /* Not every language tells 40 from 40.0. */
    if (json_equal(seen, now ? now : json_null()) ||
        (json_is_number(seen) && json_is_number(now) &&
         json_number_value(seen) == json_number_value(now)))
        return 0;
    return fail_changed(
        &req->err, "seen",
        "Nothing was done, since `%.60s` is now %.100s, and you saw %.100s. Look again.", name,
        value_text(arena, now), value_text(arena, seen));
}

static int require_reply(struct request *req, const struct buf *reply, json_t *seen,
                         enum extent extent)
{
    json_auto_t *now = json_loadb(reply->data, reply->length, 0, NULL);
    return require_same(req, "reply", seen, now, extent);
}

static int require_read(struct request *req, const char *target, json_t *seen)
{
    struct tx *tx = req->tx;
    const char *query = strchr(target, '?');
    struct read read = {{.tx = tx, .query = query ? query + 1 : NULL}};
    read.req.route =
        route_find(read_routes, "GET", arena_copy(tx->arena, target, strcspn(target, "?")),
                   tx->arena, read.req.params);
    if (!read.req.route || choice_index(seeable, read.req.route->pattern) < 0)
        return fail_field(&req->err, "seen", "`seen` cannot name %.100s.", target);
    int result = read_run(&read, req->actor.key);
    req->err = read.req.err;
    if (read.text)
        buf_puts(&read.req.reply, read.text);
    if (result == 0)
        result = require_reply(
            req, &read.req.reply, seen,
            text_equal(read.req.route->pattern, "/v1/policy") ? ALL_MEMBERS_IN_LISTS : ANY_MEMBERS);
    request_release(&read.req);
    return result;
}

int seen_run_write(struct request *req, json_t *seen)
{
    const char *target;
    json_t *part;
    if (!json_is_object(seen) || json_object_size(seen) > SEEN_MAX)
        return fail_field(&req->err, "seen", "`seen` must be an object with at most %d members.",
                          SEEN_MAX);
    json_object_foreach (seen, target, part) {
        if (!json_is_object(part))
            return fail_field(&req->err, "seen", "Each member of `seen` must be an object.");
        if (!text_equal(target, "reply") && require_read(req, target, part) < 0)
            return -1;
    }
    if (req->route->handler(req) < 0)
        return -1;
    part = json_object_get(seen, "reply");
    if (part && !req->route->has_dry_run)
        return fail_field(&req->err, "seen",
                          "Only a write that has a dry run can have seen its `reply`.");
    /* That of a long import was compared in its trial. */
    return part && req->status != STATUS_IN_STEPS
               ? require_reply(req, &req->reply, part, ANY_MEMBERS)
               : 0;
}
