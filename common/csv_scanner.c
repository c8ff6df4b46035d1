#include "common/csv_scanner.h"

#include <csv.h>
#include <ctype.h>

#define RECORD_MAX_BYTES ((size_t)16 << 20)
#define NO_BREAK_SPACE "\u00A0"

/* Keeps the cell without the space around it, and with no-break spaces as ordinary ones. */
static void on_cell(void *bytes, size_t length, void *context)
{
    struct csv_scanner *scanner = context;
    struct buf *cells = &scanner->cells;
    size_t start = cells->length, end = start;
    for (const char *s = length ? bytes : ""; *s; s++) {
        bool no_break = text_starts_with(s, NO_BREAK_SPACE);
        bool space = no_break || isspace((unsigned char)*s);
        if (!space || end > start)
            buf_append(cells, no_break ? " " : s, 1);
        end = space ? end : cells->length;
        s += no_break;
    }
    cells->length = end;
    buf_putc(cells, '\0');
    scanner->cell_count++;
}

static void on_record(int terminator, void *context)
{
    (void)terminator;
    ((struct csv_scanner *)context)->record_ended = true;
}

/* A last CR may be half of a CRLF. */
bool csv_has_line(struct csv_scanner *scanner)
{
    struct buf *window = &scanner->window;
    while (scanner->file && !scanner->file->has_ended && !scanner->file_failed &&
           !scanner->rest[text_line_length(scanner->rest)]) {
        size_t unread = strlen(scanner->rest);
        if (unread > RECORD_MAX_BYTES)
            break;
        buf_drop(window, window->length - unread);
        scanner->file_failed = text_file_next(scanner->file, window, scanner->err) < 0;
        scanner->rest = buf_text(window);
    }
    return *scanner->rest && !scanner->file_failed;
}

/* It goes a line at a time, so as to count them. */
bool csv_scan_record(struct csv_scanner *scanner)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)scanner->delimiter);
    buf_clear(&scanner->cells);
    scanner->cell_count = 0;
    scanner->record_ended = false;
    scanner->line = scanner->next_line;

    bool well = true;
    size_t record_bytes = 0;
    while (well && !scanner->record_ended && csv_has_line(scanner)) {
        size_t length = text_line_length(scanner->rest);
        record_bytes += length;
        well = record_bytes <= RECORD_MAX_BYTES &&
               csv_parse(&parser, scanner->rest, length, on_cell, on_record, scanner) == length;
        scanner->rest += length;
        scanner->next_line++;
    }
    well = well && csv_fini(&parser, on_cell, on_record, scanner) == 0;
    csv_free(&parser);
    return well && !scanner->file_failed;
}

const char *csv_next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}
