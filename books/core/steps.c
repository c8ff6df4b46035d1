#include "books/core/steps.h"

#include "books/core/ledger.h"
#include "store/view.h"

bool steps_are_inputs(const struct tx *tx)
{
    return tx->rules >= 2 && !tx->pool->rehearsal && !tx->is_trial;
}

static int take_step(struct request *req, const struct step_kind *kind, json_t *state)
{
    struct tx *tx = req->tx;
    const struct actor *actor = &req->actor;
    enum step_outcome outcome = kind->take(req, state);
    while (outcome == STEP_MORE && !steps_are_inputs(tx))
        outcome = kind->take(req, state);
    if (outcome == STEP_MORE)
        DB_RUN(tx,
               "INSERT INTO steps (cause, kind, holds_placement, state, key, user, role, tenant,"
               " provider) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
               db_int(tx->cause), db_text(kind->name), db_int(kind->holds_placement),
               db_json(tx, state), db_text(actor->key), db_text(actor->user),
               db_text(actor->role ? role_name(actor->role) : NULL), db_text(actor->tenant),
               db_text(actor->provider));
    return outcome == STEP_FAILED ? -1 : 0;
}

int steps_begin(struct request *req, const struct step_kind *kind, json_t *state)
{
    json_auto_t *owned = state;
    /* Stands until the last step makes the reply, and is never sent. */
    reply(req, 202, json_object());
    return take_step(req, kind, owned);
}

int steps_begin_unasked(struct tx *tx, const struct step_kind *kind, json_t *state,
                        struct error *err)
{
    struct request req = {.tx = tx};
    int result = steps_begin(&req, kind, state);
    if (result < 0)
        *err = req.err;
    request_release(&req);
    return result;
}

bool steps_are_left(struct tx *tx, int64_t first, int64_t last)
{
    return DB_GET(tx, "SELECT 1 FROM steps WHERE cause BETWEEN ?1 AND ?2", db_int(first),
                  db_int(last));
}

bool steps_hold_placement(struct tx *tx)
{
    return DB_GET(tx, "SELECT 1 FROM steps WHERE holds_placement");
}

/* Takes the oldest row off the table, and enters the input. NULL if there is none. */
static const struct step_kind *enter(struct request *req, const char *type, json_t **state)
{
    struct tx *tx = req->tx;
    struct actor *actor = &req->actor;
    const char *name, *text, *role;
    int64_t turn, cause;
    if (!DB_GET(tx,
                "SELECT turn, cause, kind, state, key, user, role, tenant, provider FROM steps"
                " ORDER BY turn",
                into_int(&turn), into_int(&cause), into_text(&name), into_text(&text),
                into_text(&actor->key), into_text(&actor->user), into_text(&role),
                into_text(&actor->tenant), into_text(&actor->provider)))
        return NULL;
    DB_CHANGE_ONE(tx, "DELETE FROM steps WHERE turn = ?1", db_int(turn));
    LEDGER_APPEND(tx, type, entry_int("of", cause));
    tx->cause = cause;
    actor->role = role_from_name(role);
    *state = json_loads(text, 0, NULL);
    const struct step_kind *const *kind = step_kinds;
    while (*kind && !text_equal((*kind)->name, name))
        kind++;
    return *kind;
}

int books_step(struct request *req)
{
    json_auto_t *state = NULL;
    const struct step_kind *kind = enter(req, "step", &state);
    if (!kind)
        return fail_with(&req->err, ERROR_REFUSED, "not_due", "No work has steps left.");
    return take_step(req, kind, state);
}

int books_give_up(struct request *req)
{
    json_auto_t *state = NULL;
    const struct step_kind *kind = enter(req, "steps_dropped", &state);
    if (!kind || !kind->give_up)
        return -1;
    kind->give_up(req, state);
    return 0;
}
