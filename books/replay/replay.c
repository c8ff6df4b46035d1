#include "books/replay/replay.h"

#include <stdlib.h>

#include "api/json/get.h"
#include "api/signing/signature.h"
#include "books/core/ledger.h"
#include "books/core/request.h"
#include "books/core/steps.h"
#include "books/core/timers.h"
#include "books/jobs/idleness.h"
#include "books/jobs/placement.h"
#include "books/jobs/preemption.h"
#include "books/replay/upgrade.h"
#include "books/restores/restore.h"
#include "common/memory.h"
#include "common/timestamp.h"

#define fail_entry(err, ...) fail_with(err, ERROR_REFUSED, "bad_entry", __VA_ARGS__)

/* A nonce is free again after a day by the pool's clock. The signers' clocks, which are all that
 * the ledger shows of it, may each be somewhat off. */
#define NONCE_REUSE_MIN_S (SIGNATURE_NONCE_KEPT_S - INT64_C(4) * SIGNATURE_SKEW_MAX_S)

struct replay {
    struct books *books;
    int64_t real_s;
    int64_t fed;  /* entries that have matched */
    int64_t made; /* entries that the books have made */
};

/* An input is read only for the members that it needs: the comparison of bytes covers the rest. */
static int apply_founding(struct replay *replay, json_t *entry, int64_t at_s, struct arena *arena,
                          struct error *err)
{
    if (!text_equal(json_get_text_or(entry, "type", ""), "pool"))
        return fail_entry(err, "A ledger starts with an entry of the type `pool`.");
    int64_t rules = json_get_integer(entry, "rules");
    if (rules < 1)
        return fail_entry(err, "It names no `rules`.");
    if (rules_require_known(rules, err) < 0)
        return -1;

    json_t *keys = json_object_get(entry, "admin_keys");
    const char **admin_keys = ARENA_NEW(arena, const char *, json_array_size(keys));
    for (size_t i = 0; i < json_array_size(keys); i++)
        admin_keys[i] = json_string_value(json_array_get(keys, i));
    struct founding founding = {.at_s = at_s,
                                .rehearsal = json_is_true(json_object_get(entry, "rehearsal")),
                                .ledger_key = json_get_text_or(entry, "ledger_key", ""),
                                .salt_seed = json_get_text_or(entry, "salt_seed", ""),
                                .policy = json_object_get(entry, "policy"),
                                .admin_keys = admin_keys,
                                .admin_count = json_array_size(keys),
                                .rules = rules};
    if (books_found(replay->books, &founding, err) < 0)
        return -1;
    /* The nonces are the replay's own, so they stay out of the books' schema. */
    db_control(books_db(replay->books), "PRAGMA temp.cache_size = -32768");
    db_control(books_db(replay->books), "BEGIN");
    db_control(books_db(replay->books),
               "CREATE TEMP TABLE nonces (id BLOB PRIMARY KEY, created, entry) WITHOUT ROWID");
    return 0;
}

/* A retry is signed afresh, so a second use shows in the nonce and not in the signature. */
static int require_first_use(struct tx *tx, const struct signed_request *request, struct error *err)
{
    const char *pair = arena_printf(tx->arena, "%s %s", request->key, request->nonce);
    struct hash id = hash_of(pair, strlen(pair));
    int64_t first = NONE;
    if (DB_RUN(tx,
               "INSERT INTO nonces (id, created, entry) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE"
               " SET created = ?2, entry = ?3 WHERE ?2 - created >= ?4",
               db_blob(id.bytes, sizeof id.bytes), db_int(request->created_s), db_int(tx->size),
               db_int(NONCE_REUSE_MIN_S)))
        return 0;
    DB_GET(tx, "SELECT entry FROM nonces WHERE id = ?1", db_blob(id.bytes, sizeof id.bytes),
           into_int(&first));
    return fail_entry(err, "Its key and nonce were used already, by entry %" PRId64 ".", first);
}

static int apply_request(struct tx *tx, const struct signed_request *request, struct error *err)
{
    if (!request)
        return fail_entry(err, "It is not written as a request is.");
    if (require_first_use(tx, request, err) < 0)
        return -1;

    struct request req = {.tx = tx, .query = request->query};
    req.route = route_find(write_routes, request->method, request->path, tx->arena, req.params);
    if (!req.route)
        return fail_entry(err, "%s %s is not a write that this gpupool knows.", request->method,
                          request->path);
    int result = request_apply(&req, request);
    request_release(&req);
    if (result < 0)
        return fail_entry(err, "The books refuse this request: %s", req.err.detail);
    return 0;
}

static int apply_step(struct tx *tx, int (*input)(struct request *), struct error *err)
{
    struct request req = {.tx = tx};
    error_set(&req.err, ERROR_REFUSED, "not_due", "", "No work that can be dropped is next.");
    int result = input(&req);
    request_release(&req);
    return result < 0 ? fail_entry(err, "The books refuse this step: %s", req.err.detail) : 0;
}

static int apply_placement(struct tx *tx, json_t *entry, struct error *err)
{
    json_t *list = json_object_get(entry, "nodes");
    struct placed_node *nodes = ARENA_NEW(tx->arena, struct placed_node, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *node = json_array_get(list, i);
        nodes[i] = (struct placed_node){json_get_text_or(node, "name", ""),
                                        json_get_integer(node, "gpus")};
    }
    struct placement placement = {.job = numbered_id_parse('j', json_get_text_or(entry, "job", "")),
                                  .provider = json_get_text_or(entry, "provider", ""),
                                  .cluster = json_get_text_or(entry, "cluster", ""),
                                  .model = json_get_text_or(entry, "model", ""),
                                  .nodes = nodes,
                                  .node_count = json_array_size(list),
                                  .standing = {json_get_text_or(entry, "why", ""),
                                               json_get_integer(entry, "shares_ppm"),
                                               json_get_integer(entry, "usage_ppm")}};
    return books_place(tx, &placement, err);
}

static int apply_idleness(struct tx *tx, json_t *entry, struct error *err)
{
    struct idleness idleness = {numbered_id_parse('a', json_get_text_or(entry, "attempt", "")),
                                json_get_integer(entry, "idle_seconds")};
    if (books_take_idleness(tx, idleness))
        return 0;
    return fail_entry(err, "The policy calls for no warning or stop of this attempt now.");
}

static int apply_restore(struct tx *tx, json_t *entry, struct error *err)
{
    int64_t until_s;
    if (!timestamp_parse(json_get_text_or(entry, "until", ""), &until_s))
        return fail_entry(err, "It has no time `until`.");
    return books_restore(tx, until_s, err);
}

static int fail_left_out(const struct timer *timer, struct error *err)
{
    return fail_entry(err, "The timer `%s` of %s fell due before it, and is left out.", timer->kind,
                      timer->subject);
}

static int require_no_timer_due(struct tx *tx, struct error *err)
{
    struct timer timer;
    if (!books_next_timer(tx, NEVER, &timer) || timer.due_s > tx->now_s)
        return 0;
    return fail_left_out(&timer, err);
}

/* Leaving out a timer would keep a quota alive, or an idle month unbilled. Only an attempt's may be
 * late, since the pool may have just started, and it may not carry the time past any other. */
static int apply_timer(struct tx *tx, json_t *entry, int64_t at_s, struct error *err)
{
    struct timer timer = {at_s, json_get_text_or(entry, "kind", ""),
                          json_get_text_or(entry, "subject", "")},
                 other;
    if (!text_equal(timer.kind, TIMER_ATTEMPT))
        books_next_timer(tx, NEVER, &timer);
    else if (at_s > tx->last_at_s && books_next_timer(tx, NEVER, &other) && other.due_s < at_s)
        return fail_left_out(&other, err);
    return books_fire_timer(tx, &timer, err);
}

static int apply_input(struct replay *replay, json_t *entry, const struct signed_request *request,
                       struct arena *arena, struct error *err)
{
    int64_t at_s;
    if (!timestamp_parse(json_get_text_or(entry, "at", ""), &at_s))
        return fail_entry(err, "It has no time `at`.");
    if (replay->fed == 0)
        return apply_founding(replay, entry, at_s, arena, err);

    struct tx tx;
    if (tx_begin(&tx, replay->books, arena, at_s, err) < 0)
        return -1;
    if (at_s < tx.last_at_s)
        return fail_entry(err, "Its time is before that of the entry before it.");
    /* Nobody signs a timer, so without this a ledger could run ahead and bill months to come. */
    if (!tx.pool->rehearsal && at_s - SIGNATURE_SKEW_MAX_S > replay->real_s)
        return fail_entry(err, "Its time, %s, has not come yet. Check this machine's clock.",
                          timestamp_text(at_s).s);
    const char *type = json_get_text_or(entry, "type", "");
    if (text_equal(type, "timer"))
        return apply_timer(&tx, entry, at_s, err);
    if (text_equal(type, "upgrade"))
        return books_upgrade_to(&tx, json_get_integer(entry, "rules"), err);
    if (text_equal(type, "restore"))
        return apply_restore(&tx, entry, err);
    if (require_no_timer_due(&tx, err) < 0)
        return -1;
    if (text_equal(type, "request"))
        return apply_request(&tx, request, err);
    if (text_equal(type, "placement"))
        return apply_placement(&tx, entry, err);
    if (text_equal(type, "step") || text_equal(type, "steps_dropped"))
        return apply_step(&tx, text_equal(type, "step") ? books_step : books_give_up, err);
    if (text_equal(type, "idleness"))
        return apply_idleness(&tx, entry, err);
    if (text_equal(type, "preemption"))
        return books_preempt(&tx, numbered_id_parse('j', json_get_text_or(entry, "job", "")),
                             numbered_id_parse('j', json_get_text_or(entry, "for", "")), err);
    return fail_entry(err, "Nothing before it gives rise to this `%.40s` entry.", type);
}

static int fail_different(const char *line, size_t length, const char *made, struct error *err)
{
    size_t same = 0;
    while (same < length && made[same] && line[same] == made[same])
        same++;
    while (same > 0 && made[same - 1] != ',' && made[same - 1] != '{')
        same--;
    return fail_entry(err, "It has %.*s where the books give %.120s",
                      (int)min64((int64_t)(length - same), 120), line + same, made + same);
}

int replay_feed(struct replay *replay, const struct read_entry *entry, struct error *err)
{
    const char *line = entry->line;
    size_t length = entry->length;
    if (entry->fault)
        return fail_entry(err, "%s", entry->fault->detail);

    arena_auto arena = {0};
    struct tx tx = {.db = books_db(replay->books), .arena = &arena};
    if (replay->fed == replay->made) {
        json_auto_t *json =
            entry->json ? json_incref(entry->json) : fields_parse(line, length, err);
        int result = json ? apply_input(replay, json, entry->request, &arena, err) : -1;
        DB_GET(&tx, "SELECT max(entry) + 1 FROM ledger", into_int(&replay->made));
        if (db_failure(tx.db, err) < 0 || result < 0)
            return -1;
    }

    const char *made = "";
    DB_GET(&tx, "SELECT line FROM ledger WHERE entry = ?1", db_int(replay->fed), into_text(&made));
    if (db_failure(tx.db, err) < 0)
        return -1;
    if (strlen(made) != length || memcmp(made, line, length) != 0)
        return fail_different(line, length, made, err);
    replay->fed++;
    return 0;
}

int replay_require_whole(struct replay *replay, struct error *err)
{
    if (replay->fed == 0 || replay->fed < replay->made)
        return fail_entry(err, "It is missing: the ledger stops before the books do.");
    return 0;
}

struct books *replay_books(struct replay *replay)
{
    return replay->books;
}

struct replay *replay_create(int64_t real_s, struct error *err)
{
    struct books *books = books_open(NULL, DB_SCRATCH, err);
    if (!books)
        return NULL;
    struct replay *replay = xcalloc(1, sizeof *replay);
    replay->books = books;
    replay->real_s = real_s;
    return replay;
}

void replay_destroy(struct replay *replay)
{
    if (replay)
        books_close(replay->books);
    free(replay);
}
