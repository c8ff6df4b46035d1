/* Jobs and attempts as the API shows them. */
#include "books/core/subjects.h"

#define SLICES_WARNING                                                                             \
    "SELECT 'A CUDA process sees one MIG slice, and slices cannot exchange data through NCCL."     \
    " All ' || gpus || ' are charged, so start one process on each, or ask for a larger slice.'"   \
    " FROM models m WHERE m.id = model AND m.fraction != '1/1'"

#define JOB_FIELDS                                                                                 \
    "'id', 'j' || id, 'name', name, 'group', job_group,"                                           \
    " 'array_index', array_index, 'tenant', tenant, 'user', user, 'state', state,"                 \
    " 'cancel_requested', json(boolean(cancel_requested)), 'priority', priority,"                  \
    " 'model', model,"                                                                             \
    " 'models', json((SELECT json_group_array(model) FROM offers WHERE job = id)),"                \
    " 'gpus', gpus, 'time_limit_seconds', time_limit_s, 'quota', quota,"                           \
    " 'reservation', reservation, 'instance_type', instance_type, 'instances', instances,"         \
    " 'rate', money(rate), 'subsidy_percent', json(percent(subsidy_bp)),"                          \
    " 'command', json(command), 'image', image, 'env', json(env), 'secrets', json(secrets),"       \
    " 'features', json(features), 'region', region, 'provider', provider,"                         \
    " 'cluster', cluster, 'preemptible', json(boolean(preemptible)),"                              \
    " 'allow_unsubsidised', json(boolean(allow_unsubsidised)),"                                    \
    " 'submitted_at', timestamp(submitted_at), 'started_at', timestamp(started_at),"               \
    " 'ended_at', timestamp(ended_at), 'exit_code', exit_code,"                                    \
    " 'held_until', timestamp(iif(ended_at IS NULL, held_until, NULL)),"                           \
    " 'seconds', charged_s + corrected_s, 'gpu_seconds', net_gpu_s,"                               \
    " 'gross', money(net_gross), 'subsidy', money(net_subsidy),"                                   \
    " 'payable', money(net_gross - net_subsidy), 'max_gpu_seconds', max_gpu_s,"                    \
    " 'max_gross', money(max_gross), 'max_subsidy', money(max_subsidy),"                           \
    " 'max_payable', money(max_gross - max_subsidy),"                                              \
    " 'held_gpu_seconds', iif(ended_at IS NULL, max_gpu_s - gpu_s, 0),"                            \
    " 'held_subsidy', money(iif(ended_at IS NULL, max_subsidy - subsidy, 0)),"                     \
    " 'warning', iif(gpus > 1, (" SLICES_WARNING "), NULL)"
#define JOB_TABLES "jobs CROSS JOIN offers ON job = id AND position = offer"

#define ATTEMPT_FIELDS                                                                             \
    "'id', 'a' || id, 'provider', provider, 'cluster', cluster, 'state', state,"                   \
    " 'model', model, 'nodes', json(nodes), 'assigned_at', timestamp(assigned_at),"                \
    " 'started_at', timestamp(started_at), 'closed_at', timestamp(closed_at),"                     \
    " 'seconds', charged_s +"                                                                      \
    "  (SELECT coalesce(sum(accepted_s), 0) FROM flags WHERE attempt = shown.id),"                 \
    " 'outcome', outcome, 'exit_code', exit_code,"                                                 \
    " 'stop_reason', stop_reason"

const struct view job_view = {
    .key = "id",
    .key_is_number = true,
    .table = "jobs",
    .searched = {"'j' || id", "name", "job_group", "tenant", "user", "model", "instance_type",
                 "quota"},
    .row = "json_object(" JOB_FIELDS ")",
    .from = JOB_TABLES,
};

const struct view job_detail_view = {
    .key = "id",
    .key_is_number = true,
    .row = "json_object(" JOB_FIELDS
           ", 'attempts', json((SELECT json_group_array(json_object(" ATTEMPT_FIELDS "))"
           " FROM (SELECT * FROM attempts WHERE job = jobs.id ORDER BY id) shown)))",
    .from = JOB_TABLES,
};

/* An attempt in its provider's history, which keeps nothing of what the tenant ran. */
const struct view attempt_view = {
    .key = "id",
    .key_is_number = true,
    .table = "attempts",
    .searched = {"'a' || id", "'j' || job", "tenant", "cluster", "model"},
    .row = "json_object(" ATTEMPT_FIELDS ", 'job', 'j' || job, 'tenant', tenant, 'gpus', gpus,"
           " 'instance_type', instance_type, 'instances', instances, 'rate', money(rate))",
    .from = "attempts shown",
};

/* An attempt as its provider sees it: what to do, and all that it takes to do it. */
const struct view order_view = {
    .key = "a.id",
    .key_is_number = true,
    .row = "json_object('id', 'a' || a.id, 'job', 'j' || a.job, 'tenant', a.tenant,"
           " 'name', j.name, 'array_index', j.array_index, 'state', a.state,"
           " 'action', iif(a.stop_reason IS NULL, 'run', 'stop'), 'stop_reason', a.stop_reason,"
           " 'stop_by', timestamp(a.stop_by), 'model', a.model, 'gpus', a.gpus,"
           " 'nodes', json(a.nodes), 'assigned_at', timestamp(a.assigned_at),"
           " 'started_at', timestamp(a.started_at), 'through', timestamp(a.through),"
           " 'paused_seconds', a.through - a.started_at - a.run_s,"
           " 'time_limit_seconds', a.time_limit_s, 'command', json(j.command), 'image', j.image,"
           " 'instance_type', a.instance_type, 'rate', money(a.rate), 'quota', j.quota,"
           " 'reservation', a.reservation, 'seal', a.seal, 'secrets', json(j.secrets), 'env', "
           "json(iif(j.array_index IS NULL,"
           " j.env, json_set(j.env, '$.GPUPOOL_ARRAY_INDEX', '' || j.array_index))))",
    .from = "attempts a JOIN jobs j ON j.id = a.job",
};
