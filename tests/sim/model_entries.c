/* Follows the ledger, and holds each entry against what the model knew before it. */
#include <stdio.h>

#include "common/memory.h"
#include "common/timestamp.h"
#include "tests/sim/model.h"

#define STARTUP_GRACE_S (15 * MINUTE_S)

static struct sim_job *job_of(const struct model *model, const json_t *entry)
{
    struct sim_job *job = model_job(model, id_in(entry, "job"));

    REQUIRE(job, "ledger", "There is no job %s.", text_in(entry, "job"));
    job->is_unchecked = true;
    return job;
}

static struct sim_attempt *attempt_of(const struct model *model, const json_t *entry)
{
    struct sim_attempt *attempt = model_attempt(model, id_in(entry, "attempt"));

    REQUIRE(attempt, "ledger", "There is no attempt %s.", text_in(entry, "attempt"));
    return attempt;
}

static void follow_request(struct model *model, const json_t *entry)
{
    struct sent *sent = model->sent[id_number(strstr(text_in(entry, "base"), "nonce="))];
    const struct message *message = &sent->message;

    REQUIRE(sent->entry == NONE, "applied once", "%s %s is in the ledger twice.", message->method,
            message->path);
    REQUIRE(text_equal(text_in(entry, "body"), message->body) && !sent->first_answer.status,
            "all or nothing", "%s %s is in the ledger, but was refused or not sent so.",
            message->method, message->path);
    sent->entry = int_in(entry, "entry");
    model->cause = sent;
    model->cause_body = message->body ? json_loads(message->body, 0, NULL) : NULL;
    model_apply_request(model);
}

/* Whether some cluster could hold the job only in smaller instances than these. */
static bool may_need_smaller(const struct model *model, const struct sim_job *job, int64_t size)
{
    for (int provider = 0; provider < PROVIDERS; provider++)
        for (int cluster = 0; cluster < CLUSTERS; cluster++) {
            int64_t gpus = 0, in_instances = 0;
            for (int i = 0; i < NODES; i++) {
                const struct node *node = &model->nodes[provider][cluster][i];
                int64_t own = text_equal(node->model, job->model) ? node->gpus : 0;
                gpus += own;
                in_instances += own / size * size;
            }
            if (in_instances < gpus && job->gpus <= gpus)
                return true;
        }
    return false;
}

static void price_job(struct model *model, struct sim_job *job, const char *named)
{
    int64_t type = model_first_type(job->model), rate;

    if (job->reservation != NONE) {
        const struct sim_reservation *reservation = &model->reservations[job->reservation];
        type = reservation->type;
        rate = reservation->rate;
        job->subsidy_bp = reservation->subsidy_bp;
        count_event("job bound to a reservation");
    } else {
        for (int64_t larger = type; larger < TYPES; larger++)
            if (text_equal(types[larger].model, job->model) &&
                job->gpus % types[larger].gpus == 0 &&
                !(text_equal(types[type].name, named) &&
                  may_need_smaller(model, job, types[larger].gpus)))
                type = larger;
        rate =
            (model->rates[type] * (10000 - job->preemptible * model->discount_bp) + 5000) / 10000;
        job->subsidy_bp = model_award(model, job->quota)->subsidy_bp;
    }
    job->slices = types[type].slices;
    job->hourly_price = rate * job->gpus / types[type].gpus;
}

static void follow_submission(struct model *model, const json_t *entry)
{
    const json_t *order = model->cause_body;
    struct sim_job *job = ARENA_NEW(&model->arena, struct sim_job, 1);

    *job = (struct sim_job){
        .user = model->cause->message.user,
        .tenant = id_number(model->cause->message.user),
        .group = arena_strdup(&model->arena, text_in(order, "group")),
        .model = types[model_first_type(text_in(order, "model"))].model,
        .gpus = int_in(order, "gpus"),
        .time_limit_s = int_in(order, "time_limit_seconds"),
        .preemptible = json_is_true(json_object_get(order, "preemptible")),
        .is_pinned = text_in(order, "provider") != NULL,
        .quota = id_in(entry, "quota"),
        .reservation = id_in(entry, "reservation"),
        .max_subsidy = money_in(entry, "held_subsidy"),
        .is_unchecked = true,
        .next = model->jobs,
    };
    snprintf(job->id.s, sizeof job->id.s, "%s", text_in(entry, "job"));
    model->jobs = model->numbered[id_in(entry, "job")].job = job;
    price_job(model, job, text_in(entry, "instance_type"));

    REQUIRE_EQUAL(model->quotas[job->quota].tenant, job->tenant, "quota", job->id.s);
    int64_t full_subsidy = model_price(job, job->time_limit_s, INT64_MAX).subsidy;
    if (job->max_subsidy < full_subsidy &&
        (job->reservation != NONE || json_is_true(json_object_get(order, "allow_unsubsidised"))))
        count_event("job not wholly subsidised");
    else
        REQUIRE_EQUAL(job->max_subsidy, full_subsidy, "hold", job->id.s);
}

static void follow_job(struct model *model, const json_t *entry)
{
    if (text_equal(model->cause->message.path, RECALL_PATH))
        restores_follow_job(model, entry);
    else
        follow_submission(model, entry);
}

static void follow_extension(struct model *model, const json_t *entry)
{
    job_of(model, entry)->max_subsidy += money_in(entry, "held_subsidy");
}

static void follow_job_end(struct model *model, const json_t *entry)
{
    struct sim_job *job = job_of(model, entry);

    REQUIRE(!job->ended && !job->open, "runs on", "%s ends twice, or while it runs.", job->id.s);
    job->ended = true;
    job->was_given_up = text_equal(text_in(entry, "state"), "lost") && job->metered_s > 0;
    count_event("job ended: %s", text_in(entry, "state"));
}

static void assign_node(struct model *model, struct sim_attempt *attempt, const json_t *placed)
{
    int64_t number = id_in(placed, "name");
    struct node *node = &model->nodes[attempt->provider][attempt->cluster][number];
    int64_t *assigned = &node->assigned[model_first_type(attempt->job->model)];

    *assigned += attempt->node_gpus[number] = int_in(placed, "gpus");
    REQUIRE(text_equal(node->model, attempt->job->model) && node->is_up && *assigned <= node->gpus,
            "node", "%s is on %s, which has no room for it.", attempt->id.s,
            text_in(placed, "name"));
}

static void follow_placement(struct model *model, const json_t *entry)
{
    struct sim_job *job = job_of(model, entry);
    struct sim_attempt *attempt = model_add_attempt(model, job, entry);
    const json_t *placed;
    int64_t gpus = 0;
    size_t i;

    REQUIRE(!job->open && !job->ended && !job->cancelled, "node", "%s was not waiting.", job->id.s);
    restores_check_placement(model, job);
    job->open = attempt;
    job->providers[attempt->provider] = model->tenants[job->tenant].has_run = true;
    json_array_foreach (json_object_get(entry, "nodes"), i, placed) {
        assign_node(model, attempt, placed);
        gpus += int_in(placed, "gpus");
    }
    REQUIRE_EQUAL(gpus, job->gpus, "node", attempt->id.s);
    rests_check_placement(model, attempt);
    count_event("placed: %s", text_in(entry, "why"));
}

static bool has_lost_a_node(const struct model *model, const struct sim_attempt *attempt)
{
    const struct node *nodes = model->nodes[attempt->provider][attempt->cluster];

    for (int i = 0; i < NODES; i++)
        if (attempt->node_gpus[i] &&
            (nodes[i].is_down || !text_equal(nodes[i].model, attempt->job->model)))
            return true;
    return false;
}

/* A quota is not among the reasons. */
static bool may_stop(const struct model *model, const struct sim_attempt *attempt, const char *why)
{
    const struct sim_job *job = attempt->job;

    return (text_equal(why, "cancelled") && job->cancelled) ||
           (text_equal(why, "preempted") && job->preemptible) ||
           (text_equal(why, "node_failed") && has_lost_a_node(model, attempt)) ||
           (text_equal(why, "reservation_ended") && job->reservation != NONE) ||
           (text_equal(why, "withdrawn") && attempt->started_at_s == NONE) ||
           (text_equal(why, "lost") && model->at_s > attempt->started_at_s + attempt->time_limit_s);
}

static void follow_stop(struct model *model, const json_t *entry)
{
    struct sim_attempt *attempt = attempt_of(model, entry);
    const char *why = text_in(entry, "reason");

    REQUIRE(may_stop(model, attempt, why), "runs on", "%s is stopped as %s.", attempt->id.s, why);
    attempt->stop_by_s = model->at_s + model->stop_grace_s;
    attempt->lost_a_node = text_equal(why, "node_failed");
    count_event("stopped: %s", why);
}

static void follow_close(struct model *model, const json_t *entry)
{
    struct sim_attempt *attempt = attempt_of(model, entry);
    struct sim_job *job = job_of(model, entry);
    struct node *nodes = model->nodes[attempt->provider][attempt->cluster];

    REQUIRE(job->open == attempt &&
                (attempt->answered || may_stop(model, attempt, text_in(entry, "outcome"))),
            "runs on", "%s is closed for no reason.", attempt->id.s);
    for (int i = 0; i < NODES; i++)
        nodes[i].assigned[model_first_type(job->model)] -= attempt->node_gpus[i];
    attempt->closed = model->tenants[job->tenant].has_run = true;
    job->open = NULL;
    rests_follow_close(model, attempt, text_in(entry, "outcome"));
}

static void add_charge(struct amounts *sum, const json_t *entry, int64_t sign)
{
    sum->gpu_s += sign * int_in(entry, "gpu_seconds");
    sum->gross += sign * money_in(entry, "gross");
    sum->subsidy += sign * money_in(entry, "subsidy");
}

static void follow_charge(struct model *model, const json_t *entry)
{
    const char *kind = text_in(entry, "kind");
    struct sim_quota *quota = &model->quotas[id_in(entry, "quota")];
    bool is_refund = text_equal(kind, "refund");
    int64_t period;

    REQUIRE(period_parse(text_in(entry, "period"), &period) && period > model->closed_period,
            "closed month", "A charge falls in %s.", text_in(entry, "period"));
    count_event("charge: %s", kind);
    if (text_in(entry, "mends"))
        count_event("charge mends a closed month");
    add_charge(&quota->used, entry, 1);
    if (text_in(entry, "reservation") && !is_refund)
        add_charge(&quota->reserved, entry, -1);
    if (text_equal(kind, "idle"))
        return;

    struct sim_job *job = job_of(model, entry);
    bool is_metered = text_equal(kind, "usage") || text_equal(kind, "reserved");
    REQUIRE_EQUAL(id_in(entry, "quota"), job->quota, "quota", job->id.s);
    add_charge(is_metered ? &job->charged : &job->corrected, entry, 1);
    job->has_corrections |= !is_metered;
    if (is_refund)
        model->cause->refunded -= text_in(model->cause_body, "amount")
                                      ? money_in(entry, "gross")
                                      : int_in(entry, "gpu_seconds");
}

static void follow_acceptance(struct model *model, const json_t *entry)
{
    struct sim_attempt *attempt = attempt_of(model, entry);

    restores_check_acceptance(model, attempt);
    attempt->accepted_s += int_in(entry, "seconds");
    attempt->job->has_corrections = true;
    REQUIRE(!attempt->answered || attempt->truly_ran_s == NONE ||
                attempt->metered_s + attempt->accepted_s <= attempt->truly_ran_s,
            "charged once", "With its flags, %s is charged for more than it ran.", attempt->id.s);
}

static void follow_reservation(struct model *model, const json_t *entry)
{
    struct sim_reservation *reservation = &model->reservations[id_in(entry, "reservation")];

    reservation->ends_at_s = time_in(entry, "ends_at");
    if (reservation->exists)
        return;
    reservation->exists = true;
    reservation->quota = id_in(entry, "quota");
    while (!text_equal(types[reservation->type].name, text_in(model->cause_body, "instance_type")))
        reservation->type++;
    reservation->rate = model->reserved_rates[reservation->type];
    reservation->subsidy_bp = model_award(model, reservation->quota)->subsidy_bp;
    model->quotas[reservation->quota].reserved.gpu_s += int_in(entry, "booked_gpu_seconds");
    model->quotas[reservation->quota].reserved.subsidy += money_in(entry, "max_subsidy");
}

static void follow_release(struct model *model, const json_t *entry)
{
    struct sim_quota *quota = &model->quotas[id_in(entry, "quota")];

    quota->reserved.gpu_s -= int_in(entry, "released_gpu_seconds");
    quota->reserved.subsidy -= money_in(entry, "released_subsidy");
}

static void follow_quota(struct model *model, const json_t *entry)
{
    model->quotas[id_in(entry, "quota")].has_ended &= time_in(entry, "ends_at") <= model->at_s;
}

static void follow_quota_end(struct model *model, const json_t *entry)
{
    if (text_equal(text_in(entry, "reason"), "lapsed"))
        restores_check_loss(model, entry);
    model->quotas[id_in(entry, "quota")].has_ended = true;
}

static void follow_lost_hours(struct model *model, const json_t *entry)
{
    struct sim_quota *quota = &model->quotas[id_in(entry, "quota")];

    restores_check_loss(model, entry);
    quota->limit_gpu_s -= int_in(entry, "gpu_seconds");
    quota->cap -= money_in(entry, "released_subsidy");
}

static void follow_timer(struct model *model, const json_t *entry)
{
    REQUIRE(!text_equal(text_in(entry, "kind"), "attempt") ||
                model->at_s >= model->in_reach_s + STARTUP_GRACE_S,
            "outage", "%s is given up before its agent could report.", text_in(entry, "subject"));
}

static void follow_month_close(struct model *model, const json_t *entry)
{
    period_parse(text_in(entry, "period"), &model->closed_period);
}

static const struct {
    const char *type;
    void (*follow)(struct model *model, const json_t *entry);
} followers[] = {
    {"request", follow_request},
    {"job", follow_job},
    {"job_extended", follow_extension},
    {"job_ended", follow_job_end},
    {"placement", follow_placement},
    {"attempt_stopping", follow_stop},
    {"attempt_closed", follow_close},
    {"charge", follow_charge},
    {"flag_accepted", follow_acceptance},
    {"reservation", follow_reservation},
    {"reservation_released", follow_release},
    {"quota", follow_quota},
    {"quota_ended", follow_quota_end},
    {"quota_hours_lost", follow_lost_hours},
    {"month_closed", follow_month_close},
    {"timer", follow_timer},
    {"restore", restores_follow_restore},
    {"attempt_recalled", restores_follow_recall},
    {"flag", restores_follow_flag},
};

static void follow_line(struct model *model, const char *line, size_t length)
{
    json_auto_t *entry = json_loadb(line, length, 0, NULL);
    struct hash leaf = merkle_leaf_hash(line, length);
    int64_t number = model->ledger.size;

    REQUIRE(int_in(entry, "entry") == number && time_in(entry, "at") >= model->at_s, "ledger",
            "This is out of order: %.*s", (int)length, line);
    model->at_s = time_in(entry, "at");
    model->numbered =
        xgrow(model->numbered, &model->numbered_capacity, number + 1, sizeof *model->numbered);
    model->numbered[number] = (struct numbered){0};
    merkle_frontier_append(&model->ledger, &leaf, NULL);
    if (int_in(entry, "cause") == NONE) {
        json_decref(model->cause_body);
        model->cause_body = NULL;
        model->cause = NULL;
    }
    if (model->is_traced)
        printf("%.*s\n", (int)length, line);

    REQUIRE(!model->awaits_restore || text_equal(text_in(entry, "type"), "restore"), "restore",
            "The ledger goes on without telling of it.");
    count_event("entry: %s", text_in(entry, "type"));
    for (size_t i = 0; i < COUNT_OF(followers); i++)
        if (text_equal(followers[i].type, text_in(entry, "type")))
            followers[i].follow(model, entry);
}

void model_follow(struct model *model, struct pool *pool)
{
    arena_auto arena = {0};
    const char *target =
        arena_printf(&arena, "/v1/ledger/entries?start=%" PRId64, model->ledger.size);
    struct answer answer = pool_get(pool, &arena, ADMIN, target);

    REQUIRE(answer.status == 200, "serves", "%s", answer.text);
    for (const char *line = answer.text, *end; (end = strchr(line, '\n')); line = end + 1)
        follow_line(model, line, end - line);

    struct checkpoint checkpoint = pool_checkpoint(pool);
    struct hash root = merkle_frontier_root(&model->ledger);
    REQUIRE(checkpoint.size >= model->ledger.size, "nothing lost",
            "The ledger had %" PRId64 " entries, and has %" PRId64 ".", model->ledger.size,
            checkpoint.size);
    REQUIRE(hash_equal(&checkpoint.root, &root), "ledger", "Its root is not that of its entries.");
}
