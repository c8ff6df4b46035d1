/* From pods to an observation. An attempt runs from the start of its last container to the finish
 * of its last, by the kubelets' own record, and has not run at all unless every one started. */
#include <stdio.h>

#include "client/agent/image_refusal.h"
#include "client/agent/kubernetes/cluster.h"
#include "common/timestamp.h"

/* A deleted pod whose kubelet is still silent this long after its grace is on a dead node. */
#define SILENT_AFTER_S 60
/* A kubelet that has stopped a deleted pod deletes it again, which moves the time of deletion to
 * just after the finish. */
#define DELETION_LAG_S 10
#define QUOTED_START 150
#define QUOTED_END 200

/* How a pod ended. The attempt takes the greatest, since that explains the others: a failure has
 * the other pods deleted, and a dead node makes them fail. */
enum fate {
    FATE_COMPLETED,
    FATE_DELETED,
    FATE_FAILED,
    FATE_EVICTED,
    FATE_LOST,
    FATE_DECLINED,    /* it cannot start here */
    FATE_UNSTARTABLE, /* it can never start */
};

static const char *const outcomes[] = {
    [FATE_COMPLETED] = "completed", [FATE_DELETED] = "preempted", [FATE_FAILED] = "failed",
    [FATE_EVICTED] = "preempted",   [FATE_LOST] = "node_failed",  [FATE_DECLINED] = "declined",
    [FATE_UNSTARTABLE] = "failed",
};

struct life {
    bool is_over;
    int64_t started_at_s, finished_at_s, exit_code;
    enum fate fate;
    const char *why; /* in the words of Kubernetes; may be NULL */
};

static json_t *container_state(const json_t *pod, const char *state)
{
    size_t i;
    json_t *status;
    json_array_foreach (AT(pod, "status", "containerStatuses"), i, status)
        if (text_equal(TEXT_AT(status, "name"), "job"))
            return AT(status, "state", state);
    return NULL;
}

bool pod_is_running(const json_t *pod)
{
    return container_state(pod, "running");
}

static const char *explanation(const json_t *status)
{
    const char *reason = TEXT_AT(status, "reason");
    if (text_equal(reason, "OOMKilled"))
        return "the job used more than its share of memory";
    /* What a kubelet says of any container that was given up before it was made. */
    return text_equal(reason, "ContainerStatusUnknown") ? NULL : TEXT_AT(status, "message");
}

static bool says(const json_t *status, const char *words)
{
    const char *message = TEXT_AT(status, "message");
    return message && strcasestr(message, words);
}

static bool failed_to_pull(const json_t *waiting)
{
    const char *reason = TEXT_AT(waiting, "reason");
    return text_equal(reason, "ErrImagePull") || text_equal(reason, "ImagePullBackOff");
}

/* The runtime's words for a command that is missing or cannot be run: runc's, and crun's. */
static bool is_bad_command(const json_t *status)
{
    return says(status, "exec: \"") || says(status, "executable file") ||
           says(status, "open executable");
}

/* containerd reports that as an end. CRI-O leaves the container waiting. */
static json_t *failed_start(const json_t *pod)
{
    json_t *ended = container_state(pod, "terminated"), *waiting = container_state(pod, "waiting");
    const char *reason = TEXT_AT(ended ? ended : waiting, "reason");
    bool has_failed =
        text_equal(reason, "StartError") || text_equal(reason, "ContainerCannotRun") ||
        text_equal(reason, "CreateContainerError") || text_equal(reason, "RunContainerError");
    return !has_failed ? NULL : ended ? ended : waiting;
}

bool pod_was_let_down(const json_t *pod)
{
    return AT(pod, "spec", "nodeName") &&
           ((failed_start(pod) && !is_bad_command(failed_start(pod))) ||
            text_equal(TEXT_AT(pod, "status", "reason"), "UnexpectedAdmissionError"));
}

/* A registry that is only out of reach is the provider's trouble, and the attempt is declined.
 * containerd tells of a missing image as "NAME: not found". */
static bool is_bad_image(const json_t *waiting)
{
    const char *message = TEXT_AT(waiting, "message");
    if (message && failed_to_pull(waiting))
        return image_is_unobtainable(message) ||
               (says(waiting, ": not found") && !says(waiting, "snapshot") &&
                !says(waiting, "content digest"));
    return text_equal(TEXT_AT(waiting, "reason"), "InvalidImageName");
}

/* When it was asked to go, or NEVER. */
static int64_t deleted_at_s(const json_t *pod)
{
    int64_t due_s = TIME_AT(pod, "metadata", "deletionTimestamp");
    return due_s == NONE
               ? NEVER
               : due_s - json_integer_value(AT(pod, "metadata", "deletionGracePeriodSeconds"));
}

/* For a container whose finish nobody saw: the first sign that it was gone. */
static int64_t last_known_s(const json_t *pod, int64_t started_at_s)
{
    int64_t unready_s = TIME_AT(kube_condition(pod, "Ready", "False"), "lastTransitionTime");
    int64_t gone_s = min64(deleted_at_s(pod), unready_s == NONE ? NEVER : unready_s);
    return gone_s == NEVER ? started_at_s : max64(gone_s, started_at_s);
}

static void judge(const json_t *pod, const json_t *ended, struct life *life)
{
    json_t *disruption = kube_condition(pod, "DisruptionTarget", "True");
    const char *cause = TEXT_AT(disruption, "reason");
    bool saw_finish = TIME_AT(ended, "finishedAt") != NONE;
    bool is_deleted = deleted_at_s(pod) - DELETION_LAG_S <= life->finished_at_s;
    /* A kubelet evicts a pod that overfills its own disk without calling that a disruption. */
    bool overfilled = !disruption && text_equal(TEXT_AT(pod, "status", "reason"), "Evicted");
    bool was_withdrawn = life->started_at_s == NONE && deleted_at_s(pod) != NEVER;
    if (text_equal(cause, "PreemptionByScheduler") || text_equal(cause, "EvictionByEvictionAPI"))
        life->fate = FATE_EVICTED;
    else if (overfilled)
        life->fate = FATE_FAILED;
    else if (disruption || (!saw_finish && !was_withdrawn))
        life->fate = FATE_LOST;
    else if (is_deleted || !saw_finish)
        life->fate = FATE_DELETED;
    else
        life->fate = life->exit_code == 0 ? FATE_COMPLETED : FATE_FAILED;

    const json_t *witnesses[] = {disruption, AT(pod, "status"), ended};
    for (size_t i = 0; i < COUNT_OF(witnesses) && !life->why; i++)
        life->why = explanation(witnesses[i]);
}

/* A 403 may be the site's own proxy or policy, so another cluster may do better. And the default
 * image is the provider's choice. */
static bool cannot_start(const struct order *order, const json_t *pod, enum fate *fate)
{
    json_t *waiting = container_state(pod, "waiting");
    if (is_bad_image(waiting))
        *fate = order->image ? FATE_UNSTARTABLE : FATE_DECLINED;
    else if (pod_was_let_down(pod) || (failed_to_pull(waiting) && says(waiting, "403 Forbidden")))
        *fate = FATE_DECLINED;
    else if (failed_start(pod))
        *fate = FATE_UNSTARTABLE;
    else
        return false;
    return true;
}

static struct life read_life(const struct order *order, const json_t *pod, int64_t now_s)
{
    json_t *ended = container_state(pod, "terminated"), *waiting = container_state(pod, "waiting");
    struct life life = {
        .started_at_s = TIME_AT(ended ? ended : container_state(pod, "running"), "startedAt"),
        .finished_at_s = TIME_AT(ended, "finishedAt"),
        .why = explanation(waiting ? waiting : kube_condition(pod, "PodScheduled", "False")),
    };
    life.exit_code = life.finished_at_s == NONE ? NONE : json_integer_value(AT(ended, "exitCode"));
    if (cannot_start(order, pod, &life.fate)) {
        const char *words = explanation(failed_start(pod) ? failed_start(pod) : AT(pod, "status"));
        life.why = words ? words : life.why;
        life.started_at_s = NONE;
        life.exit_code = life.fate == FATE_DECLINED ? NONE : life.exit_code;
        life.is_over = true;
        return life;
    }
    int64_t due_s = TIME_AT(pod, "metadata", "deletionTimestamp");
    bool is_given_up =
        due_s != NONE && (!AT(pod, "spec", "nodeName") || now_s - due_s >= SILENT_AFTER_S);
    life.is_over = ended || is_given_up || text_equal(TEXT_AT(pod, "status", "phase"), "Failed");
    if (!life.is_over)
        return life;
    if (life.finished_at_s == NONE)
        life.finished_at_s = last_known_s(pod, life.started_at_s);
    judge(pod, ended, &life);
    return life;
}

static bool makes_pods(const json_t *job)
{
    return job && !kube_condition(job, "Complete", "True") &&
           !kube_condition(job, "Failed", "True") && !kube_condition(job, "FailureTarget", "True");
}

/* The cause is at the end of a runtime's long message, so it is the middle that is cut. Words stay
 * whole, or a URL's password could not be recognised and taken out. */
void pods_quote(const char *words, struct observation *seen)
{
    if (!words)
        return;
    size_t length = strlen(words);
    struct error line; /* which makes any bytes valid text */
    if (length <= QUOTED_START + QUOTED_END) {
        error_set(&line, ERROR_INTERNAL, "", "", "Kubernetes says: %s", words);
    } else {
        const char *start_ends = memrchr(words, ' ', QUOTED_START);
        error_set(&line, ERROR_INTERNAL, "", "", "Kubernetes says: %.*s …%s",
                  start_ends ? (int)(start_ends - words) : 0, words,
                  strchrnul(words + length - QUOTED_END, ' '));
    }
    snprintf(seen->reason, sizeof seen->reason, "%.*s", (int)sizeof seen->reason - 1, line.detail);
}

static void conclude(const struct order *order, const struct life *worst, struct observation *seen)
{
    bool has_run = seen->started_at_s != NONE;
    seen->phase = PHASE_ENDED;
    seen->outcome = outcomes[worst->fate];
    seen->exit_code = worst->exit_code;
    if (has_run && worst->fate != FATE_COMPLETED &&
        seen->through_s - seen->started_at_s >= order->time_limit_s)
        seen->outcome = "timed_out";
    else if (!has_run && !text_equal(seen->outcome, "failed"))
        seen->outcome = "declined";
}

void pods_sight(const struct order *order, const json_t *job, const json_t *pods, int64_t now_s,
                struct observation *seen)
{
    int64_t wanted = nodes_pod_count(order), found = (int64_t)json_array_size(pods);
    int64_t started = 0, over = 0, last_start_s = NONE, last_finish_s = NONE;
    struct life worst = {0};
    const char *waits_for = NULL;
    for (int64_t i = 0; i < found; i++) {
        struct life life = read_life(order, json_array_get(pods, (size_t)i), now_s);
        if (!life.is_over && life.started_at_s == NONE && life.why)
            waits_for = life.why;
        started += life.started_at_s != NONE;
        last_start_s = max64(last_start_s, life.started_at_s);
        last_finish_s = max64(last_finish_s, life.finished_at_s);
        if (life.is_over && (!over++ || life.fate > worst.fate ||
                             (life.fate == worst.fate && life.finished_at_s < worst.finished_at_s)))
            worst = life;
    }
    bool has_ended =
        worst.fate >= FATE_DECLINED || (over == found && (found >= wanted || !makes_pods(job)));
    if (started >= wanted) {
        seen->started_at_s = last_start_s;
        /* The pool takes an attempt of no seconds for one that never ran. */
        seen->through_s =
            has_ended ? max64(last_start_s + 1, last_finish_s) : max64(last_start_s, now_s);
    }
    pods_quote(has_ended ? worst.why : waits_for, seen);
    if (!has_ended)
        seen->phase = started >= wanted ? PHASE_RUNNING : PHASE_PENDING;
    else if (found == 0)
        seen->phase = PHASE_ABSENT;
    else
        conclude(order, &worst, seen);
}
