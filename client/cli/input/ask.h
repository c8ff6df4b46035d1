/* Questions, which are put only to someone at a terminal. */
#pragma once

#include "client/cli/command.h"

/* A row with this option is first tried as a dry run, and asks if the pool has `warnings`. */
// clang-format off
#define YES_OPTION {"--yes", VALUE_FLAG, NULL, "go ahead without asking, whatever the pool warns of"}
// clang-format on

bool ask_is_possible(const struct cli *cli);

/* Fails with `declined` unless the answer is yes. */
int ask_to_go_ahead(const char *question, struct error *err);

/* Prints those of a reply and of its rows, and returns how many it has. */
size_t ask_show_warnings(const struct cli *cli, const json_t *reply);

/* Sends the write, after asking if it should. Any warnings are printed once, whether or not it
 * asked. */
int ask_and_send(struct cli *cli, const struct call *call, json_t **result, struct error *err);
