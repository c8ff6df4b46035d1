#include "daemon/writer/replies.h"

#include "common/buf.h"
#include "common/memory.h"
#include "common/timestamp.h"

#define NONCE_HASH_BYTES 16

struct hash replies_request_hash(const struct signed_request *request)
{
    struct hash body = hash_of(request->body, request->body_length);
    buf_auto text = {0};

    buf_printf(&text, "%s %s?%s %s", request->method, request->path, request->query,
               hash_hex(&body).s);
    return hash_of(text.data, text.length);
}

static struct hash nonce_hash(const struct signed_request *request)
{
    buf_auto text = {0};

    buf_puts(&text, request->key); /* all are of one length */
    buf_puts(&text, request->nonce);
    return hash_of(text.data, text.length);
}

static bool was_revoked_by(struct tx *tx, const char *key, int64_t entry)
{
    return DB_GET(tx, "SELECT 1 FROM keys WHERE public_key = ?1 AND revoked_entry = ?2",
                  db_text(key), db_int(entry));
}

/* A revoked key learns nothing more, but for the outcome of the very request that revoked it: an
 * enrolment or a rotation whose reply was lost must be safe to retry. */
static int check_retry(struct tx *tx, const struct write *write, const struct hash *first_hash,
                       int64_t first_entry, struct error *err)
{
    const char *key = write->request.key;
    bool is_same = hash_equal(first_hash, &write->hash);
    struct actor actor;

    if (is_same && was_revoked_by(tx, key, first_entry))
        return 0;
    if (actor_identify(tx, key, &actor, err) < 0)
        return -1;
    if (!is_same)
        return fail_with(err, ERROR_CONFLICT, "nonce_reused",
                         "This key has used that nonce for a different request. Sign each new "
                         "request with a new nonce.");
    return 0;
}

bool replies_recall(struct tx *tx, struct write *write, int64_t real_s)
{
    struct hash hash;
    int64_t id, stored_at_s, status, entry;
    const char *body;
    struct error err;

    if (!DB_GET(tx,
                "SELECT id, stored_at, request_hash, status, entry, body FROM replies"
                " WHERE nonce_hash = ?1",
                db_blob(nonce_hash(&write->request).bytes, NONCE_HASH_BYTES), into_int(&id),
                into_int(&stored_at_s), into_blob(hash.bytes, sizeof hash.bytes), into_int(&status),
                into_int(&entry), into_text(&body)))
        return false;
    if (stored_at_s < real_s - SIGNATURE_NONCE_KEPT_S) {
        DB_RUN(tx, "DELETE FROM replies WHERE id = ?1", db_int(id));
        return false;
    }
    if (check_retry(tx, write, &hash, entry, &err) < 0)
        write_refuse(write, &err);
    else
        write_answer(write, (int)status, entry, xstrdup(body));
    return true;
}

static bool uses_up_nonce(int status)
{
    return status != ERROR_UNAUTHENTICATED && status != ERROR_TOO_LARGE && status != ERROR_BUSY &&
           status < ERROR_INTERNAL;
}

void replies_store(struct tx *tx, const struct write *write, int64_t real_s)
{
    if (!uses_up_nonce(write->status))
        return;
    DB_RUN(tx,
           "INSERT INTO replies"
           " (nonce_hash, request_hash, stored_at, status, entry, body)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
           db_blob(nonce_hash(&write->request).bytes, NONCE_HASH_BYTES),
           db_blob(write->hash.bytes, sizeof write->hash.bytes), db_int(real_s),
           db_int(write->status), db_int(write->entry), db_text(write->reply));
}

/* It is among the newest, so no index is needed. */
void replies_replace(struct tx *tx, int64_t entry, int status, const char *body)
{
    DB_RUN(tx,
           "UPDATE replies SET status = ?2, body = ?3"
           " WHERE id = (SELECT id FROM replies WHERE entry = ?1 ORDER BY id DESC)",
           db_int(entry), db_int(status), db_text(body));
}

void replies_purge(struct tx *tx, int64_t count, int64_t real_s)
{
    DB_RUN(tx,
           "DELETE FROM replies WHERE id >= (SELECT min(id) FROM replies)"
           " AND id < (SELECT min(id) FROM replies) + ?1 AND stored_at < ?2",
           db_int(count), db_int(real_s - SIGNATURE_NONCE_KEPT_S));
}
