/* What gpupool-bench can do. Each takes the options as a JSON object and returns its figures. */
#pragma once

#include <jansson.h>

#include "tests/bench/world.h"

int64_t option_number(const json_t *options, const char *name);
const char *option_text(const json_t *options, const char *name);

typedef json_t *command_fn(struct world *world, const json_t *options);

/* history.c: data, nodes, finished, queued */
command_fn build_pool;
/* passes.c: data */
command_fn time_passes;
/* machine.c: data */
command_fn time_machine;
/* load.c: port, pool, and for some connections and count */
command_fn load_submissions, load_reports, load_mixture, load_turnovers;
/* load.c: port, pool, target */
command_fn load_admin_read;
