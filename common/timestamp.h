/* Times as whole seconds since 1970, and months at a fixed offset from UTC. Nothing here reads a
 * clock or the machine's time zone. */
#pragma once

#include "common/base.h"

#define MINUTE_S INT64_C(60)
#define HOUR_S INT64_C(3600)
#define DAY_S INT64_C(86400)
#define NEVER INT64_MAX

/* Reads RFC 3339, which must have an offset, from 1970 to 9999. Drops a fraction of a second. */
bool timestamp_parse(const char *text, int64_t *time_s);
/* "2026-03-31T17:30:00Z" */
struct text timestamp_text(int64_t time_s);
/* "2026-03-31 23:00", for people */
struct text local_time_text(int64_t time_s, int64_t offset_s);
/* "1h 59m 40s", "0s" */
struct text duration_text(int64_t duration_s);
/* The same, but from a day on without the seconds: "10d 1h 7m". */
struct text duration_rough_text(int64_t duration_s);

/* Reads and writes "+05:30". */
bool offset_parse(const char *text, int64_t *offset_s);
struct text offset_text(int64_t offset_s);

/* Days are counted from 1 January 1970, at the offset. */
int64_t day_of(int64_t time_s, int64_t offset_s);
int64_t day_start(int64_t day, int64_t offset_s);
/* "2026-03-31" */
struct text day_text(int64_t day);

/* A period is a month, counted from January of the year 0. */
int64_t period_of(int64_t time_s, int64_t offset_s);
/* The month's first second. It ends where period + 1 starts. */
int64_t period_start(int64_t period, int64_t offset_s);
/* The same day and time so many months on, or that month's last day if it is shorter. */
int64_t months_after(int64_t time_s, int64_t months, int64_t offset_s);
/* Reads and writes "2026-03". */
bool period_parse(const char *text, int64_t *period);
struct text period_text(int64_t period);
