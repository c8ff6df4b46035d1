/* Payments against claims. A claim takes none until its months are closed and it can no longer
 * fall, so what is paid and deducted never exceeds it. A wrong one is reversed, never edited. */
#include "books/charges/months.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/settlement/claims.h"
#include "common/money.h"
#include "common/timestamp.h"

struct payment {
    int64_t amount, deductions, paid_at_s;
    const char *reference, *deduction_reason;
};

const struct view payment_view = {
    .key = "p.id",
    .key_is_number = true,
    .row = "json_object('id', 'p' || p.id, 'paid_at', timestamp(paid_at), 'reference', reference,"
           " 'amount', money(amount), 'deductions', money(deductions),"
           " 'deduction_reason', deduction_reason, 'reversed_at', timestamp(reversed_at),"
           " 'reversal_reason', reversal_reason)",
    .from = "payments p",
};

static int read_payment(struct request *req, struct payment *p)
{
    struct error *err = &req->err;
    *p = (struct payment){.paid_at_s = req->tx->now_s};
    if (READ_BODY(req, field_money("amount", &p->amount, MONEY_MAX),
                  field_name("reference", &p->reference),
                  optional(field_money("deductions", &p->deductions, MONEY_MAX)),
                  optional(field_name("deduction_reason", &p->deduction_reason)),
                  optional(field_time("paid_at", &p->paid_at_s))) < 0)
        return -1;
    if (p->amount == 0 && p->deductions == 0)
        return fail_field(err, "amount", "Give an `amount` or `deductions` above zero.");
    if (p->deductions > 0 && !p->deduction_reason)
        return fail_on(err, ERROR_MALFORMED, "missing_field", "deduction_reason",
                       "Say what the deductions are for, in `deduction_reason`.");
    if (p->deductions == 0 && p->deduction_reason)
        return fail_field(err, "deductions", "`deduction_reason` needs `deductions` above zero.");
    if (p->paid_at_s > req->tx->now_s)
        return fail_field(err, "paid_at", "`paid_at` is still to come. Record it once it is paid.");
    return 0;
}

static int require_payable(struct tx *tx, const struct claim *claim, const struct payment *p,
                           struct error *err)
{
    int64_t earlier;
    if (!claim->closed)
        return fail_with(err, ERROR_REFUSED, "claim_open",
                         "This claim could still fall. Close the months through %s first.",
                         period_text(claim->quarter + QUARTER_MONTHS - 1).s);
    if (DB_GET(tx,
               "SELECT id FROM payments WHERE claim = ?1 AND reversed_at IS NULL"
               " AND upper(replace(reference, ' ', '')) = upper(replace(?2, ' ', ''))",
               db_int(claim->entry), db_text(p->reference), into_int(&earlier)))
        return fail_on(err, ERROR_CONFLICT, "already_exists", "reference",
                       "The payment %s on this claim has that reference. If it was entered "
                       "wrongly, reverse it first.",
                       numbered_id_text('p', earlier).s);
    if (claim->outstanding < 0)
        return fail_on(err, ERROR_REFUSED, "claim_exceeded", "amount",
                       "Nothing is due on this claim. Refunds have taken it below zero, so the "
                       "provider owes %s. Deduct that from another claim.",
                       money_text(-claim->outstanding).s);
    if (p->amount + p->deductions > claim->outstanding)
        return fail_on(err, ERROR_REFUSED, "claim_exceeded", "amount",
                       "The amount and the deductions come to %s, but only %s of this claim of %s "
                       "is outstanding.",
                       money_text(p->amount + p->deductions).s, money_text(claim->outstanding).s,
                       money_text(claim->subsidy).s);
    return 0;
}

/* By days, since a payment's date often has no time. */
static void warn_if_early(struct request *req, const struct claim *claim, const struct payment *p)
{
    struct closing closing;
    int64_t offset_s = req->tx->policy->utc_offset_s;
    if (month_closing(req->tx, claim->quarter + QUARTER_MONTHS - 1, &closing) &&
        day_of(p->paid_at_s, offset_s) < day_of(closing.at_s, offset_s))
        request_warn(
            req,
            "`paid_at` is %s, but this claim fell due only at %s, when its last month was closed.",
            timestamp_text(p->paid_at_s).s, timestamp_text(closing.at_s).s);
}

static void claim_settle(struct tx *tx, int64_t claim, int64_t paid, int64_t deductions)
{
    DB_CHANGE_ONE(tx,
                  "UPDATE claims SET paid = paid + ?2, deductions = deductions + ?3"
                  " WHERE entry = ?1",
                  db_int(claim), db_int(paid), db_int(deductions));
}

static int post_payment(struct request *req)
{
    struct tx *tx = req->tx;
    struct payment p;
    struct claim claim;
    if (read_payment(req, &p) < 0 ||
        claim_load(tx, req->params[0], req->params[1], &claim, &req->err) < 0 ||
        require_payable(tx, &claim, &p, &req->err) < 0)
        return -1;
    warn_if_early(req, &claim, &p);
    int64_t id = LEDGER_APPEND(
        tx, "payment", entry_text("payment", numbered_id_text('p', tx->size).s),
        entry_text("provider", claim.provider), entry_text("quarter", period_text(claim.quarter).s),
        entry_time("paid_at", p.paid_at_s), entry_text("reference", p.reference),
        entry_money("amount", p.amount), entry_money("deductions", p.deductions),
        entry_text("deduction_reason", p.deduction_reason));
    DB_CHANGE_ONE(tx,
                  "INSERT INTO payments (id, claim, paid_at, reference, amount, deductions,"
                  " deduction_reason) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                  db_int(id), db_int(claim.entry), db_int(p.paid_at_s), db_text(p.reference),
                  db_int(p.amount), db_int(p.deductions), db_text(p.deduction_reason));
    claim_settle(tx, claim.entry, p.amount, p.deductions);
    return reply_view(req, 201, &payment_view, db_int(id));
}

static int post_reversal(struct request *req)
{
    struct tx *tx = req->tx;
    const char *reason;
    int64_t id = numbered_id_parse('p', req->params[0]), claim, reversed_at_s;
    struct payment p;
    if (READ_BODY(req, field_name("reason", &reason)) < 0)
        return -1;
    if (!DB_GET(tx, "SELECT claim, amount, deductions, reversed_at FROM payments WHERE id = ?1",
                db_int(id), into_int(&claim), into_int(&p.amount), into_int(&p.deductions),
                into_int(&reversed_at_s)))
        return not_found(&req->err, "", "payment", req->params[0]);
    if (reversed_at_s != NONE)
        return fail_with(&req->err, ERROR_CONFLICT, "already_reversed",
                         "This payment was reversed at %s. To restore it, record it again.",
                         timestamp_text(reversed_at_s).s);
    LEDGER_APPEND(tx, "payment_reversed", entry_text("payment", numbered_id_text('p', id).s),
                  entry_money("amount", p.amount), entry_money("deductions", p.deductions),
                  entry_text("reason", reason));
    DB_CHANGE_ONE(tx, "UPDATE payments SET reversed_at = ?2, reversal_reason = ?3 WHERE id = ?1",
                  db_int(id), db_int(tx->now_s), db_text(reason));
    claim_settle(tx, claim, -p.amount, -p.deductions);
    return reply_view(req, 200, &payment_view, db_int(id));
}

const struct route payment_writes[] = {
    {"POST", "/v1/claims/{provider}/{quarter}/payments", ROLE_ADMIN, post_payment,
     .has_dry_run = true},
    {"POST", "/v1/payments/{payment}/reverse", ROLE_ADMIN, post_reversal},
    {0},
};
