#include "books/core/request.h"

#include <stdlib.h>

#include "api/limits.h"
#include "api/signing/signature.h"
#include "books/core/ledger.h"
#include "common/buf.h"

#define BODY_MAX_BYTES 65536

static bool path_matches(const char *pattern, const char *path, struct arena *arena,
                         const char *params[ROUTE_PARAMS_MAX])
{
    size_t count = 0;
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t length = strcspn(path, "/");
        if (length == 0)
            return false;
        assert(count < ROUTE_PARAMS_MAX);
        params[count++] = arena_copy(arena, path, length);
        path += length;
        pattern += strcspn(pattern, "/");
    }
    return !*path;
}

const struct route *route_find(route_table table, const char *method, const char *path,
                               struct arena *arena, const char *params[ROUTE_PARAMS_MAX])
{
    for (; *table; table++)
        for (const struct route *route = *table; route->method; route++)
            if ((!method || text_equal(method, route->method)) &&
                path_matches(route->pattern, path, arena, params))
                return route;
    return NULL;
}

size_t route_body_max_bytes(const struct route *route)
{
    return route->body_max_bytes ? route->body_max_bytes : BODY_MAX_BYTES;
}

int request_admit(struct request *req, const char *key)
{
    if ((req->route->roles & ROLE_STRANGER) && !key_was_ever_enrolled(req->tx, key)) {
        req->actor = (struct actor){.key = key, .role = ROLE_STRANGER};
        return 0;
    }
    if (actor_identify(req->tx, key, &req->actor, &req->err) < 0)
        return -1;
    if (req->actor.role & req->route->roles)
        return 0;
    if (req->actor.role == ROLE_APPLICANT)
        return fail_with(&req->err, ERROR_FORBIDDEN, "forbidden",
                         "Your registration has not been verified, and until then your key can "
                         "only follow it. Run `gpupool registration show %s`.",
                         req->actor.tenant);

    buf_auto roles = {0};
    for (unsigned role = 1; role <= req->route->roles; role <<= 1)
        if (role & req->route->roles)
            buf_printf(&roles, "%s%s", roles.length ? " or " : "", role_name(role));
    return fail_with(&req->err, ERROR_FORBIDDEN, "forbidden",
                     "This needs the role %s, and your key has the role %s.", buf_text(&roles),
                     role_name(req->actor.role));
}

int request_read_body(struct request *req, const struct signed_request *signed_request)
{
    if (fields_read_query(signed_request->query, FIELD_LIST(), &req->body, &req->err) < 0)
        return -1;
    if (signed_request->body_length == 0)
        return 0;
    if (req->parsed_body) {
        json_decref(req->body);
        req->body = json_incref(req->parsed_body);
        return 0;
    }
    if (req->hooks && signed_request->body_length > BODY_CONTAINERS_MAX &&
        fields_require_few_values(signed_request->body, signed_request->body_length, &req->err) < 0)
        return -1;
    json_decref(req->body);
    req->body = fields_parse(signed_request->body, signed_request->body_length, &req->err);
    return req->body ? 0 : -1;
}

int request_apply(struct request *req, const struct signed_request *signed_request)
{
    struct tx *tx = req->tx;
    if (request_admit(req, signed_request->key) < 0)
        return -1;
    if (!tx->pool->rehearsal && llabs(tx->now_s - signed_request->created_s) > REQUEST_AGE_MAX_S)
        return fail_with(&req->err, ERROR_UNAVAILABLE, "clock_apart",
                         "The ledger's time is far from the time when this request was signed. Try "
                         "again; if it lasts, the operator must check the pool's clock.");
    if (request_read_body(req, signed_request) < 0)
        return -1;

    size_t length = signed_request->body_length;
    const char *body = length > 0 ? arena_copy(tx->arena, signed_request->body, length) : NULL;
    LEDGER_APPEND(tx, "request", entry_text("user", req->actor.user),
                  entry_text("base", signed_request->base),
                  entry_text("signature", signed_request->signature), entry_text("body", body));
    json_auto_t *seen = json_incref(json_object_get(req->body, "seen"));
    json_object_del(req->body, "seen");
    if ((req->hooks && seen && !json_is_null(seen) ? req->hooks->run_as_seen(req, seen)
                                                   : req->route->handler(req)) < 0)
        return -1;
    return req->warnings ? reply_add(req, "warnings", json_incref(req->warnings)) : 0;
}

void request_warn(struct request *req, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    req->warnings = req->warnings ? req->warnings : json_array();
    json_array_append_new(req->warnings, json_vsprintf(format, args));
    va_end(args);
}

int request_forward(struct request *req, const char *method, const char *path, json_t *body)
{
    struct request part = {.hooks = req->hooks,
                           .writer = req->writer,
                           .tx = req->tx,
                           .actor = req->actor,
                           .body = json_incref(body),
                           .warnings = req->warnings};
    part.route = route_find(write_routes, method, path, req->tx->arena, part.params);
    assert(part.route && (part.route->roles & req->actor.role));
    int status = part.route->handler(&part);
    if (status < 0)
        req->err = part.err;
    req->warnings = part.warnings;
    part.warnings = NULL;
    request_release(&part);
    return status;
}

void request_release(struct request *req)
{
    json_decref(req->body);
    json_decref(req->warnings);
    req->body = req->warnings = NULL;
    buf_free(&req->reply);
}

static int fail_reply(struct request *req)
{
    return fail_system(&req->err, "The reply could not be made. Tell the pool's operator.");
}

int reply(struct request *req, int status, json_t *value)
{
    if (!value)
        return fail_reply(req);
    req->status = status;
    buf_clear(&req->reply);
    json_put(&req->reply, value);
    json_decref(value);
    return 0;
}

int reply_view(struct request *req, int status, const struct view *view, struct db_value key)
{
    struct selection row = select_key(req->tx, view, key);
    req->status = status;
    buf_clear(&req->reply);
    return select_text(&row, &req->reply) ? 0 : fail_reply(req);
}

void reply_open_member(struct request *req, const char *name)
{
    req->reply.data[req->reply.length - 1] = ',';
    json_put_string(&req->reply, name);
    buf_putc(&req->reply, ':');
}

int reply_add(struct request *req, const char *name, json_t *value)
{
    if (!value)
        return fail_reply(req);
    reply_open_member(req, name);
    json_put(&req->reply, value);
    buf_putc(&req->reply, '}');
    json_decref(value);
    return 0;
}

int read_no_body(struct request *req)
{
    return fields_read(req->body, FIELD_LIST(), &req->err);
}
