/* Keys. Each belongs to one user for good, even once revoked, and the pool always keeps a working
 * administrator's key. */
#pragma once

#include "books/core/request.h"

#define ROLES_KEY_HOLDERS (ROLES_USERS | ROLE_APPLICANT)

extern const struct route invitation_writes[];
extern const struct route revocation_writes[];

struct enrolment {
    const char *public_key, *user, *label;
    const char *enrolled_by, *enrolled_with; /* a user, and the key that it signed with */
    int64_t expires_at_s;                    /* NONE, or it is an invitation */
};

/* Of a lasting key, by the signer of this request. */
struct enrolment enrolment_by(const struct actor *actor);

int key_enrol(struct tx *tx, const struct enrolment *key, struct error *err);
/* False, and no change, unless the user has this key and it is active. */
bool key_end(struct tx *tx, const char *public_key, const char *user, const char *state);
void keys_revoke_of_tenant(struct tx *tx, const char *tenant);

/* Fails unless the request's signer may add and revoke this user's keys. */
int key_require_keeper(struct request *req, const char *user);

/* Anyone can be an applicant, so this bounds the keys that one ever adds to the ledger. */
int key_require_room(struct request *req);

/* Ask after a change: fails with `last_admin_key` if it has locked every administrator out. */
int key_require_an_admin(struct tx *tx, struct error *err);

/* Call for a key that the request has ended. */
void invitations_warn_of_void(struct request *req, const char *ended_key);
/* Fails with `unknown_key` if the request is signed with an invitation that is void. */
int invitation_require_backing(struct request *req);

/* Of a row of `keys`. An invitation is void while its maker could not make it again: the key that
 * signed for it has ended, or that key's user is suspended or no longer manages the invitee. */
#define INVITATION_IS_VOID                                                                         \
    " (keys.kind = 'invitation' AND (EXISTS (SELECT 1 FROM keys maker"                             \
    " WHERE maker.public_key = keys.enrolled_with AND maker.state != 'active')"                    \
    " OR NOT EXISTS (SELECT 1 FROM users inviter, users invitee"                                   \
    " WHERE inviter.id = keys.enrolled_by AND invitee.id = keys.user AND inviter.state = 'active'" \
    " AND (inviter.id = invitee.id OR inviter.role = 'admin' OR inviter.role = 'manager'"          \
    " AND inviter.tenant IN (SELECT ancestor FROM lineage WHERE tenant = invitee.tenant)))))"
