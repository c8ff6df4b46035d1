#include "common/csv_writer.h"

void csv_put_value(struct buf *out, bool first, const char *value)
{
    if (!first)
        buf_putc(out, ',');
    if (value)
        buf_puts(out, value);
}

static bool needs_guard(const char *text)
{
    char lead = text[strspn(text, " ")];
    return lead && strchr("=+-@\t\r\n'", lead);
}

static void put_cell(struct buf *out, bool first, const char *text, bool guarded)
{
    /* Semicolons and tabs are quoted too: some spreadsheets split on them. */
    if (!guarded && (!text || !strpbrk(text, ",;\"\t\r\n"))) {
        csv_put_value(out, first, text);
        return;
    }
    csv_put_value(out, first, guarded ? "\"'" : "\"");
    for (; *text; text++) {
        if (*text == '"')
            buf_putc(out, '"');
        buf_putc(out, *text);
    }
    buf_putc(out, '"');
}

void csv_put_text(struct buf *out, bool first, const char *text)
{
    put_cell(out, first, text, text && needs_guard(text));
}

static bool code_needs_guard(const char *text)
{
    return needs_guard(text) ||
           (strpbrk(text, "0123456789") && !text[strspn(text, "0123456789 .,:/%-eE")]);
}

void csv_put_code(struct buf *out, bool first, const char *text)
{
    put_cell(out, first, text, text && code_needs_guard(text));
}

const char *csv_unguarded(const char *cell)
{
    return cell && *cell == '\'' && code_needs_guard(cell + 1) ? cell + 1 : cell;
}

void csv_end_row(struct buf *out)
{
    buf_puts(out, "\r\n");
}
