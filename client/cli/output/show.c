/* Single values, as people read them. */
#include "client/cli/output/show.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistr.h>
#include <wchar.h>

#include "api/json/get.h"
#include "common/memory.h"
#include "common/money.h"
#include "common/timestamp.h"

#define NODES_SHOWN_MAX 4

struct text show_money(const struct notation *notation, int64_t minor)
{
    return grouped_text(notation->currency_symbol, money_text(minor).s, notation->indian_grouping);
}

struct text show_count(const struct notation *notation, int64_t count)
{
    return grouped_text(NULL, integer_text(count).s, notation->indian_grouping);
}

struct text show_gpu_hours(const struct notation *notation, int64_t gpu_s)
{
    return grouped_text(NULL, money_text(money_scale(gpu_s, 100, HOUR_S)).s,
                        notation->indian_grouping);
}

struct text show_time(const struct notation *notation, int64_t time_s)
{
    return local_time_text(time_s, notation->offset_s);
}

/* Besides controls, marks that turn the direction of text could reorder a row's other cells. */
static bool is_harmful(ucs4_t c)
{
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

size_t show_harmless(struct buf *out, const char *text)
{
    size_t width = 0;
    while (*text) {
        ucs4_t c;
        int length = u8_strmbtouc(&c, (const uint8_t *)text);
        size_t before = out->length;
        bool broken = length < 0;
        if (broken) {
            c = (unsigned char)*text;
            length = 1;
        }
        if (broken || is_harmful(c)) {
            buf_printf(out, c > 0xFF ? "\\u%04x" : "\\x%02x", (unsigned)c);
            width += out->length - before;
        } else {
            buf_append(out, text, (size_t)length);
            /* -1, for a character newer than libc, counts as 1. */
            width += (size_t)abs(wcwidth((wchar_t)c));
        }
        text += length;
    }
    return width;
}

void show_shell_word(struct buf *out, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, plain)]) {
        buf_puts(out, word);
        return;
    }
    buf_putc(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buf_puts(out, "'\\''");
        else
            buf_putc(out, *word);
    }
    buf_putc(out, '\'');
}

static const char *as_text(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(json_get_text_or(*(json_t *const *)left, "name", ""),
                      json_get_text_or(*(json_t *const *)right, "name", ""));
}

json_t *show_order(enum cell_type type, const json_t *list)
{
    size_t count = json_array_size(list);
    json_t **items = xcalloc(count + 1, sizeof(json_t *)), *ordered = json_array();
    for (size_t i = 0; i < count; i++)
        items[i] = json_array_get(list, i);
    if (type == CELL_NODES)
        qsort(items, count, sizeof(json_t *), by_name);
    for (size_t i = 0; i < count; i++)
        json_array_append(ordered, items[i]);
    free(items);
    return ordered;
}

static void show_list(struct buf *out, enum cell_type type, const json_t *given)
{
    json_auto_t *list = show_order(type, given);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        buf_puts(out, i == 0 ? "" : type == CELL_COMMAND ? " " : ", ");
        if (type == CELL_NODES && i == NODES_SHOWN_MAX) {
            buf_printf(out, "%zu more", json_array_size(list) - i);
            return;
        }
        if (type == CELL_NODES)
            buf_printf(out, "%s:%" PRId64, json_get_text_or(item, "name", ""),
                       json_get_integer(item, "gpus"));
        else if (type == CELL_COMMAND)
            show_shell_word(out, as_text(item));
        else if (json_is_integer(item))
            buf_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(item));
        else
            buf_puts(out, as_text(item));
    }
}

bool show_is_blank(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
}

void show_cell(struct buf *out, const struct notation *notation, enum cell_type type,
               const json_t *value)
{
    int64_t number = json_integer_value(value);
    if (show_is_blank(value))
        buf_puts(out, "-");
    else if (json_is_array(value))
        show_list(out, type, value);
    else if (json_is_boolean(value))
        buf_puts(out, json_is_true(value) ? "yes" : "no");
    else if (type == CELL_MONEY && money_parse(as_text(value), &number))
        buf_puts(out, show_money(notation, number).s);
    else if (type == CELL_TIME && timestamp_parse(as_text(value), &number))
        buf_puts(out, show_time(notation, number).s);
    else if (json_is_string(value))
        buf_puts(out, as_text(value));
    else if (type == CELL_PERCENT)
        buf_printf(out, "%s%%", hundredths_text(llround(json_number_value(value) * 100)).s);
    else if (type == CELL_GPU_HOURS)
        buf_puts(out, show_gpu_hours(notation, number).s);
    else if (type == CELL_DURATION)
        buf_puts(out, duration_rough_text(number).s);
    else
        buf_puts(out, show_count(notation, number).s);
}

void show_line(FILE *stream, const char *format, ...)
{
    buf_auto line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    buf_auto harmless = {0};
    show_harmless(&harmless, buf_text(&line));
    fprintf(stream, "%s\n", buf_text(&harmless));
}
