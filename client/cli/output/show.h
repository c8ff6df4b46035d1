/* Output for people: amounts and times in the pool's notation, columns that line up in any script,
 * and no text from elsewhere that can steer a terminal. */
#pragma once

#include <stdio.h>

#include "client/cli/command.h"

#define SHOW_JSON_INDENT 2
#define SHOW_JSON_FLAGS (JSON_INDENT(SHOW_JSON_INDENT) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* "₹1,23,456.00", "1,23,456", "1,234.50", "2026-03-31 23:00" */
struct text show_money(const struct notation *notation, int64_t minor);
struct text show_count(const struct notation *notation, int64_t count);
struct text show_gpu_hours(const struct notation *notation, int64_t gpu_s);
struct text show_time(const struct notation *notation, int64_t time_s);

/* Appends `text` with its control characters spelt out. Returns its width on a terminal. */
size_t show_harmless(struct buf *out, const char *text);
/* Appends one word as a shell would need it. */
void show_shell_word(struct buf *out, const char *word);
/* Absent, null or an empty list. */
bool show_is_blank(const json_t *value);
/* Appends a value of a reply as its type says, or "-" if it is blank. It is not yet harmless. */
void show_cell(struct buf *out, const struct notation *notation, enum cell_type type,
               const json_t *value);

/* A new list with the same items. Nodes come in the order in which people count: n2 before n10. */
json_t *show_order(enum cell_type type, const json_t *list);

/* Prints one harmless line. */
void show_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each prints to standard output: an array as a table, an object as one line for each column that
 * has a value, and a sentence with {field} filled in from an object. */
void show_table(const struct notation *notation, const struct column *columns, const json_t *rows);
void show_record(const struct notation *notation, const struct column *columns,
                 const json_t *record);
void show_sentence(const struct notation *notation, const struct column *columns,
                   const char *sentence, const json_t *record);
/* What a question is about goes where the question does, to standard error. */
void show_table_on(FILE *stream, const struct notation *notation, const struct column *columns,
                   const json_t *rows);
void show_sentence_on(FILE *stream, const struct notation *notation, const struct column *columns,
                      const char *sentence, const json_t *record);

/* A table whose rows come in parts. A zeroed one has had none. */
#define TABLE_COLUMNS_MAX 24
struct table_layout {
    const struct column *columns[TABLE_COLUMNS_MAX];
    size_t widths[TABLE_COLUMNS_MAX];
    size_t count;
    FILE *stream; /* NULL for standard output */
};

void show_table_part(struct table_layout *table, const struct notation *notation,
                     const struct column *columns, const json_t *rows, bool is_last);
