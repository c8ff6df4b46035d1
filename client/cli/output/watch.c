#include "client/cli/output/watch.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unistr.h>

#include "api/crypto/hash.h"
#include "api/json/get.h"
#include "client/cli/input/interrupt.h"
#include "client/cli/output/show.h"
#include "common/monotonic.h"

#define PAUSE_FIRST_MS 100
#define PAUSE_MAX_MS 3000
#define CHARACTER_MAX_BYTES 4

void watch_begin(void)
{
    interrupt_catch(SIGINT);
}

int watch_pause(struct cli *cli, int64_t *pause_ms, const char *noun, const char *id,
                struct error *err)
{
    *pause_ms = min64(max64(*pause_ms * 3 / 2, PAUSE_FIRST_MS), PAUSE_MAX_MS);
    if (!interrupt_has_come(cli))
        sleep_ms(*pause_ms);
    if (!interrupt_has_come(cli))
        return 0;
    return fail_with(err, ERROR_CONFLICT, "interrupted",
                     "The %s %s goes on, and is charged while it runs. `gpupool %s wait %s` waits "
                     "again, and `gpupool %s cancel %s` stops it.",
                     noun, id, noun, id, noun, id);
}

int watch_get(struct cli *cli, const char *target, json_t **reply, struct error *err)
{
    struct call call = {.target = target, .key = cli->key};
    for (bool told = false; client_call(cli->client, &call, reply, err) < 0; told = true) {
        if (interrupt_has_come(cli) || !text_equal(err->code, "unreachable"))
            return -1;
        if (!told)
            show_line(stderr, "The pool is out of reach. Still waiting.");
        sleep_ms(PAUSE_MAX_MS);
    }
    return 0;
}

static size_t whole_characters(const char *bytes, size_t length)
{
    for (size_t cut = 1; cut < CHARACTER_MAX_BYTES && cut <= length; cut++)
        if (u8_mbtoucr(&(ucs4_t){0}, (const uint8_t *)bytes + length - cut, cut) == -2)
            return length - cut;
    return length;
}

/* Lines, tabs and the returns of progress bars pass. */
static void print_harmless(FILE *stream, const char *bytes, size_t length)
{
    buf_auto shown = {0}, run = {0};
    for (size_t i = 0; i <= length; i++) {
        if (i < length && !strchr("\n\r\t", bytes[i])) {
            buf_putc(&run, bytes[i]);
            continue;
        }
        show_harmless(&shown, buf_text(&run));
        buf_clear(&run);
        if (i < length)
            buf_puts(&shown, bytes[i] ? (char[]){bytes[i], '\0'} : "\\x00");
    }
    fputs(buf_text(&shown), stream);
}

static void tell_notes(struct output_cursor *cursor, const json_t *notes)
{
    for (; cursor->notes_told < json_array_size(notes); cursor->notes_told++) {
        const json_t *note = json_array_get(notes, cursor->notes_told);
        show_line(stderr, "The provider says of attempt %s: %s",
                  json_get_text_or(note, "attempt", ""), json_get_text_or(note, "text", ""));
    }
}

int watch_print_output(struct output_cursor *cursor, const json_t *output, bool is_last,
                       struct error *err)
{
    arena_auto arena = {0};
    size_t length;
    const char *bytes =
        (const char *)base64_decode_any(&arena, json_get_text_or(output, "data", ""), &length);
    int64_t offset = json_get_integer(output, "offset");
    if (!bytes)
        return fail_system(err, "The pool sent output that is not base64.");
    bool has_expired = json_is_true(json_object_get(output, "expired"));
    cursor->is_cut |= has_expired || offset > cursor->offset;
    if (has_expired)
        show_line(stderr, "This job's output has expired.");
    else if (offset > cursor->offset)
        show_line(stderr, "[%" PRId64 " bytes were dropped here: the pool keeps only the tail.]",
                  offset - cursor->offset);

    if (isatty(fileno(cursor->stream))) {
        length = is_last ? length : whole_characters(bytes, length);
        print_harmless(cursor->stream, bytes, length);
    } else {
        fwrite(bytes, 1, length, cursor->stream);
    }
    if (fflush(cursor->stream) != 0)
        return fail_system(err, "Cannot write the job's output: %s.", strerror(errno));
    cursor->offset = offset + (int64_t)length;
    tell_notes(cursor, json_object_get(output, "notes"));
    return 0;
}

/* Whoever watches a terminal has seen the note, and /dev/null keeps nothing in any case. */
int watch_require_whole(const struct cli *cli, const struct output_cursor *cursor,
                        struct error *err)
{
    struct stat status;
    if (!cursor->is_cut || cursor->stream != stdout || cli_flag(cli, "--allow-cut") ||
        (fstat(STDOUT_FILENO, &status) == 0 && S_ISCHR(status.st_mode)))
        return 0;
    return fail_with(err, ERROR_CONFLICT, "output_cut",
                     "What was printed is not the job's whole output, since the pool keeps only a "
                     "tail, for a time. Have a job write its results to its workspace, or give "
                     "--allow-cut if the tail will do.");
}

static int get_of_job(struct cli *cli, const char *id, const char *rest, json_t **reply,
                      struct error *err)
{
    buf_auto target = {0};
    buf_puts(&target, "/v1/jobs/");
    target_append_escaped(&target, id);
    buf_puts(&target, rest);
    return watch_get(cli, target.data, reply, err);
}

/* `told` is the last state or reason that was, so that each is told once. */
static int tell_progress(struct cli *cli, const json_t *job, struct text *told, struct error *err)
{
    const char *id = json_get_text_or(job, "id", ""), *state = json_get_text_or(job, "state", "");
    json_auto_t *why = NULL;
    if (text_equal(state, "queued") && get_of_job(cli, id, "/why", &why, err) < 0)
        return -1;
    const char *news = why ? json_get_text_or(why, "reason", "") : state;
    if (text_equal(news, told->s))
        return 0;
    snprintf(told->s, sizeof told->s, "%s", news);
    if (why)
        show_line(stderr, "Job %s is %s. %s", id, json_get_text_or(why, "state", ""),
                  json_get_text_or(why, "detail", ""));
    else
        show_line(stderr, "Job %s is %s.", id, state);
    return 0;
}

static int catch_up(struct cli *cli, const char *id, struct output_cursor *cursor, bool is_last,
                    struct error *err)
{
    json_auto_t *output = NULL;
    struct text rest;
    snprintf(rest.s, sizeof rest.s, "/output?offset=%" PRId64, cursor->offset);
    if (get_of_job(cli, id, rest.s, &output, err) < 0)
        return -1;
    return watch_print_output(cursor, output, is_last, err);
}

int watch_job(struct cli *cli, const char *id, struct output_cursor *cursor, json_t **job,
              struct error *err)
{
    struct text told = {0};
    int64_t pause_ms = 0;
    do {
        /* The job is read first, since all its output has come by the time that it ends. */
        json_auto_t *now = NULL;
        if (get_of_job(cli, id, "", &now, err) < 0)
            return -1;
        bool ended = !show_is_blank(json_object_get(now, "ended_at"));
        if ((!ended && tell_progress(cli, now, &told, err) < 0) ||
            (cursor && catch_up(cli, id, cursor, ended, err) < 0))
            return -1;
        if (ended) {
            *job = json_incref(now);
            return 0;
        }
    } while (watch_pause(cli, &pause_ms, "job", id, err) == 0);
    return -1;
}

int watch_verdict(struct cli *cli, const json_t *job, struct error *err)
{
    const char *id = json_get_text_or(job, "id", ""), *state = json_get_text_or(job, "state", "");
    const json_t *attempts = json_object_get(job, "attempts");
    const json_t *last = json_array_get(attempts, json_array_size(attempts) - 1);
    json_int_t code = json_get_integer(job, "exit_code");
    if (text_equal(state, "completed"))
        return 0;
    if (code > 0 && code <= UINT8_MAX)
        cli->failure_status = (int)code;
    if (text_equal(json_get_text_or(last, "stop_reason", ""), "idle"))
        return fail_with(err, ERROR_CONFLICT, "not_completed",
                         "Job %s was stopped by the pool's policy, because its GPUs were idle.",
                         id);
    return fail_with(
        err, ERROR_CONFLICT, "not_completed",
        "Job %s did not complete. See `gpupool job show %s` and `gpupool job logs %s`.", id, id,
        id);
}
