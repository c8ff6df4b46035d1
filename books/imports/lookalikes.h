/* A spreadsheet takes some ids for numbers or dates, and saves 00731 as 731 and 2026-03 as Mar-26.
 * Such a row would add a second quota, tenant or node beside the one that it was about. */
#pragma once

#include "books/imports/import.h"

/* For a row that would add something. Refuses it if `load` finds another spelling of its `column`,
 * unless the sheet has that one too. A replay refuses nothing. */
int lookalikes_refuse(struct import *import, const json_t *row, const char *column,
                      json_t *(*load)(struct tx *tx, const json_t *row));
