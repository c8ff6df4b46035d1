/* What an import does to each row of its file. */
#pragma once

#include "client/cli/command.h"

void imported_rows_show(FILE *stream, const struct cli *cli, const json_t *imported);
/* The rows in which two dry runs of one file differ. */
void imported_rows_show_differences(const struct cli *cli, const json_t *seen, const json_t *now);
