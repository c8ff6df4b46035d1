#include "books/reservations/reservation.h"

#include <assert.h>

#include "api/json/fields.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "common/money.h"
#include "common/timestamp.h"

const struct view reservation_view = {
    .key = "id",
    .table = "reservations",
    .searched = {"id", "tenant", "provider", "cluster", "model", "instance_type"},
    .row = "json_object('id', id, 'tenant', tenant, 'quota', quota,"
           " 'state', reservation_state(starts_at, ends_at, ?1), 'provider', provider, 'cluster', "
           "cluster,"
           " 'model', model, 'instance_type', instance_type, 'instances', instances, 'gpus', gpus,"
           " 'months', months, 'starts_at', timestamp(starts_at), 'ends_at', timestamp(ends_at),"
           " 'billed_until', timestamp(billed_until), 'rate', money(rate),"
           " 'subsidy_percent', json(percent(subsidy_bp)), 'booked_gpu_seconds', booked_gpu_s,"
           " 'booked_gross', money(booked_gross), 'max_subsidy', money(booked_subsidy),"
           " 'min_payable', money(booked_gross - booked_subsidy), 'used_gpu_seconds', used_gpu_s,"
           " 'idle_gpu_seconds', idle_gpu_s, 'held_gpu_seconds', jobs_gpu_s,"
           " 'available_gpu_seconds', max(0, held_gpu_s - jobs_gpu_s),"
           " 'subsidy_held', money(held_subsidy), 'idle_gross', money(idle_gross),"
           " 'gross', money(used_gross + idle_gross), 'subsidy', money(subsidy),"
           " 'payable', money(used_gross + idle_gross - subsidy))",
    .from = "reservations",
};

bool reservation_load(struct tx *tx, const char *id, struct reservation *r)
{
    struct price *p = &r->price;
    *r = (struct reservation){0};
    return DB_GET(
        tx,
        "SELECT id, tenant, quota, provider, cluster, model, instance_type, instances, gpus, rate,"
        " parts, months, subsidy_bp, starts_at, ends_at, billed_until, booked_gpu_s, booked_gross,"
        " booked_subsidy, used_gpu_s, used_gross, subsidy, idle_gpu_s, idle_gross, held_gpu_s,"
        " held_subsidy, jobs_gpu_s, jobs_subsidy FROM reservations WHERE id = ?1",
        db_text(id), into_text(&r->id), into_text(&r->tenant), into_text(&r->quota),
        into_text(&r->provider), into_text(&r->cluster), into_text(&p->model),
        into_text(&p->instance_type), into_int(&p->instances), into_int(&p->gpus),
        into_int(&p->rate), into_int(&p->parts), into_int(&r->months), into_int(&r->subsidy_bp),
        into_int(&r->starts_at_s), into_int(&r->ends_at_s), into_int(&r->billed_until_s),
        into_int(&r->booked.gpu_s), into_int(&r->booked.gross), into_int(&r->booked.subsidy),
        into_int(&r->used.gpu_s), into_int(&r->used.gross), into_int(&r->used.subsidy),
        into_int(&r->idle.gpu_s), into_int(&r->idle.gross), into_int(&r->held.gpu_s),
        into_int(&r->held.subsidy), into_int(&r->of_jobs.gpu_s), into_int(&r->of_jobs.subsidy));
}

int reservation_find(struct tx *tx, const struct actor *actor, const char *id,
                     struct reservation *reservation, struct error *err)
{
    if (reservation_load(tx, id, reservation) &&
        actor_reaches_tenant(tx, actor, reservation->tenant))
        return 0;
    return not_found(err, "", "reservation", id);
}

void reservation_store_terms(struct tx *tx, const struct reservation *r)
{
    const struct price *p = &r->price;
    DB_CHANGE_ONE(
        tx,
        "INSERT INTO reservations (id, tenant, quota, provider, cluster, model,"
        " instance_type, instances, gpus, rate, parts, months, subsidy_bp, starts_at,"
        " ends_at, billed_until, booked_gpu_s, booked_gross, booked_subsidy) VALUES (?1,"
        " ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?14, ?16, ?17, ?18)"
        " ON CONFLICT DO UPDATE SET ends_at = ?15, booked_gpu_s = ?16,"
        " booked_gross = ?17, booked_subsidy = ?18",
        db_text(r->id), db_text(r->tenant), db_text(r->quota), db_text(r->provider),
        db_text(r->cluster), db_text(p->model), db_text(p->instance_type), db_int(p->instances),
        db_int(p->gpus), db_int(p->rate), db_int(p->parts), db_int(r->months),
        db_int(r->subsidy_bp), db_int(r->starts_at_s), db_int(r->ends_at_s),
        db_int(r->booked.gpu_s), db_int(r->booked.gross), db_int(r->booked.subsidy));
    LEDGER_APPEND(tx, "reservation", entry_text("reservation", r->id),
                  entry_text("tenant", r->tenant), entry_text("quota", r->quota),
                  entry_text("provider", r->provider), entry_text("cluster", r->cluster),
                  entry_text("instance_type", p->instance_type),
                  entry_int("instances", p->instances), entry_int("months", r->months),
                  entry_time("starts_at", r->starts_at_s), entry_time("ends_at", r->ends_at_s),
                  entry_money("rate", p->rate), entry_percent("subsidy_percent", r->subsidy_bp),
                  entry_int("booked_gpu_seconds", r->booked.gpu_s),
                  entry_money("booked_gross", r->booked.gross),
                  entry_money("max_subsidy", r->booked.subsidy));
}

void reservation_store_balances(struct tx *tx, const struct reservation *r)
{
    DB_CHANGE_ONE(tx,
                  "UPDATE reservations SET billed_until = ?2, used_gpu_s = ?3, used_gross = ?4,"
                  " subsidy = ?5, idle_gpu_s = ?6, idle_gross = ?7, held_gpu_s = ?8,"
                  " held_subsidy = ?9, jobs_gpu_s = ?10, jobs_subsidy = ?11 WHERE id = ?1",
                  db_text(r->id), db_int(r->billed_until_s), db_int(r->used.gpu_s),
                  db_int(r->used.gross), db_int(r->used.subsidy), db_int(r->idle.gpu_s),
                  db_int(r->idle.gross), db_int(r->held.gpu_s), db_int(r->held.subsidy),
                  db_int(r->of_jobs.gpu_s), db_int(r->of_jobs.subsidy));
}

int reservations_require_ended(struct tx *tx, const char *award, int64_t ends_at_s,
                               struct error *err)
{
    const char *id;
    int64_t last_s;
    if (!DB_GET(tx,
                "SELECT r.id, r.ends_at FROM quotas q JOIN reservations r ON r.tenant = q.tenant"
                " AND r.quota = q.id WHERE q.award = ?1 AND r.ends_at > ?2"
                " AND r.ends_at > r.starts_at AND r.ends_at > r.billed_until"
                " ORDER BY r.ends_at DESC, r.id",
                db_text(award), db_int(ends_at_s), into_text(&id), into_int(&last_s)))
        return 0;
    return fail_field(err, "ends_at",
                      "The reservation `%s` needs this quota until %s. To end it sooner, end the "
                      "reservation first.",
                      id, timestamp_text(last_s).s);
}

bool reservation_totals(const struct reservation *r, int64_t seconds, struct totals *totals)
{
    *totals = (struct totals){0};
    return pricing_add(totals, &r->price, seconds, r->subsidy_bp, MONEY_MAX);
}

struct totals reservation_booked_until(const struct reservation *r, int64_t time_s)
{
    struct totals totals;
    bool fits = reservation_totals(r, time_s - r->starts_at_s, &totals);
    assert(fits); /* the whole term did */
    return totals;
}
