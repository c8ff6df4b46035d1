/* Single values as Slurm's commands print them. Each parser takes the whole text or returns false,
 * and none reads a clock or the machine's time zone. */
#pragma once

#include "common/base.h"

enum slurm_state {
    SLURM_PENDING,
    SLURM_RUNNING,
    SLURM_SUSPENDED,
    SLURM_REQUEUED, /* this run is over, and the job has another */
    SLURM_COMPLETED,
    SLURM_FAILED,
    SLURM_CANCELLED,
    SLURM_TIMED_OUT,
    SLURM_PREEMPTED,
    SLURM_NODE_FAILED,
};

/* "COMPLETED", "CANCELLED by 1000" */
bool slurm_parse_state(const char *text, enum slurm_state *state);

/* "2026-03-31T17:30:00", which is taken as UTC unless an offset follows, or seconds since 1970.
 * "Unknown" and "None" give NONE. */
bool slurm_parse_time(const char *text, int64_t *time_s);

/* "1-02:03:04", "02:03:04", "03:04". "UNLIMITED", "Partition_Limit" and "INVALID" give NONE. */
bool slurm_parse_duration(const char *text, int64_t *duration_s);
/* The same from a column such as ElapsedRaw or TimelimitRaw, which counts in units of `unit_s`. */
bool slurm_parse_raw_duration(const char *text, int64_t unit_s, int64_t *duration_s);

/* The GPUs in "cpu=8,gres/gpu:a100=2,gres/gpu=2", which are two. */
bool slurm_parse_tres_gpus(const char *text, int64_t *gpus);
/* The GPUs in "gpu:a100:2(IDX:0-1),nic:1". */
bool slurm_parse_gres_gpus(const char *text, int64_t *gpus);
/* The MIG slices, shards and MPS shares in a text of either form. Slurm counts the first as GPUs:
 * "gres/gpu:1g.10gb=2,gres/gpu=2". */
int64_t slurm_count_slices(const char *text);
