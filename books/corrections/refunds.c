#include "books/corrections/refunds.h"

#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "books/corrections/sources.h"
#include "books/jobs/charging.h"
#include "common/money.h"
#include "common/timestamp.h"

int refund_order_read(struct request *req, struct refund_order *order)
{
    const char *attempt = NULL;
    bool whole = false;
    *order = (struct refund_order){.gpu_s = NONE, .gross = NONE, .attempt = NONE};
    if (READ_BODY(req, field_text("reason", &order->reason, REASON_MAX_CHARACTERS),
                  optional(field_int("gpu_seconds", &order->gpu_s, 1, QUOTA_HOURS_MAX * HOUR_S)),
                  optional(field_money("amount", &order->gross, MONEY_MAX)),
                  optional(field_bool("whole", &whole)),
                  optional(field_name("attempt", &attempt))) < 0)
        return -1;
    if ((order->gpu_s != NONE) + (order->gross != NONE) + whole != 1)
        return fail_field(
            &req->err, "whole",
            "Say how much to refund, with one of `gpu_seconds`, `amount` and `whole`.");
    if (attempt && (order->attempt = numbered_id_parse('a', attempt)) == NONE)
        return not_found(&req->err, "attempt", "attempt", attempt);
    return 0;
}

static int narrow_to_attempt(struct tx *tx, struct scope *scope, int64_t attempt, struct error *err)
{
    if (attempt == NONE)
        return 0;
    if ((scope->source.attempt != NONE && scope->source.attempt != attempt) ||
        !DB_GET(tx, "SELECT 1 FROM attempts WHERE id = ?1 AND job = ?2", db_int(attempt),
                db_int(scope->source.job)))
        return fail_on(err, ERROR_NOT_FOUND, "not_found", "attempt",
                       "These charges are not of the attempt `%s`. Name theirs, or none.",
                       numbered_id_text('a', attempt).s);
    scope->source.attempt = attempt;
    return 0;
}

static int require_within(const struct refund_order *order, const struct totals *left,
                          struct error *err)
{
    if (left->gpu_s <= 0 && left->gross <= 0)
        return fail_with(err, ERROR_REFUSED, "refund_exceeds_charge",
                         "Nothing stands charged, so there is nothing to refund.");
    bool by_time = order->gpu_s != NONE;
    if (by_time ? order->gpu_s > left->gpu_s : order->gross != NONE && order->gross > left->gross)
        return fail_on(
            err, ERROR_REFUSED, "refund_exceeds_charge", by_time ? "gpu_seconds" : "amount",
            "What stands charged is %s GPU-hours (%s GPU-seconds) and %s. Refund no "
            "more than that.",
            hours_text(left->gpu_s).s, integer_text(left->gpu_s).s, money_text(left->gross).s);
    return 0;
}

/* The negative charges. Each part takes its share of what is still to be spread, so the shares add
 * up exactly. */
static struct part *spread(struct arena *arena, const struct net *net, bool by_time, int64_t amount)
{
    int64_t rest = by_time ? net->totals.gpu_s : net->totals.gross;
    bool is_whole = amount == rest;
    struct part *first = NULL, **end = &first;
    for (const struct part *part = net->parts; part; part = part->next) {
        int64_t size = by_time ? part->sum.gpu_s : part->sum.gross;
        if (!is_whole && size <= 0)
            continue;
        int64_t share = is_whole ? size : money_scale(amount, size, rest);
        struct charge back = is_whole ? charge_give_back(&part->sum, "refund", 1, 1)
                                      : charge_give_back(&part->sum, "refund", share, size);
        amount -= share;
        rest -= size;
        if (charge_is_nothing(&back))
            continue;
        *end = ARENA_NEW(arena, struct part, 1);
        **end = (struct part){.sum = back};
        end = &(*end)->next;
    }
    return first;
}

static int plan(struct tx *tx, const struct scope *scope, const struct refund_order *order,
                const struct totals *most, struct part **backs, struct error *err)
{
    struct net net = net_load(tx, scope);
    struct totals left = net.totals;
    if (most) {
        left.gpu_s = min64(left.gpu_s, most->gpu_s);
        left.gross = min64(left.gross, most->gross);
    }
    if (require_within(order, &left, err) < 0)
        return -1;

    /* The whole goes by its amount, unless it was free. */
    bool by_time = order->gpu_s != NONE || (order->gross == NONE && left.gross <= 0);
    int64_t asked = by_time ? order->gpu_s : order->gross;
    int64_t whole = by_time ? left.gpu_s : left.gross;
    *backs = spread(tx->arena, &net, by_time, asked == NONE ? whole : asked);
    return 0;
}

static struct totals given_back(const struct part *back, const char *provider)
{
    struct totals sum = {0};
    for (; back; back = back->next) {
        if (provider && !text_equal(provider, back->sum.provider))
            continue;
        sum.gpu_s -= back->sum.gpu_s;
        sum.gross -= back->sum.gross;
        sum.subsidy -= back->sum.subsidy;
    }
    return sum;
}

struct totals refund_of_whole(struct tx *tx, const struct scope *scope, const struct totals *most,
                              const char *provider)
{
    const struct refund_order whole = {.gpu_s = NONE, .gross = NONE, .attempt = NONE};
    struct part *backs;
    if (plan(tx, scope, &whole, most, &backs, &(struct error){0}) < 0)
        return (struct totals){0};
    return given_back(backs, provider);
}

int refund_apply(struct tx *tx, struct scope scope, const struct refund_order *order,
                 const struct totals *most, struct totals *refunded, struct error *err)
{
    const struct source_rules *rules = source_rules_named(scope.source.kind->name);
    struct part *backs;
    if (narrow_to_attempt(tx, &scope, order->attempt, err) < 0 ||
        rules->require_final(tx, &scope, err) < 0 || plan(tx, &scope, order, most, &backs, err) < 0)
        return -1;
    for (const struct part *back = backs; back; back = back->next) {
        if (charges_record(tx, &back->sum, 1, CHARGE_UNHELD, err) < 0)
            return -1;
        if (rules->count_refund)
            rules->count_refund(tx, &back->sum);
    }
    *refunded = given_back(backs, NULL);
    return 0;
}

const char *refund_sentence(struct tx *tx, const struct totals *refunded)
{
    struct text hours = notice_hours(tx, refunded->gpu_s);
    if (refunded->gpu_s == 0 && refunded->gross == 0)
        return "Nothing more is refunded.";
    if (refunded->gross == refunded->subsidy)
        return arena_printf(tx->arena,
                            "%s GPU-hours and %s of subsidy are refunded. None of it was payable.",
                            hours.s, notice_money(tx, refunded->subsidy).s);
    return arena_printf(tx->arena, "%s GPU-hours are refunded, and %s less is payable.", hours.s,
                        notice_money(tx, refunded->gross - refunded->subsidy).s);
}

static void warn_of_dispute(struct request *req, int64_t job)
{
    int64_t dispute;
    if (DB_GET(req->tx, "SELECT id FROM disputes WHERE job = ?1 AND +state = 'open'", db_int(job),
               into_int(&dispute)))
        request_warn(req,
                     "The dispute %s about this job stays open. Upholding it would refund the job "
                     "and answer it too.",
                     numbered_id_text('d', dispute).s);
}

static int post_refund(struct request *req)
{
    struct tx *tx = req->tx;
    struct refund_order order;
    struct job job;
    struct totals refunded;
    if (refund_order_read(req, &order) < 0)
        return -1;
    if (order.gross == 0)
        return fail_field(&req->err, "amount", "`amount` must be more than nothing.");
    if (job_find(tx, &req->actor, req->params[0], &job, &req->err) < 0 ||
        refund_apply(tx, (struct scope){source_of_job(&job, NONE), NONE}, &order, NULL, &refunded,
                     &req->err) < 0)
        return -1;

    struct text id = numbered_id_text('j', job.id);
    notice_post(tx, job.tenant, "job_refunded", id.s, "The job %s has a refund. %s The reason: %s",
                id.s, refund_sentence(tx, &refunded), order.reason);
    warn_of_dispute(req, job.id);
    json_t *json = net_totals_to_json(&refunded);
    json_object_set_new(json, "job", json_string(id.s));
    return reply(req, 200, json);
}

const struct route refund_writes[] = {
    {"POST", "/v1/jobs/{job}/refund", ROLE_ADMIN, post_refund, .has_dry_run = true},
    {0},
};
