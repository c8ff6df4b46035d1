#include "api/programme/programme_json.h"

#include "api/json/fields.h"
#include "api/programme/applications.h"
#include "api/programme/estimates.h"
#include "api/programme/quotas.h"
#include "api/programme/registration.h"
#include "api/programme/reservations.h"
#include "common/text_file.h"
#include "common/timestamp.h"

#define CATEGORIES_MAX 200
#define GROUNDS_MAX 20
#define SPAN_MAX_S (3660 * DAY_S)

extern const char programme_default[];

static struct field field_span(const char *name, int64_t *seconds, int64_t min_s)
{
    return field_int(name, seconds, min_s, SPAN_MAX_S);
}

static int read_providers(json_t *json, struct arena *arena, struct programme *programme,
                          struct error *err)
{
    (void)arena;
    struct provider_policy *providers = &programme->providers;
    return READ_FIELDS(json, err,
                       field_int("max_term_months", &providers->max_term_months, 1, 1200),
                       field_span("late_start_seconds", &providers->late_start_s, 0));
}

static int read_timers(json_t *json, struct arena *arena, struct programme *programme,
                       struct error *err)
{
    (void)arena;
    struct timer_policy *timers = &programme->timers;
    return READ_FIELDS(json, err, field_span("start_within_seconds", &timers->start_within_s, 1),
                       field_span("lost_after_seconds", &timers->lost_after_s, 1),
                       field_span("startup_grace_seconds", &timers->startup_grace_s, 0),
                       field_span("silence_seconds", &timers->silence_s, 1),
                       field_span("invitation_seconds", &timers->invitation_s, 1),
                       optional(field_span("restore_hold_seconds", &timers->restore_hold_s, 0)));
}

static int read_metering(json_t *json, struct arena *arena, struct programme *programme,
                         struct error *err)
{
    (void)arena;
    struct metering_policy *metering = &programme->metering;
    return READ_FIELDS(json, err, field_span("stop_grace_seconds", &metering->stop_grace_s, 0),
                       field_span("flag_over_seconds", &metering->flag_over_s, 0),
                       field_span("clock_skew_seconds", &metering->clock_skew_s, 0));
}

static int read_running(json_t *json, struct arena *arena, struct programme *programme,
                        struct error *err)
{
    (void)arena;
    struct running_policy *running = &programme->running;
    return READ_FIELDS(json, err, field_span("output_kept_seconds", &running->output_kept_s, 1),
                       field_span("idle_warn_seconds", &running->idle_warn_s, 0),
                       field_span("idle_stop_seconds", &running->idle_stop_s, 0));
}

static int read_documents(json_t *json, struct arena *arena, struct programme *programme,
                          struct error *err)
{
    (void)arena;
    static const char *const parts[] = {"payable", "gross", NULL};
    struct document_policy *documents = &programme->documents;
    return READ_FIELDS(json, err,
                       field_int("year_first_month", &documents->year_first_month, 1, 12),
                       field_name("tax_name", &documents->tax_name),
                       field_percent("tax_percent", &documents->tax_bp),
                       field_choice("tax_on", &documents->tax_on, parts));
}

static int read_scheduling(json_t *json, struct arena *arena, struct programme *programme,
                           struct error *err)
{
    (void)arena;
    struct scheduling_policy *scheduling = &programme->scheduling;
    return READ_FIELDS(
        json, err, field_span("half_life_seconds", &scheduling->half_life_s, 1),
        field_span("decline_rest_seconds", &scheduling->decline_rest_s, 0),
        field_span("long_wait_seconds", &scheduling->long_wait_s, 1),
        field_int("long_wait_percent", &scheduling->long_wait_percent, 1, 100),
        field_span("min_run_seconds", &scheduling->min_run_s, 0),
        optional(field_int("max_false_starts", &scheduling->max_false_starts, 0, 1000)));
}

static int read_category(json_t *json, struct arena *arena, const struct programme *programme,
                         struct category *category, struct error *err)
{
    /* A list that forgets to say must publish nobody's name. */
    *category = (struct category){.shares = 1, .individual = true};
    json_t *test = NULL;
    if (READ_FIELDS(json, err, field_id("id", &category->id),
                    optional(field_int("shares", &category->shares, 0, SHARES_MAX)),
                    optional(field_bool("individual", &category->individual)),
                    optional(field_array("test", &test, 0, GROUNDS_MAX))) < 0)
        return -1;
    if (programme_category(programme, category->id))
        return fail_field(err, "id", "The category `%s` is listed twice.", category->id);
    return programme_read_test(test, arena, &category->test, err);
}

static int read_categories(json_t *json, struct arena *arena, struct programme *programme,
                           struct error *err)
{
    struct category *categories = ARENA_NEW(arena, struct category, json_array_size(json));
    programme->categories = categories;
    for (size_t i = 0; i < json_array_size(json); i++, programme->category_count++)
        if (read_category(json_array_get(json, i), arena, programme, &categories[i], err) < 0)
            return fail_in_item(err, "categories", i);
    return 0;
}

/* A section is an object at the top of the file, with a reader of its own. */
static const struct {
    const char *name;
    int (*read)(json_t *json, struct arena *arena, struct programme *programme, struct error *err);
} sections[] = {
    // clang-format off
    {"registration", programme_read_registration},
    {"documents", read_documents},
    {"estimates", programme_read_estimates},
    {"providers", read_providers},
    {"quotas", programme_read_quotas},
    {"timers", read_timers},
    {"metering", read_metering},
    {"running", read_running},
    {"reservations", programme_read_reservations},
    {"scheduling", read_scheduling},
    {"applications", programme_read_applications},
    // clang-format on
};

static int read_basics(json_t *json, struct arena *arena, struct programme *programme,
                       struct error *err)
{
    static const char *const groupings[] = {"indian", "thousands", NULL};
    const char *offset;
    json_t *categories;
    if (READ_FIELDS(
            json, err, field_name("name", &programme->name),
            field_text("currency", &programme->currency, 3),
            field_name("currency_symbol", &programme->currency_symbol),
            field_choice("digit_grouping", &programme->digit_grouping, groupings),
            field_bool("day_first_dates", &programme->day_first_dates),
            field_bool("public_register", &programme->public_register),
            field_name("utc_offset", &offset),
            field_percent("preemptible_discount_percent", &programme->preemptible_discount_bp),
            field_array("categories", &categories, 1, CATEGORIES_MAX)) < 0)
        return -1;
    if (strspn(programme->currency, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != 3)
        return fail_field(err, "currency", "`currency` must be an ISO 4217 code, such as INR.");
    if (!offset_parse(offset, &programme->utc_offset_s))
        return fail_field(err, "utc_offset", "`utc_offset` must be written like +05:30.");
    return read_categories(categories, arena, programme, err);
}

/* A setting that is not known at the top most likely belongs in a section. */
static int fail_in_basics(struct error *err)
{
    if (strcmp(err->code, "unknown_field") != 0 || strchr(err->field, '.'))
        return -1;
    buf_auto names = {0};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        buf_printf(&names, "%s%s", i ? ", " : "", sections[i].name);
    return fail_on(err, err->kind, err->code, err->field,
                   "%s Other settings are in the sections: %s.", err->detail, names.data);
}

int programme_read(json_t *json, struct arena *arena, struct programme *programme,
                   struct error *err)
{
    *programme = (struct programme){0};
    json_auto_t *basics = json_copy(json);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_object_del(basics, sections[i].name);
    if (read_basics(basics, arena, programme, err) < 0)
        return fail_in_basics(err);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i].read(json_object_get(json, sections[i].name), arena, programme, err) < 0)
            return fail_in(err, sections[i].name);
    return programme_check_tests(programme, err);
}

static int lay_over(json_t *policy, const char *path, const char *encoding, struct error *err)
{
    buf_auto text = {0};
    text_file_auto source = {path, encoding};
    if (text_file_whole(&source, POLICY_MAX_BYTES, &text, err) < 0)
        return -1;

    json_auto_t *file = fields_parse(buf_text(&text), text.length, err);
    arena_auto arena = {0};
    struct programme programme;
    if (!file || json_object_update_recursive(policy, file) < 0 ||
        programme_read(policy, &arena, &programme, err) < 0) {
        error_prefix(err, "%s: ", path);
        return -1;
    }
    return 0;
}

json_t *programme_load(const char *path, const char *encoding, struct error *err)
{
    json_auto_t *policy = fields_parse(programme_default, strlen(programme_default), err);
    assert(policy);
    return path && lay_over(policy, path, encoding, err) < 0 ? NULL : json_incref(policy);
}
