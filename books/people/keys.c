#include "books/people/keys.h"

#include "books/core/ledger.h"
#include "books/core/subjects.h"

#define KEYS_OF_USER_MAX 100
#define KEYS_OF_APPLICANT_MAX 20

const struct view key_view = {
    .key = "public_key",
    .table = "keys",
    .row = "json_object('public_key', public_key, 'user', user, 'kind', kind, 'label', label,"
           " 'state', CASE WHEN state != 'active' THEN state WHEN expires_at <= ?1 THEN 'expired'"
           " WHEN" INVITATION_IS_VOID " THEN 'void' ELSE state END,"
           " 'enrolled_by', enrolled_by, 'created_at', timestamp(created_at),"
           " 'expires_at', timestamp(expires_at), 'revoked_at', timestamp(revoked_at))",
    .from = "keys",
};

struct enrolment enrolment_by(const struct actor *actor)
{
    return (struct enrolment){.user = actor->user,
                              .enrolled_by = actor->user,
                              .enrolled_with = actor->key,
                              .expires_at_s = NONE};
}

int key_enrol(struct tx *tx, const struct enrolment *key, struct error *err)
{
    if (key_was_ever_enrolled(tx, key->public_key))
        return fail_on(err, ERROR_CONFLICT, "already_exists", "public_key",
                       "This `public_key` is, or once was, enrolled here. Make a new one with "
                       "`gpupool key generate`.");
    if (DB_GET(tx,
               "SELECT 1 FROM keys WHERE user = ?1 AND state = 'active'"
               " AND coalesce(expires_at > ?2, 1) LIMIT 1 OFFSET ?3",
               db_text(key->user), db_int(tx->now_s), db_int(KEYS_OF_USER_MAX - 1)))
        return fail_with(err, ERROR_REFUSED, "too_many",
                         "A user can have %d keys and invitations. Revoke one first.",
                         KEYS_OF_USER_MAX);

    const char *kind = key->expires_at_s == NONE ? "key" : "invitation";
    int64_t entry = LEDGER_APPEND(tx, "key", entry_text("public_key", key->public_key),
                                  entry_text("user", key->user), entry_text("kind", kind),
                                  entry_text("enrolled_by", key->enrolled_by),
                                  entry_time("expires_at", key->expires_at_s));
    DB_RUN(tx,
           "INSERT INTO keys (public_key, user, kind, label, state, enrolled_by, entry, created_at,"
           " expires_at, enrolled_with) VALUES (?1, ?2, ?3, ?4, 'active', ?5, ?6, ?7, ?8, ?9)",
           db_text(key->public_key), db_text(key->user), db_text(kind), db_text(key->label),
           db_text(key->enrolled_by), db_int(entry), db_int(tx->now_s), db_int(key->expires_at_s),
           db_text(tx->rules < 2 ? NULL : key->enrolled_with));
    return 0;
}

bool key_end(struct tx *tx, const char *public_key, const char *user, const char *state)
{
    if (!DB_RUN(tx,
                "UPDATE keys SET state = ?3, revoked_at = ?4, revoked_entry = ?5"
                " WHERE public_key = ?1 AND user = ?2 AND state = 'active'",
                db_text(public_key), db_text(user), db_text(state), db_int(tx->now_s),
                db_int(tx->cause)))
        return false;
    LEDGER_APPEND(tx, "key_ended", entry_text("public_key", public_key), entry_text("user", user),
                  entry_text("state", state));
    return true;
}

void keys_revoke_of_tenant(struct tx *tx, const char *tenant)
{
    const char *public_key, *user;
    while (DB_GET(tx,
                  "SELECT k.public_key, k.user FROM users u JOIN keys k ON k.user = u.id"
                  " WHERE u.tenant = ?1 AND k.state = 'active' ORDER BY k.entry",
                  db_text(tenant), into_text(&public_key), into_text(&user)))
        key_end(tx, public_key, user, "revoked");
}

int key_require_an_admin(struct tx *tx, struct error *err)
{
    if (DB_GET(tx, "SELECT 1 FROM users u JOIN keys k ON k.user = u.id WHERE u.role = 'admin'"
                   " AND u.state = 'active' AND k.kind = 'key' AND k.state = 'active'"))
        return 0;
    return fail_with(
        err, ERROR_CONFLICT, "last_admin_key",
        "This would leave the pool without an administrator's key. Add another first.");
}

int key_require_keeper(struct request *req, const char *user)
{
    if (!actor_reaches_user(req->tx, &req->actor, user))
        return not_found(&req->err, "user", "user", user);
    if (req->actor.role == ROLE_AUDITOR && !text_equal(user, req->actor.user))
        return fail_with(&req->err, ERROR_FORBIDDEN, "forbidden",
                         "An auditor may change its own keys only. Ask an administrator.");
    return 0;
}

int key_require_room(struct request *req)
{
    if (req->actor.role != ROLE_APPLICANT ||
        !DB_GET(req->tx,
                "SELECT 1 FROM keys WHERE user = ?1"
                " AND created_at >= (SELECT opened_at FROM registrations WHERE tenant = ?2)"
                " LIMIT 1 OFFSET ?3",
                db_text(req->actor.user), db_text(req->actor.tenant),
                db_int(KEYS_OF_APPLICANT_MAX - 1)))
        return 0;
    return fail_with(
        &req->err, ERROR_REFUSED, "too_many",
        "Until it is verified, a registration can make %d keys and invitations in all.",
        KEYS_OF_APPLICANT_MAX);
}

static int post_key(struct request *req)
{
    struct enrolment key = enrolment_by(&req->actor);
    const char *replaces = NULL;
    if (READ_BODY(req, field_key("public_key", &key.public_key),
                  optional(field_id("user", &key.user)), optional(field_name("label", &key.label)),
                  optional(field_key("replaces", &replaces))) < 0 ||
        key_require_keeper(req, key.user) < 0 || key_require_room(req) < 0)
        return -1;
    if (replaces && !key_end(req->tx, replaces, key.user, "revoked"))
        return not_found(&req->err, "replaces", "active key of this user", replaces);
    if (key_enrol(req->tx, &key, &req->err) < 0)
        return -1;
    if (replaces)
        invitations_warn_of_void(req, replaces);
    return reply_view(req, 201, &key_view, db_text(key.public_key));
}

const struct route key_writes[] = {
    {"POST", "/v1/keys", ROLES_KEY_HOLDERS, post_key},
    {0},
};
