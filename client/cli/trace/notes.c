/* Which rows of a trace were left out or adjusted, and why. */
#include "client/cli/output/show.h"
#include "client/cli/trace/trace.h"
#include "common/memory.h"

#define LINES_SHOWN_MAX 5
#define LINES_LISTED_MAX 1000 /* in JSON */

static const struct {
    const char *reason, *words;
    bool kept;
} notes[NOTE_COUNT] = {
    [NOTE_STEP] = {"step", "a step, whose GPUs are its job's"},
    [NOTE_NEVER_RAN] = {"never_ran", "it never ran, or for under a second"},
    [NOTE_NO_GPUS] = {"no_gpus", "it had no GPUs"},
    [NOTE_SLICES] = {"slices", "it had MIG slices or shards, and no whole GPU"},
    [NOTE_NO_RUN_TIME] = {"no_run_time", "its run time is not known"},
    [NOTE_REPEATED] = {"repeated", "it repeats another row"},
    [NOTE_TOO_LARGE] = {"too_large", "it could never run, as it does not fit on the nodes"},
    [NOTE_OVER_CAP] = {"over_cap", "it could never run within its tenant's max_gpus"},
    [NOTE_STILL_RUNNING] = {"still_running", "it was still running, and ends there", .kept = true},
    [NOTE_OVERRAN] = {"overran", "it ran past its time limit, which is raised to match",
                      .kept = true},
    [NOTE_NO_LIMIT] = {"no_limit", "it has no time limit, and gets twice its run time",
                       .kept = true},
    [NOTE_HELD] = {"held",
                   "it was held or waited for another job, and arrives when it was Eligible",
                   .kept = true},
    [NOTE_SOME_SLICES] = {"some_slices", "it also had MIG slices, and keeps only its whole GPUs",
                          .kept = true},
};

void trace_note(struct trace *trace, enum trace_note note, int64_t line)
{
    struct trace_lines *noted = &trace->notes[note];

    noted->lines = xgrow(noted->lines, &noted->capacity, noted->count + 1, sizeof(line));
    noted->lines[noted->count++] = line;
}

void trace_show_notes(const struct trace *trace)
{
    for (size_t note = 0; note < NOTE_COUNT; note++) {
        const struct trace_lines *noted = &trace->notes[note];
        const char *plural = noted->count == 1 ? "" : "s";
        buf_auto lines = {0};

        for (size_t i = 0; i < noted->count && i < LINES_SHOWN_MAX; i++)
            buf_printf(&lines, "%s%" PRId64, i ? ", " : "", noted->lines[i]);
        if (noted->count > LINES_SHOWN_MAX)
            buf_puts(&lines, ", ...");
        if (noted->count > 0)
            show_line(stderr, "%s %zu row%s (line%s %s): %s.",
                      notes[note].kept ? "Adjusted" : "Left out", noted->count, plural, plural,
                      buf_text(&lines), notes[note].words);
    }
}

void trace_notes_to_json(const struct trace *trace, json_t *result)
{
    json_t *left_out = json_array(), *adjusted = json_array();

    for (size_t note = 0; note < NOTE_COUNT; note++) {
        const struct trace_lines *noted = &trace->notes[note];
        json_auto_t *lines = json_array();

        for (size_t i = 0; i < noted->count && i < LINES_LISTED_MAX; i++)
            json_array_append_new(lines, json_integer(noted->lines[i]));
        if (noted->count > 0)
            json_array_append_new(notes[note].kept ? adjusted : left_out,
                                  json_pack("{ss sI sO}", "reason", notes[note].reason, "rows",
                                            (json_int_t)noted->count, "lines", lines));
    }
    json_object_set_new(result, "left_out", left_out);
    json_object_set_new(result, "adjusted", adjusted);
}
