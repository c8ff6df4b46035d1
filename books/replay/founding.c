/* The first entry, which names the ledger key, the policy and the first administrators. */
#include "api/crypto/checkpoint.h"
#include "api/crypto/merkle.h"
#include "api/json/fields.h"
#include "api/programme/programme_json.h"
#include "books/core/ledger.h"
#include "books/core/policies.h"
#include "books/core/rules.h"
#include "books/people/keys.h"
#include "books/people/users.h"
#include "store/view.h"

static int enrol_admin(struct tx *tx, const char *key, size_t index, struct error *err)
{
    struct user admin = NEW_USER;
    admin.id = index ? arena_printf(tx->arena, "admin-%zu", index + 1) : "admin";
    admin.name = index ? arena_printf(tx->arena, "Administrator %zu", index + 1) : "Administrator";
    admin.role = role_name(ROLE_ADMIN);
    user_store(tx, &admin);
    return key_enrol(tx, &(struct enrolment){key, admin.id, .expires_at_s = NONE}, err);
}

static int found(struct tx *tx, const struct founding *founding, struct error *err)
{
    struct programme policy;
    struct verifier_key verifier;
    if (programme_read(founding->policy, tx->arena, &policy, err) < 0 ||
        verifier_key_parse(founding->ledger_key, &verifier, err) < 0)
        return -1;
    if (founding->admin_count == 0)
        return fail_field(err, "admin_keys", "A pool needs an administrator's key.");

    json_auto_t *admin_keys = json_array();
    for (size_t i = 0; i < founding->admin_count; i++) {
        json_t *key = json_string(founding->admin_keys[i]);
        json_array_append_new(admin_keys, key);
        const char *checked;
        struct field field = field_key("admin_keys", &checked);
        if (field.read(&field, key, err) < 0)
            return -1;
    }
    LEDGER_APPEND(tx, "pool", entry_int("rules", tx->rules),
                  entry_bool("rehearsal", founding->rehearsal),
                  entry_text("ledger_key", founding->ledger_key),
                  entry_text("salt_seed", founding->salt_seed),
                  entry_json("admin_keys", admin_keys), entry_json("policy", founding->policy));

    struct hash id = merkle_leaf_hash(tx->first->line, tx->first->length);
    DB_RUN(tx,
           "INSERT INTO pool (one, id, ledger_key, clock, salt_seed, policy_entry, rules)"
           " VALUES (1, ?1, ?2, ?3, ?4, 0, ?5)",
           db_text(hash_hex(&id).s), db_text(founding->ledger_key),
           db_int(founding->rehearsal ? founding->at_s : NONE), db_text(founding->salt_seed),
           db_int(tx->rules));
    policy_adopt(tx, founding->policy, &policy);
    for (size_t i = 0; i < founding->admin_count; i++)
        if (enrol_admin(tx, founding->admin_keys[i], i, err) < 0)
            return -1;
    return 0;
}

int books_found(struct books *books, const struct founding *founding, struct error *err)
{
    arena_auto arena = {0};
    const struct pool_identity pool = {.salt_seed = founding->salt_seed};
    struct tx tx = {.db = books_db(books),
                    .pool = &pool,
                    .arena = &arena,
                    .rules = founding->rules ? founding->rules : rules_latest,
                    .now_s = founding->at_s,
                    .cause = NONE};
    db_control(tx.db, "BEGIN IMMEDIATE");
    return db_end_transaction(tx.db, found(&tx, founding, err), err);
}
