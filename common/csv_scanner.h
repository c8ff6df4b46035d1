/* Splits CSV into records and cells, for csv_reader.c. */
#pragma once

#include "common/text_file.h"

/* The last record read is in `cells`, each cell ended by a NUL. */
struct csv_scanner {
    const char *rest;
    struct text_file *file; /* where more text comes from, or NULL if `rest` is all of it */
    struct buf window;      /* the part of the file that `rest` points into */
    struct error *err;
    bool file_failed;
    int64_t next_line, line; /* `line` is where the last record started */
    char delimiter;
    bool record_ended;
    struct buf cells;
    size_t cell_count;
};

/* Brings a whole line into `rest`, if there is one. */
bool csv_has_line(struct csv_scanner *scanner);
/* Reads the next record. False if its quotes are wrong. */
bool csv_scan_record(struct csv_scanner *scanner);
const char *csv_next_cell(const char *cell);
