/* What `submit --dry-run` borrows from `job why`. */
#pragma once

#include <stdio.h>

#include "client/cli/command.h"

/* Prints an explanation's place in the queue, expected start and remedies. */
void waiting_show_start(FILE *stream, const struct cli *cli, const json_t *why);
