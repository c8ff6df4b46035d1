/* Turns what was typed into what the API takes, by the type of its option. */
#pragma once

#include "client/cli/command.h"

/* Parses the options that were given. Money and times depend on the pool, so they are parsed only
 * `with_notation`, and the rest can be checked before any pool is asked. */
int values_parse(struct cli *cli, bool with_notation, struct error *err);

/* sheet_rows_read, telling of the columns that it passed over. The caller owns both arrays. */
int values_read_csv(const struct cli *cli, const char *path, const struct sheet_column *columns,
                    json_t **rows, json_t **lines, struct error *err);

/* Reads a file that holds one JSON object. The caller owns it. `encoding` is NULL for a file of
 * our own. */
int values_read_json(const char *path, const char *encoding, json_t **object, struct error *err);
