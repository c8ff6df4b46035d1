/* Revoking a key. Whoever stole it may have enrolled others with it, and more with those, so they
 * are shown and can be revoked in the same step. */
#include "api/json/get.h"
#include "books/core/subjects.h"
#include "books/people/keys.h"
#include "common/timestamp.h"

#define TRACED_MAX 200

/* The keys that came of this one, nearest first, or more than TRACED_MAX if there are. The signer's
 * own key is passed over with all that came of it, since the signer still has it. */
static json_t *trace(struct request *req, const char *public_key)
{
    json_t *traced = json_array();
    for (size_t i = 0; public_key && json_array_size(traced) <= TRACED_MAX;
         public_key = json_string_value(json_array_get(traced, i++))) {
        db_rows_auto rows =
            DB_QUERY(req->tx,
                     "SELECT public_key FROM keys WHERE enrolled_with = ?1 AND kind = ?2"
                     " ORDER BY state, expires_at, public_key LIMIT ?3",
                     db_text(public_key), db_text("key"), db_int(TRACED_MAX + 2));
        for (const char *child; DB_NEXT(&rows, into_text(&child));)
            if (!text_equal(child, req->actor.key))
                json_array_append_new(traced, json_string(child));
    }
    return traced;
}

/* Those that are active, and that the signer may revoke. */
static json_t *revocable(struct request *req, const json_t *traced)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < json_array_size(traced) && i < TRACED_MAX; i++) {
        const char *public_key = json_string_value(json_array_get(traced, i)), *user, *label;
        int64_t created_at_s;
        if (DB_GET(req->tx,
                   "SELECT user, label, created_at FROM keys WHERE public_key = ?1 AND state = "
                   "'active'",
                   db_text(public_key), into_text(&user), into_text(&label),
                   into_int(&created_at_s)) &&
            actor_reaches_user(req->tx, &req->actor, user))
            json_array_append_new(keys, json_pack("{ss ss ss? ss}", "public_key", public_key,
                                                  "user", user, "label", label, "created_at",
                                                  timestamp_text(created_at_s).s));
    }
    return keys;
}

static void end_and_warn(struct request *req, const char *public_key, const char *user)
{
    struct tx *tx = req->tx;
    bool is_providers;
    if (!key_end(tx, public_key, user, "revoked") ||
        !DB_GET(tx,
                "SELECT u.provider IS NOT NULL FROM keys k JOIN users u ON u.id = k.user"
                " WHERE k.public_key = ?1 AND k.kind = 'key'",
                db_text(public_key), into_bool(&is_providers)))
        return;
    if (is_providers)
        request_warn(req,
                     "An agent that signs with this key of `%s` stops: it takes no jobs and "
                     "reports no usage "
                     "until it has another. The list of keys shows when each was last used.",
                     user);
    if (!DB_GET(tx, "SELECT 1 FROM keys WHERE user = ?1 AND kind = 'key' AND state = 'active'",
                db_text(user)))
        request_warn(req,
                     "This leaves `%s` with no key. Only a new invitation can let them in again.",
                     user);
}

static int post_revoke(struct request *req)
{
    const char *public_key = req->params[0], *user, *state;
    bool with_enrolled = false;
    if (!DB_GET(req->tx, "SELECT user, state FROM keys WHERE public_key = ?1", db_text(public_key),
                into_text(&user), into_text(&state)) ||
        !actor_reaches_user(req->tx, &req->actor, user))
        return not_found(&req->err, "", "key", public_key);
    if (READ_BODY(req, optional(field_bool("with_enrolled", &with_enrolled))) < 0 ||
        key_require_keeper(req, user) < 0)
        return -1;
    /* Or anyone could add entries without end. */
    if (req->actor.role == ROLE_APPLICANT && !text_equal(state, "active"))
        return not_found(&req->err, "", "active key", public_key);

    json_auto_t *traced = trace(req, public_key), *enrolled = revocable(req, traced);
    if (with_enrolled && json_array_size(traced) > TRACED_MAX)
        return fail_on(
            &req->err, ERROR_REFUSED, "too_many", "with_enrolled",
            "More than %d keys came of this one. Revoke it alone, and then those that you doubt.",
            TRACED_MAX);
    end_and_warn(req, public_key, user);
    if (text_equal(state, "active"))
        invitations_warn_of_void(req, public_key);
    for (size_t i = 0; with_enrolled && i < json_array_size(enrolled); i++) {
        const json_t *key = json_array_get(enrolled, i);
        end_and_warn(req, json_get_text(key, "public_key"), json_get_text(key, "user"));
    }
    if (key_require_an_admin(req->tx, &req->err) < 0 ||
        reply_view(req, 200, &key_view, db_text(public_key)) < 0)
        return -1;
    return reply_add(req, "enrolled", json_incref(enrolled));
}

const struct route revocation_writes[] = {
    {"POST", "/v1/keys/{key}/revoke", ROLES_KEY_HOLDERS, post_revoke, .has_dry_run = true},
    {0},
};
