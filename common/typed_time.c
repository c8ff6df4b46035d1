/* Durations, dates and times as people type them. */
#include <ctype.h>
#include <stdio.h>

#include "common/money.h"
#include "common/timestamp.h"
#include "common/typed.h"
#include "common/typed_scan.h"

#define DURATION_MAX_S (100 * (366 * DAY_S))
#define MONTHS 12

/* Takes the number at `*text`, made of `characters`, in hundredths. */
static bool take_hundredths(const char **text, const char *characters, int64_t *hundredths)
{
    struct text number;
    size_t length = strspn(*text, characters);
    snprintf(number.s, sizeof number.s, "%.*s", (int)length, *text);
    *text += length;
    return money_parse(number.s, hundredths) && *hundredths / 100 <= DURATION_MAX_S;
}

/* The length of the unit that `*text` starts with, which it takes; or 0. A month is none, since
 * months differ. */
static int64_t take_unit(const char **text)
{
    static const struct {
        const char *names;
        int64_t length_s;
    } units[] = {{" w wk wks week weeks ", 7 * DAY_S},
                 {" d day days ", DAY_S},
                 {" h hr hrs hour hours ", HOUR_S},
                 {" m min mins minute minutes ", MINUTE_S},
                 {" s sec secs second seconds ", 1}};
    struct text word;
    int length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    snprintf(word.s, sizeof word.s, " %.*s ", length, *text);
    *text += length;
    for (size_t i = 0; i < COUNT_OF(units) && length > 0; i++)
        if (strcasestr(units[i].names, word.s) && !text_equal(word.s, " M "))
            return units[i].length_s;
    return 0;
}

/* "1d12h" or "2 weeks": units from the largest down, each at most once. */
static bool units_read(const char *text, int64_t *duration_s)
{
    int64_t total = 0;
    for (int64_t larger_s = INT64_MAX, count, unit_s; *text; larger_s = unit_s) {
        if (!take_hundredths(&text, DIGITS ".", &count))
            return false;
        skip_space(&text);
        if ((unit_s = take_unit(&text)) == 0 || unit_s >= larger_s)
            return false;
        total += count * unit_s;
        skip_space(&text);
    }
    *duration_s = total / 100;
    return total % 100 == 0;
}

/* "04:00:00", or with days as Slurm writes them, "1-04:00:00". Two parts are refused, since Slurm
 * reads them as minutes and a clock as hours. */
static bool colons_read(const char *text, int64_t *duration_s)
{
    int64_t days = 0;
    bool has_days = strchr(text, '-');
    if (has_days && (!take_hundredths(&text, DIGITS, &days) || !skip(&text, "-")))
        return false;
    *duration_s = 0;
    for (int part = 0; part < 3; part++) {
        int64_t count;
        if ((part > 0 && !skip(&text, ":")) || !take_hundredths(&text, DIGITS, &count) ||
            (part > 0 && count / 100 > 59))
            return false;
        *duration_s = *duration_s * 60 + count / 100;
    }
    if (has_days && *duration_s >= DAY_S)
        return false;
    *duration_s += days / 100 * DAY_S;
    return !*text;
}

int typed_duration(const char *text, int64_t *duration_s, struct error *err)
{
    *duration_s = 0;
    if (strcasestr(text, "mo") || strcasestr(text, "year"))
        return fail_value(err, "\"%.80s\" has no fixed length. Give days or weeks: 30d, 2w.", text);
    if (!text_equal(text, "0") &&
        (!*text || (!units_read(text, duration_s) && !colons_read(text, duration_s))))
        return fail_value(err, "\"%.80s\" is not a duration. Give its unit: 4h, 90m, 1d12h or 30s.",
                          text);
    if (*duration_s > DURATION_MAX_S)
        return fail_value(err, "\"%.80s\" is over a hundred years.", text);
    return 0;
}

/* One of a date's three parts: up to four digits, or a month's name, which has no `digits`. */
struct part {
    int value;
    size_t digits;
};

struct date {
    int year, month, day;
};

static bool take_month_name(const char **text, struct part *part)
{
    static const char *const names[MONTHS] = {"January",   "February", "March",    "April",
                                              "May",       "June",     "July",     "August",
                                              "September", "October",  "November", "December"};
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    for (int month = 0; month < MONTHS && length >= strlen("Jan"); month++) {
        if (strncasecmp(*text, names[month], length) == 0) {
            *part = (struct part){month + 1};
            *text += length;
            return true;
        }
    }
    return false;
}

static bool take_part(const char **text, struct part *part)
{
    *part = (struct part){0};
    for (; isdigit((unsigned char)**text) && part->digits < 4; part->digits++)
        part->value = part->value * 10 + *(*text)++ - '0';
    return part->digits > 0 || take_month_name(text, part);
}

static bool take_parts(const char **text, struct part parts[3])
{
    for (int i = 0; i < 3; i++) {
        size_t between = i > 0 ? strspn(*text, "-/., ") : 0;
        *text += between;
        if ((i > 0 && between == 0) || !take_part(text, &parts[i]))
            return false;
    }
    return true;
}

/* NULL, or else what is wrong. A pool whose dates are day first refuses even 03/31/2027: where
 * that came from, 04/01/2027 would be misread. */
static const char *order_parts(const struct part parts[3], bool day_first, struct date *date)
{
    struct part first = parts[0], second = parts[1], last = parts[2];
    if (first.digits == 4 && last.digits > 0) {
        *date = (struct date){first.value, second.value, last.value};
        return NULL;
    }
    if (last.digits != 4 || first.digits + second.digits == 0)
        return "has no year of four digits";

    bool in_figures = first.digits > 0 && second.digits > 0;
    bool month_first = first.digits == 0 || (first.value <= MONTHS && second.value > MONTHS);
    if (in_figures && month_first && day_first)
        return "has its month first, but this pool's dates have their day first";
    if (in_figures && !month_first && !day_first && first.value <= MONTHS &&
        first.value != second.value)
        return "could have its day or its month first";
    *date = month_first ? (struct date){last.value, first.value, second.value}
                        : (struct date){last.value, second.value, first.value};
    return NULL;
}

/* Fills in what RFC 3339 needs and people leave out: the time of day, the seconds, the offset. */
static bool clock_read(struct date date, const char *clock, int64_t offset_s, int64_t *time_s)
{
    if (!*clock)
        clock = "00:00";
    else if (!skip(&clock, "T") && !skip(&clock, " "))
        return false;
    const char *zone = clock + strspn(clock, DIGITS ":.");
    buf_auto time = {0};
    buf_printf(&time, "%s%.*s", strcspn(clock, ":") == 1 ? "0" : "", (int)(zone - clock), clock);
    if (time.length == strlen("17:30"))
        buf_puts(&time, ":00");
    skip(&zone, " ");

    bool day_end = text_equal(time.data, "24:00:00");
    buf_auto full = {0};
    buf_printf(&full, "%04d-%02d-%02dT%s%s", date.year, date.month, date.day,
               day_end ? "00:00:00" : time.data, *zone ? zone : offset_text(offset_s).s);
    if (strlen(zone) == strlen("+0530") && strspn(zone + 1, DIGITS) == 4) { /* as strftime's %z */
        full.length -= 2;
        buf_printf(&full, ":%s", zone + 3);
    }
    if (!timestamp_parse(full.data, time_s))
        return false;
    *time_s += day_end ? DAY_S : 0;
    return true;
}

static const char *date_read(const char *text, const struct notation *notation, int64_t *time_s)
{
    buf_auto plain = {0};
    const char *rest = with_plain_digits(text, &plain);
    struct part parts[3];
    struct date date;
    if (!take_parts(&rest, parts))
        return "is not a date";
    const char *fault = order_parts(parts, notation->day_first, &date);
    return fault || clock_read(date, rest, notation->offset_s, time_s) ? fault : "is not a date";
}

int typed_time(const char *text, const struct notation *notation, int64_t *time_s,
               struct error *err)
{
    const char *fault;
    int64_t later_s = 0;
    if (*text != '+' && !text_equal(text, "now")) {
        fault = date_read(text, notation, time_s);
    } else if (*text == '+' && typed_duration(text + 1, &later_s, err) < 0) {
        return -1;
    } else {
        fault = notation->in_sheet ? "would be another time at each import" : NULL;
        *time_s = notation->now_s + later_s;
    }
    if (!fault)
        return 0;
    return fail_value(err, "\"%.80s\" %s. Write it as in 2027-03-31 or \"2027-03-31 17:30\"%s.",
                      text, fault, notation->in_sheet ? "" : ", or from now, as in +30d");
}
