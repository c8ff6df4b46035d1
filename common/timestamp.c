#include "common/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define YEAR_10000_S INT64_C(253402300800)

/* Whether `text` starts as `shape` does, in which a '9' stands for any digit. */
static bool has_shape(const char *text, const char *shape)
{
    for (; *shape; text++, shape++)
        if (*shape == '9' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return true;
}

static int number_at(const char *text, int digits)
{
    int value = 0;
    for (int i = 0; i < digits; i++)
        value = value * 10 + (text[i] - '0');
    return value;
}

static struct tm calendar(int64_t time_s)
{
    time_t time = time_s;
    struct tm parts = {0};
    gmtime_r(&time, &parts);
    return parts;
}

struct text local_time_text(int64_t time_s, int64_t offset_s)
{
    struct text text = timestamp_text(time_s + offset_s);
    text.s[strlen("2026-03-31")] = ' ';
    text.s[strlen("2026-03-31 23:00")] = '\0';
    return text;
}

struct text duration_text(int64_t duration_s)
{
    const int64_t parts[] = {duration_s / DAY_S, duration_s % DAY_S / HOUR_S,
                             duration_s % HOUR_S / MINUTE_S, duration_s % MINUTE_S};
    struct text text = {"0s"};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            length += (size_t)snprintf(text.s + length, sizeof text.s - length, "%s%" PRId64 "%c",
                                       length ? " " : "", parts[i], "dhms"[i]);
    return text;
}

struct text duration_rough_text(int64_t duration_s)
{
    return duration_text(duration_s < DAY_S ? duration_s : duration_s - duration_s % MINUTE_S);
}

bool offset_parse(const char *text, int64_t *offset_s)
{
    if ((*text != '+' && *text != '-') || !has_shape(text + 1, "99:99") || text[6])
        return false;
    int hours = number_at(text + 1, 2), minutes = number_at(text + 4, 2);
    if (hours > 23 || minutes > 59)
        return false;
    *offset_s = (*text == '-' ? -1 : 1) * (hours * HOUR_S + minutes * MINUTE_S);
    return true;
}

struct text offset_text(int64_t offset_s)
{
    struct text text;
    int minutes = abs((int)(offset_s / MINUTE_S));
    snprintf(text.s, sizeof text.s, "%c%02d:%02d", offset_s < 0 ? '-' : '+', minutes / 60,
             minutes % 60);
    return text;
}

bool timestamp_parse(const char *text, int64_t *time_s)
{
    if (!has_shape(text, "9999-99-99") || (text[10] != 'T' && text[10] != 't') ||
        !has_shape(text + 11, "99:99:99"))
        return false;
    const char *zone = text + 19;
    if (has_shape(zone, ".9"))
        zone += 1 + strspn(zone + 1, "0123456789");
    int64_t offset_s = 0;
    if (!text_equal(zone, "Z") && !text_equal(zone, "z") && !offset_parse(zone, &offset_s))
        return false;

    const struct tm given = {
        .tm_year = number_at(text, 4) - 1900,
        .tm_mon = number_at(text + 5, 2) - 1,
        .tm_mday = number_at(text + 8, 2),
        .tm_hour = number_at(text + 11, 2),
        .tm_min = number_at(text + 14, 2),
        .tm_sec = number_at(text + 17, 2),
    };
    /* timegm turns 30 February into March, so a date that it changes does not exist. */
    struct tm normal = given;
    int64_t result = timegm(&normal) - offset_s;
    if (normal.tm_mon != given.tm_mon || normal.tm_mday != given.tm_mday ||
        normal.tm_hour != given.tm_hour || normal.tm_min != given.tm_min || result < 0 ||
        result >= YEAR_10000_S)
        return false;
    *time_s = result;
    return true;
}

static void put_number(char *text, int digits, int value)
{
    for (; digits-- > 0; value /= 10)
        text[digits] = (char)('0' + value % 10);
}

/* Entries and exports are full of times, and strftime takes several times as long over them. */
struct text timestamp_text(int64_t time_s)
{
    struct tm parts = calendar(time_s);
    struct text text = {"0000-00-00T00:00:00Z"};
    if (time_s < 0 || time_s >= YEAR_10000_S) {
        strftime(text.s, sizeof text.s, "%Y-%m-%dT%H:%M:%SZ", &parts);
        return text;
    }
    put_number(text.s, 4, parts.tm_year + 1900);
    put_number(text.s + 5, 2, parts.tm_mon + 1);
    put_number(text.s + 8, 2, parts.tm_mday);
    put_number(text.s + 11, 2, parts.tm_hour);
    put_number(text.s + 14, 2, parts.tm_min);
    put_number(text.s + 17, 2, parts.tm_sec);
    return text;
}

int64_t day_of(int64_t time_s, int64_t offset_s)
{
    int64_t local_s = time_s + offset_s;
    return local_s / DAY_S - (local_s % DAY_S < 0);
}

int64_t day_start(int64_t day, int64_t offset_s)
{
    return day * DAY_S - offset_s;
}

struct text day_text(int64_t day)
{
    struct text text = timestamp_text(day * DAY_S);
    text.s[strcspn(text.s, "T")] = '\0';
    return text;
}

int64_t period_of(int64_t time_s, int64_t offset_s)
{
    struct tm parts = calendar(time_s + offset_s);
    return (parts.tm_year + INT64_C(1900)) * 12 + parts.tm_mon;
}

int64_t period_start(int64_t period, int64_t offset_s)
{
    struct tm parts = {
        .tm_year = (int)(period / 12 - 1900), .tm_mon = (int)(period % 12), .tm_mday = 1};
    return timegm(&parts) - offset_s;
}

int64_t months_after(int64_t time_s, int64_t months, int64_t offset_s)
{
    int64_t period = period_of(time_s, offset_s), into_s = time_s - period_start(period, offset_s);
    int64_t start_s = period_start(period + months, offset_s);
    int64_t last_day = (period_start(period + months + 1, offset_s) - start_s) / DAY_S - 1;
    return start_s + min64(into_s / DAY_S, last_day) * DAY_S + into_s % DAY_S;
}

bool period_parse(const char *text, int64_t *period)
{
    if (!has_shape(text, "9999-99") || text[7])
        return false;
    int month = number_at(text + 5, 2);
    if (month < 1 || month > 12)
        return false;
    *period = number_at(text, 4) * INT64_C(12) + month - 1;
    return true;
}

struct text period_text(int64_t period)
{
    struct text text = {"0000-00"};
    if (period < 0 || period >= 10000 * INT64_C(12)) {
        snprintf(text.s, sizeof text.s, "%04d-%02d", (int)(period / 12), (int)(period % 12 + 1));
        return text;
    }
    put_number(text.s, 4, (int)(period / 12));
    put_number(text.s + 5, 2, (int)(period % 12 + 1));
    return text;
}
