#include "books/imports/lookalikes.h"

#include <ctype.h>
#include <time.h>

#include "api/json/get.h"

#define DIGITS "0123456789"
#define ZEROS "0000000000" /* as many as may have been lost */

/* How a spreadsheet saves a date, and what may have been typed for it. */
static const struct {
    const char *saved, *typed[10];
} dates[] = {
    {"%b-%y", {"%Y-%m", "%Y-%-m", "%m-%Y", "%-m-%Y", "%m-%y", "%-m-%y", "%b%y", "%b%Y", "%b-%Y"}},
    {"%d-%b", {"%-d-%-m", "%d-%m", "%-m-%-d", "%m-%d", "%b%-d", "%b%d", "%b-%-d", "%b-%d"}},
    {"%d-%m-%Y", {"%Y-%m-%d", "%Y-%-m-%-d", "%-d-%-m-%y", "%d-%m-%y", "%-d-%-m-%Y", "%d.%m.%Y"}},
};

static void add_numbers(json_t *spellings, const char *id)
{
    size_t whole = strspn(id, DIGITS);
    bool has_point = id[whole] == '.';
    if (whole == 0 || id[whole + has_point + strspn(id + whole + has_point, DIGITS)])
        return;
    const char *bare = id;
    while (bare[0] == '0' && isdigit((unsigned char)bare[1]))
        bare++;
    for (int count = 0; count <= (int)strlen(ZEROS); count++)
        json_array_append_new(spellings, json_sprintf("%.*s%s", count, ZEROS, bare));
    for (int count = 1; count <= 3; count++)
        json_array_append_new(spellings,
                              json_sprintf("%s%s%.*s", id, has_point ? "" : ".", count, ZEROS));
    /* 12e3 is saved as 12000. */
    for (int length = (int)whole - 1; !has_point && length > 0 && id[length] == '0'; length--)
        json_array_append_new(spellings, json_sprintf("%.*se%d", length, id, (int)whole - length));
}

static void add_dates(json_t *spellings, const char *id)
{
    for (size_t i = 0; i < COUNT_OF(dates); i++) {
        struct tm date = {.tm_mday = 1};
        const char *end = strptime(id, dates[i].saved, &date);
        for (const char *const *typed = dates[i].typed; end && !*end && *typed; typed++) {
            struct text spelling = {""};
            /* The forms are those of the table above. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            strftime(spelling.s, sizeof spelling.s, *typed, &date);
#pragma GCC diagnostic pop
            spelling.s[0] = (char)tolower((unsigned char)spelling.s[0]);
            json_array_append_new(spellings, json_string(spelling.s));
        }
    }
}

/* A part cannot see the whole sheet, which its trial has checked. */
int lookalikes_refuse(struct import *import, const json_t *row, const char *column,
                      json_t *(*load)(struct tx *tx, const json_t *row))
{
    if (!import->req->hooks || import->is_part)
        return 0;
    const char *id = json_get_text(row, column);
    json_auto_t *spellings = json_array(), *other = json_copy((json_t *)row);
    add_numbers(spellings, id);
    add_dates(spellings, id);
    size_t i;
    json_t *spelling;
    json_array_foreach (spellings, i, spelling) {
        json_object_set(other, column, spelling);
        json_auto_t *held = load(import->req->tx, other);
        if (held && import_find(import, other) == NONE)
            return fail_on(&import->req->err, ERROR_CONFLICT, "lookalike_id", column,
                           "`%s` is new, but resembles `%s`, which the pool has. A spreadsheet may "
                           "have changed it: format the column as text, and type it again. If it "
                           "really is another, give a row for each.",
                           id, json_string_value(spelling));
    }
    return 0;
}
