/* Puts a failure in the words of the command line: options instead of fields, and a command to
 * try next. */
#pragma once

#include "client/cli/command.h"

bool failure_is_usage(const struct error *err);

/* Prints it to standard error, and returns it as --json shows it. */
json_t *failure_report(const struct cli *cli, const struct error *err);

/* Appends a sentence of the pool's, with options for fields, and its times and amounts as people
 * write them there. */
void failure_reword(struct buf *out, const struct cli *cli, const char *sentence);
