/* Why an attempt did not start, in words that tell its tenant what to do. */
#include <stdio.h>

#include "client/agent/image_refusal.h"
#include "client/agent/slurm/slurm.h"

#define LAST_WORDS_BYTES 200
#define COMPLAINT_BYTES 4096
#define NOT_READY                                                                                  \
    "Slurm gave the job nodes, but they did not get ready, as when a Prolog fails or a "           \
    "boot takes too long. If that goes on, tell the provider."

/* By part of squeue's reason. The first that matches counts. */
static const struct {
    const char *part, *advice;
} advices[] = {
    {"ReqNodeNotAvail", "Its nodes are down, or kept for maintenance before the job would end. A "
                        "shorter time limit may fit."},
    {"Reservation", "The provider's reservation does not cover it. A shorter time limit may fit."},
    {"Max", "It is over a limit that the provider set. Ask for fewer GPUs or less time, run fewer "
            "jobs at once, or ask the provider to raise it."},
    {"Grp", "The provider's limit for the pool is reached. Try later, or ask for fewer GPUs."},
    {"Resources", "Other work has the nodes. Try later, or ask for fewer GPUs."},
    {"Priority", "Other work is ahead of it. Try later, or ask for less time."},
    {"", "Ask the provider about that."},
};

static void tell(struct observation *seen, const struct error *line)
{
    snprintf(seen->reason, sizeof seen->reason, "%.*s", (int)sizeof seen->reason - 1, line->detail);
}

void reason_for_wait(const char *reason, struct observation *seen)
{
    if (!*reason || text_equal(reason, "None"))
        return;
    size_t i = 0;
    while (!strstr(reason, advices[i].part))
        i++;
    struct error line; /* which makes any bytes valid text */
    error_set(&line, ERROR_INTERNAL, "", "", "Slurm kept the job waiting (%.150s). %s", reason,
              advices[i].advice);
    tell(seen, &line);
}

static const char *judge_fetch(const char *complaint, struct observation *seen)
{
    if (seen->phase != PHASE_ENDED)
        return "The image was still being fetched.";
    if (!image_is_unobtainable(complaint) && !strstr(complaint, "stat /bin/sh"))
        return "The cluster's container runtime could not fetch or start the image.";
    seen->outcome = "failed";
    return "The image could not be fetched, or has no /bin/sh.";
}

void reason_for_false_start(const struct ticket *ticket, struct observation *seen)
{
    buf_auto output = {0};
    struct error line;
    int64_t offset = 0;
    folder_read_output(ticket, &offset, COMPLAINT_BYTES, &output, &line);
    for (size_t i = 0; i < output.length; i++)
        if (output.data[i] < ' ' || output.data[i] > '~')
            output.data[i] = ' ';
    const char *said = buf_text(&output);
    const char *cause = folder_is_fetching(ticket) ? judge_fetch(said, seen) : NOT_READY;
    if (output.length > LAST_WORDS_BYTES) /* part of a word could be part of a password */
        said = strchrnul(said + output.length - LAST_WORDS_BYTES, ' ');
    error_set(&line, ERROR_INTERNAL, "", "", "%s%s%s", cause, *said ? " The nodes said: " : "",
              said);
    tell(seen, &line);
}
