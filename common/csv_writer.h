/* Writes RFC 4180 CSV in which people's text stays text, in a spreadsheet too. `first` says that
 * the cell starts its row, and a NULL cell is empty. */
#pragma once

#include "common/buf.h"

/* Text that a spreadsheet would take for a formula gets a ' before it. So does text that starts
 * with a ', so a program gets the original back by dropping the first one. */
void csv_put_text(struct buf *out, bool first, const char *text);
/* The same, and also guards text that it would take for a number or a date, such as 007. */
void csv_put_code(struct buf *out, bool first, const char *text);
/* A cell without the ' that either of those gave it. */
const char *csv_unguarded(const char *cell);
/* A number, amount or time of our own making, written as it is, so that -2.50 stays a number. */
void csv_put_value(struct buf *out, bool first, const char *value);
void csv_end_row(struct buf *out);
