#include "client/lib/slurm_values.h"

#include <stdio.h>
#include <strings.h>

#include "common/timestamp.h"

#define NUMBER_DIGITS_MAX 11            /* so that no sum or product below can overflow */
#define EPOCH_MIN_S INT64_C(1000000000) /* 2001, before Slurm: a smaller number is no time */
#define GPU_PLUGIN_ID "7696487"         /* which older versions print in place of "gpu" */

static const struct {
    const char *name;
    enum slurm_state state;
} states[] = {
    {"PENDING", SLURM_PENDING},       {"RESV_DEL_HOLD", SLURM_PENDING},
    {"RUNNING", SLURM_RUNNING},       {"CONFIGURING", SLURM_RUNNING},
    {"COMPLETING", SLURM_RUNNING},    {"SIGNALING", SLURM_RUNNING},
    {"STAGE_OUT", SLURM_RUNNING},     {"SUSPENDED", SLURM_SUSPENDED},
    {"STOPPED", SLURM_SUSPENDED},     {"REQUEUED", SLURM_REQUEUED},
    {"REQUEUE_HOLD", SLURM_REQUEUED}, {"REQUEUE_FED", SLURM_REQUEUED},
    {"SPECIAL_EXIT", SLURM_REQUEUED}, {"RESIZING", SLURM_REQUEUED},
    {"COMPLETED", SLURM_COMPLETED},   {"FAILED", SLURM_FAILED},
    {"OUT_OF_MEMORY", SLURM_FAILED},  {"CANCELLED", SLURM_CANCELLED},
    {"REVOKED", SLURM_CANCELLED},     {"TIMEOUT", SLURM_TIMED_OUT},
    {"DEADLINE", SLURM_TIMED_OUT},    {"PREEMPTED", SLURM_PREEMPTED},
    {"NODE_FAIL", SLURM_NODE_FAILED}, {"BOOT_FAIL", SLURM_NODE_FAILED},
};

/* Each take_ function moves `*rest` past what it reads, and leaves it if it returns false. */
static bool take_text(const char **rest, const char *text)
{
    bool there = strncasecmp(*rest, text, strlen(text)) == 0;

    *rest += there ? strlen(text) : 0;
    return there;
}

static bool take_number(const char **rest, int64_t *number)
{
    size_t digits = strspn(*rest, "0123456789");

    if (digits == 0 || digits > NUMBER_DIGITS_MAX)
        return false;
    for (*number = 0; digits > 0; digits--)
        *number = *number * 10 + (*(*rest)++ - '0');
    return true;
}

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

bool slurm_parse_state(const char *text, enum slurm_state *state)
{
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        const char *rest = text;

        if (take_text(&rest, states[i].name) && (!*rest || take_text(&rest, " by "))) {
            *state = states[i].state;
            return true;
        }
    }
    return false;
}

/* SLURM_TIME_FORMAT is a pattern for strftime, so a space may stand for the T and an offset may
 * lack its colon. */
static bool parse_date(const char *text, int64_t *time_s)
{
    const int day = (int)strlen("2026-03-31"), clock = (int)strlen("17:30:00");
    struct text full;

    if (strlen(text) <= (size_t)day + (size_t)clock || !strchr("Tt ", text[day]))
        return false;
    const char *zone = text + day + 1 + clock;
    zone += *zone == ' ';
    int length = snprintf(full.s, sizeof full.s, "%.*sT%.*s", day, text, clock, text + day + 1);
    char *end = full.s + length;
    size_t room = sizeof full.s - (size_t)length;

    if (strlen(zone) == strlen("+0530"))
        snprintf(end, room, "%.3s:%.2s", zone, zone + 3);
    else
        snprintf(end, room, "%.16s", *zone ? zone : "Z");
    return timestamp_parse(full.s, time_s);
}

bool slurm_parse_time(const char *text, int64_t *time_s)
{
    const char *rest = text;

    if (is_word(text, "Unknown") || is_word(text, "None")) {
        *time_s = NONE;
        return true;
    }
    if (take_number(&rest, time_s) && !*rest)
        return *time_s >= EPOCH_MIN_S;
    return parse_date(text, time_s);
}

static bool is_no_duration(const char *text)
{
    return is_word(text, "UNLIMITED") || is_word(text, "Partition_Limit") ||
           is_word(text, "INVALID");
}

bool slurm_parse_duration(const char *text, int64_t *duration_s)
{
    int64_t days = NONE, total = 0, part = 0;
    int colons = 0;

    *duration_s = NONE;
    if (is_no_duration(text))
        return true;
    if (strchr(text, '-') && !(take_number(&text, &days) && take_text(&text, "-")))
        return false;
    if (!take_number(&text, &total))
        return false;
    for (; colons < 2 && take_text(&text, ":"); colons++) {
        if (!take_number(&text, &part) || part >= 60)
            return false;
        total = total * 60 + part;
    }
    if (*text || colons < (days == NONE ? 1 : 2))
        return false;
    *duration_s = max64(days, 0) * DAY_S + total;
    return true;
}

bool slurm_parse_raw_duration(const char *text, int64_t unit_s, int64_t *duration_s)
{
    int64_t units = 0;

    *duration_s = NONE;
    if (is_no_duration(text))
        return true;
    /* A data frame with blanks in a column saves its numbers as "90.0". */
    if (!take_number(&text, &units) || (*text && !is_word(text, ".0")))
        return false;
    *duration_s = units * unit_s;
    return true;
}

/* A site may count all GPUs, each type of them, or both. The count of all includes the types. */
bool slurm_parse_tres_gpus(const char *text, int64_t *gpus)
{
    int64_t all = 0, typed = 0;

    while (*text) {
        const char *end = text + strcspn(text, ","), *value = text + strcspn(text, "=,");
        bool is_all = take_text(&text, "gres/gpu="), is_typed = take_text(&text, "gres/gpu:");
        int64_t count = 0;

        if (!take_text(&value, "="))
            return false;
        if ((is_all || is_typed) && (!take_number(&value, &count) || value != end))
            return false;
        all = is_all ? count : all;
        typed = min64(typed + (is_typed ? count : 0), INT32_MAX);
        text = end + (*end == ',');
    }
    *gpus = max64(all, typed);
    return true;
}

bool slurm_parse_gres_gpus(const char *text, int64_t *gpus)
{
    *gpus = 0;
    while (*text) {
        const char *end = text + strcspn(text, ",("), *last = end;
        int64_t count = 0;

        while (last > text && last[-1] != ':')
            last--;
        take_text(&text, "gres/");
        take_text(&text, "gres:");
        if ((take_text(&text, "gpu") || take_text(&text, GPU_PLUGIN_ID)) &&
            (text == end || *text == ':')) {
            /* "gpu" and "gpu:a100" are one GPU each. */
            bool counted = last > text && take_number(&last, &count) && last == end;

            *gpus = min64(*gpus + (counted ? count : 1), INT32_MAX);
        }
        if (*end == '(' && !(end = strchr(end, ')')))
            return false;
        text = end + (*end != '\0');
    }
    return true;
}

/* "3g.40gb", alone or after the model's name. */
static bool names_mig_profile(const char *item, const char *end)
{
    for (; item < end; item++) {
        const char *rest = item;
        int64_t number = 0;

        if (take_number(&rest, &number) && take_text(&rest, "g.") && take_number(&rest, &number) &&
            take_text(&rest, "gb"))
            return true;
    }
    return false;
}

int64_t slurm_count_slices(const char *text)
{
    int64_t slices = 0;

    while (*text) {
        const char *end = text + strcspn(text, ",("), *last = end;
        int64_t count = 0;

        while (last > text && !strchr(":=", last[-1]))
            last--;
        if (!take_number(&last, &count) || last != end)
            count = 1;
        take_text(&text, "gres/");
        take_text(&text, "gres:");
        if (take_text(&text, "shard") || take_text(&text, "mps") ||
            (take_text(&text, "gpu:") && names_mig_profile(text, end)))
            slices = min64(slices + count, INT32_MAX);
        text = end + (*end != '\0');
    }
    return slices;
}
