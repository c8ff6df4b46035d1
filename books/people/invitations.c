/* An invitation is a key whose private half the inviter hands over as a code. It may ask whose it
 * is, and sign one write: the enrolment of a lasting key. */
#include <stdio.h>

#include "books/core/subjects.h"
#include "books/people/keys.h"
#include "books/people/users.h"
#include "common/timestamp.h"

int invitation_require_backing(struct request *req)
{
    if (!DB_GET(req->tx, "SELECT 1 FROM keys WHERE public_key = ?1 AND" INVITATION_IS_VOID,
                db_text(req->actor.key)))
        return 0;
    return fail_with(&req->err, ERROR_UNAUTHENTICATED, "unknown_key",
                     "This invitation is void, since the key or the person that made it has lost "
                     "that right. Ask for a new one.");
}

void invitations_warn_of_void(struct request *req, const char *ended_key)
{
    if (DB_GET(req->tx,
               "SELECT 1 FROM keys WHERE enrolled_with = ?1 AND kind = ?2 AND state = ?3"
               " AND expires_at > ?4 LIMIT 1",
               db_text(ended_key), db_text("invitation"), db_text("active"),
               db_int(req->tx->now_s)))
        request_warn(
            req,
            "Invitations that were made with the key, and are not yet used, stop working with it.");
}

static void withdraw_invitations(struct tx *tx, const char *user)
{
    const char *public_key;
    while (DB_GET(tx,
                  "SELECT public_key FROM keys WHERE user = ?1 AND state = 'active'"
                  " AND expires_at > ?2 ORDER BY entry",
                  db_text(user), db_int(tx->now_s), into_text(&public_key)))
        key_end(tx, public_key, user, "revoked");
}

/* An invitation that describes its user makes that user too. */
static int find_invitee(struct request *req, const struct user *user)
{
    if (!user->name && !user->role && !user->tenant && !user->provider)
        return key_require_keeper(req, user->id);
    const char *missing = !user->role ? "role" : !user->name ? "name" : NULL;
    if (missing)
        return fail_on(&req->err, ERROR_MALFORMED, "missing_field", missing,
                       "`%s` is required to invite a new user.", missing);
    int result = user_create(req->tx, &req->actor, user, &req->err);
    /* An invitation calls the id `user`. */
    if (result < 0 && text_equal(req->err.field, "id"))
        snprintf(req->err.field, sizeof req->err.field, "user");
    return result;
}

static int post_invitation(struct request *req)
{
    struct tx *tx = req->tx;
    struct user user = NEW_USER;
    struct enrolment key = enrolment_by(&req->actor);
    bool withdraws = false;
    key.expires_at_s = tx->now_s + tx->policy->timers.invitation_s;
    if (READ_BODY(req, field_id("user", &user.id), field_key("public_key", &key.public_key),
                  optional(field_time("expires_at", &key.expires_at_s)),
                  optional(field_bool("withdraw_earlier", &withdraws)),
                  optional(field_name("name", &user.name)),
                  optional(field_choice("role", &user.role, role_names)),
                  optional(field_id("tenant", &user.tenant)),
                  optional(field_id("provider", &user.provider))) < 0)
        return -1;
    if (key.expires_at_s <= tx->now_s)
        return fail_field(&req->err, "expires_at", "`expires_at` must be after now, %s.",
                          timestamp_text(tx->now_s).s);
    key.user = user.id;
    if (find_invitee(req, &user) < 0 || key_require_room(req) < 0)
        return -1;
    if (withdraws)
        withdraw_invitations(tx, user.id);
    if (key_enrol(tx, &key, &req->err) < 0)
        return -1;
    if (DB_GET(tx, "SELECT 1 FROM users WHERE id = ?1 AND state = 'suspended'", db_text(user.id)))
        request_warn(req, "The user `%s` is suspended, and cannot use this until that ends.",
                     user.id);
    return reply_view(req, 201, &key_view, db_text(key.public_key));
}

static int post_enrolment(struct request *req)
{
    struct tx *tx = req->tx;
    struct enrolment key = enrolment_by(&req->actor);
    if (READ_BODY(req, field_key("public_key", &key.public_key),
                  optional(field_name("label", &key.label))) < 0 ||
        (req->hooks && invitation_require_backing(req) < 0))
        return -1;
    /* Whoever gave out the code answers for the key that it lets in. */
    DB_GET(tx, "SELECT enrolled_by, enrolled_with FROM keys WHERE public_key = ?1",
           db_text(req->actor.key), into_text(&key.enrolled_by), into_text(&key.enrolled_with));
    key_end(tx, req->actor.key, key.user, "used");
    if (key_enrol(tx, &key, &req->err) < 0)
        return -1;
    return reply(req, 201,
                 json_pack("{so so}", "user", view_get(tx, &user_view, db_text(key.user)), "key",
                           view_get(tx, &key_view, db_text(key.public_key))));
}

const struct route invitation_writes[] = {
    {"POST", "/v1/invitations", ROLES_KEY_HOLDERS, post_invitation},
    {"POST", "/v1/enrolments", ROLE_INVITED, post_enrolment},
    {0},
};
