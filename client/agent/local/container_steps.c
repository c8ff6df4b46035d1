/* A container's life: pull, create, start, remove. They are separate commands because `run` exits
 * with 125 both when the runtime fails and when the job does. Only the runtime's record of the
 * container tells which, and nothing is charged until that says that it has started. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/agent/image_refusal.h"
#include "client/agent/local/image.h"
#include "client/agent/local/supervisor.h"
#include "common/monotonic.h"

#define INSPECT_TRIES 10
#define INSPECT_AGAIN_MS 300
#define RUNTIME_FAILED "The cluster's container runtime could not start the job."

static bool prepare(struct supervisor *self, const json_t *words)
{
    supervisor_clear_output(self);
    supervisor_watch(self, words, NULL);
    return self->exit_code == 0 && !self->stop_outcome;
}

static bool pull(struct supervisor *self)
{
    arena_auto arena = {0};
    struct error err;
    json_t *words = json_object_get(self->plan, "pull");
    json_auto_t *status = json_pack("{ss}", "reason", "The image was still being fetched.");
    if (!words)
        return true;
    run_write(self->folder, "status", status, &err);
    if (prepare(self, words))
        return true;
    const char *complaint = supervisor_complaint(self, &arena);
    supervisor_conclude(self, image_is_unobtainable(complaint) ? "failed" : "declined",
                        "The image could not be fetched.", complaint);
    return false;
}

static json_t *inspect(const struct supervisor *self, const char *name, struct error *err)
{
    buf_auto answer = {0};
    if (supervisor_ask(self, name, &answer, err) < 0)
        return NULL;
    json_t *value = json_loads(buf_text(&answer), 0, NULL);
    if (!value)
        (void)fail_system(err, "Its answer is not JSON.");
    return value;
}

/* Podman 4.3 may fail to find one image while it stores another. */
static json_t *inspect_image(const struct supervisor *self, struct error *err)
{
    json_t *images;
    for (int tries = 1; !(images = inspect(self, "inspect_image", err)) && tries < INSPECT_TRIES;
         tries++)
        sleep_ms(INSPECT_AGAIN_MS);
    return images;
}

static bool create(struct supervisor *self)
{
    arena_auto arena = {0};
    struct error err;
    json_auto_t *images = inspect_image(self, &err);
    json_auto_t *words = json_copy(json_object_get(self->plan, "create"));
    if (!images || image_add_arguments(json_array_get(images, 0), self->plan, words, &err) < 0) {
        bool is_refused = err.kind == ERROR_REFUSED;
        supervisor_conclude(self, is_refused ? "failed" : "declined",
                            is_refused ? "The image cannot be used." : RUNTIME_FAILED, err.detail);
        return false;
    }
    json_array_extend(words, json_object_get(self->plan, "command"));
    if (prepare(self, words))
        return true;
    supervisor_conclude(self, "declined", RUNTIME_FAILED, supervisor_complaint(self, &arena));
    return false;
}

/* Until then, both runtimes give Go's zero time. */
static bool has_started(const json_t *state)
{
    const char *at = json_get_text(state, "StartedAt");
    return at && !text_starts_with(at, "0001-");
}

static void look_for_start(struct supervisor *self)
{
    struct error err;
    if (self->started_at_s != NONE || self->stop_outcome)
        return;
    json_auto_t *state = inspect(self, "inspect", &err);
    if (has_started(state))
        supervisor_record_start(self);
}

static void take_end(struct supervisor *self)
{
    arena_auto arena = {0};
    struct error err;
    json_auto_t *state = inspect(self, "inspect", &err);
    bool has_ended = has_started(state) && !json_is_true(json_object_get(state, "Running"));
    if (self->started_at_s == NONE && !self->stop_outcome &&
        (has_started(state) || self->exit_code == 0))
        supervisor_record_start(self);
    if (self->started_at_s == NONE)
        supervisor_conclude(self, "declined", RUNTIME_FAILED, supervisor_complaint(self, &arena));
    else if (has_ended)
        self->exit_code = (int)json_get_integer(state, "ExitCode");
    else if (state || self->exit_code != 0)
        supervisor_conclude(self, "node_failed", "The cluster's container runtime lost the job.",
                            "");
    /* Podman 4.3 never says OOMKilled, but its monitor leaves a file where it was started. */
    self->ran_out_of_memory = json_is_true(json_object_get(state, "OOMKilled")) ||
                              access(arena_printf(&arena, "%s/oom", self->folder), F_OK) == 0;
}

void container_run(struct supervisor *self)
{
    buf_auto ignored = {0};
    struct error err;
    if (!pull(self))
        return;
    self->start_by_ms = monotonic_ms() + START_WITHIN_MS;
    if (create(self)) {
        /* The environment has been read, and the job's standard input is to be empty. */
        if (!freopen("/dev/null", "r", stdin))
            _exit(EXIT_FAILURE);
        supervisor_clear_output(self);
        supervisor_watch(self, json_object_get(self->plan, "start"), look_for_start);
        take_end(self);
    }
    supervisor_ask(self, "remove", &ignored, &err);
}
