#include "daemon/writer/reads/wording.h"

#include "common/timestamp.h"

static const struct {
    const char *code, *detail;
} reasons[] = {
    [WAIT_TENANT_SUSPENDED] = {"tenant_suspended"},
    [WAIT_USER_SUSPENDED] =
        {"user_suspended",
         "Its user is suspended. It waits until a manager resumes the user, or cancels it."},
    [WAIT_NO_CLUSTER] = {"no_cluster", "No cluster that it may use could hold it now. It waits for "
                                       "a provider to add one."},
    [WAIT_PROVIDER_SUSPENDED] = {"provider_suspended",
                                 "Every cluster that could hold it has a suspended provider."},
    [WAIT_NODES_DOWN] = {"nodes_down", "The nodes that could hold it are down or draining."},
    [WAIT_CLUSTER_SILENT] = {"cluster_silent",
                             "The pool has not heard lately from the cluster that "
                             "could run it, and sends it nothing until it has."},
    [WAIT_DECLINED] = {"declined", "The cluster that could run it has just failed to start a job "
                                   "of this shape for its user, and is offered none for a while."},
    [WAIT_NODES_RESTING] =
        {"nodes_resting",
         "The nodes that could hold it keep failing attempts as they start, and are resting."},
    [WAIT_QUOTA_LIMITS] =
        {"quota_limits",
         "Its quota is limited to models or providers that have no cluster for it now."},
    [WAIT_QUOTA_CAP] = {"quota_cap"},
    [WAIT_TENANT_CAP] = {"tenant_cap"},
    [WAIT_GPUS_PROMISED] = {"gpus_promised", "Enough GPUs are free, but they are kept for a job "
                                             "that goes first, and this one would delay it."},
    [WAIT_GPUS_BOOKED] = {"gpus_booked", "Enough GPUs are free, but a reservation has them, or "
                                         "begins before this job would end."},
    [WAIT_RESERVATION_PENDING] = {"reservation_pending", "Its reservation has not begun."},
    [WAIT_RESERVATION_FULL] = {"reservation_full",
                               "Other jobs of its tenant hold too much of its reservation. One "
                               "that is submitted to run on demand can run elsewhere."},
    [WAIT_GPUS_BUSY] = {"gpus_busy"},
    [WAIT_NOTHING] = {"starting",
                      "Nothing holds it back. It is placed when the scheduler next runs."},
};

static const char *reason_in_words(const struct explanation *why, struct arena *arena)
{
    switch (why->reason) {
    case WAIT_TENANT_SUSPENDED:
        return arena_printf(arena,
                            "The tenant %s is suspended, so none of its jobs start. Ask an "
                            "administrator.",
                            why->tenant);
    case WAIT_TENANT_CAP:
        return arena_printf(arena,
                            "The tenant %s has a `max_gpus` of %" PRId64
                            ", and its jobs that run or go first leave too little of that.",
                            why->tenant, why->max_gpus);
    case WAIT_QUOTA_CAP:
        return arena_printf(arena,
                            "Its quota is limited to %" PRId64
                            " GPUs at once, and the jobs of that award that run or go first leave "
                            "too little of that.",
                            why->max_gpus);
    case WAIT_DECLINED:
        return why->rests_until_s == NONE ? reasons[why->reason].detail
                                          : "It rests before it is tried again.";
    case WAIT_GPUS_BUSY:
        if (why->free_gpus == 0)
            return "Every GPU that it could use is busy.";
        return arena_printf(arena,
                            "Too few of the GPUs that it could use are free in one place. "
                            "Free in all: %" PRId64 ".",
                            why->free_gpus);
    default:
        return reasons[why->reason].detail;
    }
}

static const char *start_in_words(const struct explanation *why, int64_t now_s,
                                  int64_t expires_at_s, struct arena *arena)
{
    if (why->start_basis == START_UNKNOWN)
        return "No start can be foreseen from the time limits of the jobs that run and wait.";
    if (why->reason == WAIT_NOTHING)
        return "It can start now.";

    struct text wait = duration_rough_text(max64(0, why->start_s - now_s));
    const char *warning =
        why->start_s < expires_at_s
            ? ""
            : " Its reservation or quota ends first, and it expires then if it still waits.";
    if (why->start_basis == START_PROMISED)
        return arena_printf(arena,
                            "It is promised GPUs within %s: no job behind it may delay that.%s",
                            wait.s, warning);
    return arena_printf(arena,
                        "It should start in about %s. That is an estimate from time limits: "
                        "jobs may end early, and new ones may go first.%s",
                        wait.s, warning);
}

static const struct {
    const char *code, *name_field, *amount_field;
} remedies[] = {
    [REMEDY_SHORTER_TIME] = {"shorter_time", NULL, "time_limit_seconds"},
    [REMEDY_FEWER_GPUS] = {"fewer_gpus", "model", "gpus"},
    [REMEDY_OTHER_MODEL] = {"other_model", "model", "gpus"},
    [REMEDY_OTHER_REGION] = {"other_region", "region"},
    [REMEDY_ANY_CLUSTER] = {"any_cluster"},
    [REMEDY_NO_FEATURE] = {"no_feature", "feature"},
    [REMEDY_HIGHER_CAP] = {"higher_cap", "tenant", "max_gpus"},
    [REMEDY_HIGHER_QUOTA_CAP] = {"higher_quota_cap", NULL, "max_gpus"},
    [REMEDY_PRIORITY] = {"higher_priority", NULL, "priority"},
};

static json_t *remedy_in_words(const struct remedy *remedy)
{
    const char *name = remedy->name;

    switch (remedy->kind) {
    case REMEDY_SHORTER_TIME:
        return json_sprintf("With a time limit of %s or less, it would fit in now.",
                            duration_rough_text(remedy->amount).s);
    case REMEDY_FEWER_GPUS:
        return json_sprintf("There is room now for %" PRId64 " × %s.", remedy->amount, name);
    case REMEDY_OTHER_MODEL:
        return json_sprintf("There is room now for as many GPUs of the model %s.", name);
    case REMEDY_OTHER_REGION:
        return json_sprintf("There is room for it now in the region %s.", name);
    case REMEDY_ANY_CLUSTER:
        return json_string("There is room for it now if it names no provider or cluster.");
    case REMEDY_NO_FEATURE:
        return json_sprintf("There is room for it now if it can do without the feature %s.", name);
    case REMEDY_HIGHER_CAP:
        return json_sprintf("A `max_gpus` of %" PRId64 " for the tenant %s would not hold it back.",
                            remedy->amount, name);
    case REMEDY_HIGHER_QUOTA_CAP:
        return json_sprintf("A `max_gpus` of %" PRId64 " for its quota would not hold it back.",
                            remedy->amount);
    case REMEDY_PRIORITY:
        return json_sprintf("A priority of %" PRId64 " would put it before its user's other jobs.",
                            remedy->amount);
    }
    return NULL;
}

static json_t *remedy_to_json(const struct remedy *remedy)
{
    json_t *json = json_pack("{ss so}", "code", remedies[remedy->kind].code, "detail",
                             remedy_in_words(remedy));

    if (remedy->name)
        json_object_set_new(json, remedies[remedy->kind].name_field, json_string(remedy->name));
    if (remedy->amount != NONE)
        json_object_set_new(json, remedies[remedy->kind].amount_field,
                            json_integer(remedy->amount));
    return json;
}

json_t *not_waiting_to_json(const char *reason, const char *detail)
{
    return json_pack("{ss ss sn sn sn sn sn s[]}", "reason", reason, "detail", detail, "position",
                     "competing_jobs", "expected_start", "start_basis", "start_detail", "remedies");
}

json_t *explanation_to_json(const struct explanation *explanation, int64_t now_s,
                            int64_t expires_at_s, const char *last_try, struct arena *arena)
{
    const char *home = explanation->is_bound_home
                           ? " It may run only on the cluster that has its checkpoints."
                           : "";
    json_t *json = not_waiting_to_json(
        reasons[explanation->reason].code,
        arena_printf(arena, "%s%s%s", reason_in_words(explanation, arena), home, last_try));

    if (explanation->position != NONE)
        json_object_update_new(json,
                               json_pack("{sI sI}", "position", (json_int_t)explanation->position,
                                         "competing_jobs", (json_int_t)explanation->competitors));
    if (explanation->start_basis != START_UNKNOWN)
        json_object_update_new(
            json, json_pack("{ss ss}", "expected_start", timestamp_text(explanation->start_s).s,
                            "start_basis",
                            explanation->start_basis == START_PROMISED ? "promise" : "estimate"));
    json_object_set_new(json, "start_detail",
                        json_string(start_in_words(explanation, now_s, expires_at_s, arena)));
    for (size_t i = 0; i < explanation->remedy_count; i++)
        json_array_append_new(json_object_get(json, "remedies"),
                              remedy_to_json(&explanation->remedies[i]));
    return json;
}
