/* Values as people type them, in options and in cells. Whatever could be read in two ways is
 * refused, with a sentence that quotes it and shows how to write it. */
#pragma once

#include "common/error.h"

enum value_type {
    VALUE_TEXT,
    VALUE_PATH, /* a file or directory; need not be UTF-8 */
    VALUE_FLAG, /* takes no value */
    VALUE_INTEGER,
    VALUE_MONEY,    /* sent as "1234.50"; cli_integer gives minor units */
    VALUE_PERCENT,  /* sent as a number; cli_integer gives basis points */
    VALUE_DURATION, /* seconds */
    VALUE_TIME,     /* sent as RFC 3339; cli_integer gives seconds since 1970 */
    VALUE_PUBLIC_KEY,
    VALUE_LIST,  /* may be repeated; sent as an array */
    VALUE_PAIRS, /* NAME=VALUE, may be repeated; sent as an object */
    VALUE_WORDS, /* everything after "--"; sent as an array */
};

/* How people write in one pool. Zeroed, it has no currency and its times are UTC. */
struct notation {
    const char *currency, *currency_symbol; /* "INR", "₹" */
    bool indian_grouping;                   /* 1,23,456 instead of 123,456 */
    bool decimal_comma;                     /* "1,234" may be a fraction, so it is ambiguous */
    bool day_first;                         /* 01-04-2027 is in April; otherwise it is ambiguous */
    bool in_sheet; /* a spreadsheet may have written it, and it may be read again another day */
    int64_t offset_s, now_s;
};

/* "1234567", "12,34,567", "8.0", "१२". Any number may be in the digits of an Indian script, or have
 * an exponent if that hides none of its digits: "1.6920E+02", but not "1.23E+07". */
int typed_integer(const char *text, const struct notation *notation, int64_t *value,
                  struct error *err);
/* "1234.5", "₹1,23,456.50", "1.234,50 INR". Another currency's sign is refused. */
int typed_money(const char *text, const struct notation *notation, int64_t *minor,
                struct error *err);
/* "40", "12.5%". In a sheet, "0.4" and "1" are ambiguous. */
int typed_percent(const char *text, const struct notation *notation, int64_t *basis_points,
                  struct error *err);
/* "4h", "90m", "1d12h", "1.5h", "2 weeks", "04:00:00". Months, and a bare number other than 0, are
 * refused. client/web/lib/typed.js reads the same. */
int typed_duration(const char *text, int64_t *duration_s, struct error *err);
/* "2027-03-31", "31-03-2027" or "31 Mar 2027" is the start of that day in pool time. "17:30" or
 * "24:00" may follow, and then an offset. Outside a sheet, also "now" or "+30d". */
int typed_time(const char *text, const struct notation *notation, int64_t *time_s,
               struct error *err);
