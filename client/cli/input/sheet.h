/* Commands whose request is the rows of a CSV file. Whatever the pool says of a row is told with
 * the file's line and column. */
#pragma once

#include "client/cli/input/ask.h"

#define SHEET_FILE                                                                                 \
    {                                                                                              \
        "FILE", VALUE_PATH, NULL, "the file, or - for standard input", .required = true            \
    }
#define SHEET_DRY_RUN                                                                              \
    {                                                                                              \
        "--dry-run", VALUE_FLAG, "dry_run", "say what would change, and change nothing"            \
    }

// clang-format off
#define IMPORT_OPTIONS SHEET_FILE, SHEET_DRY_RUN, ENCODING_OPTION, YES_OPTION, \
    {"--seen DIGEST", VALUE_TEXT, NULL, "import only if it would do just what that dry run showed"}
// clang-format on

/* Reads FILE by the command's `sheet`, and sends its rows as the body's one field, `list`. */
int sheet_send(struct cli *cli, const char *list, json_t **result, struct error *err);
/* Says so if this was a dry run. */
void sheet_note_dry_run(const struct cli *cli);

/* The `run` and the `show` of a command whose route is an import. */
int sheet_import(struct cli *cli, json_t **result, struct error *err);
void sheet_show(const struct cli *cli, const json_t *result);
