/* Amounts, durations and dates as people type them. NONE marks what must be refused. */
#include "common/timestamp.h"
#include "common/typed.h"
#include "tests/unit/harness.h"

struct example {
    const char *text;
    int64_t value;
};

typedef int reader(const char *, const struct notation *, int64_t *, struct error *);

static const struct notation typed = {"INR", "₹", .offset_s = 19800, .now_s = 1000};
static const struct notation day_first_sheet = {.day_first = true, .in_sheet = true};
static const struct notation any_order = {0};

#define CHECK_IN(notation, read, ...)                                                              \
    check(&(notation), read, (const struct example[]){__VA_ARGS__, {0}})
#define CHECK(read, ...) CHECK_IN(typed, read, __VA_ARGS__)

static void check(const struct notation *notation, reader *read, const struct example *examples)
{
    for (; examples->text; examples++) {
        int64_t value;
        struct error err;
        if (read(examples->text, notation, &value, &err) < 0)
            value = NONE;
        if (value != examples->value)
            fail_msg("\"%s\" gave %" PRId64, examples->text, value);
    }
}

TEST(typed_amounts_are_read)
{
    CHECK(typed_money, {"12", 1200}, {"12.5", 1250}, {".5", 50}, {"0.500", 50}, {"12.5000", 1250},
          {"-2.50", -250}, {"12,5", 1250}, {"1,234", 123400}, {"₹1,23,456.50", 12345650},
          {"1.234,50 INR", 123450}, {"1.234.567", 123456700}, {"1\u202F234,50", 123450},
          {"1'234.50", 123450}, {"Rs. 500/-", 50000});
    CHECK(typed_money, {"", NONE}, {".", NONE}, {"₹", NONE}, {"1.234", NONE}, {"12.3456", NONE},
          {"1,2,3", NONE}, {"12,34.50", NONE}, {"1,234,56", NONE}, {"1 2", NONE}, {"$5", NONE},
          {"1e3", NONE}, {"5 lakh", NONE}, {"99999999999999999999", NONE});
}

TEST(typed_integers_and_percents_are_read)
{
    CHECK(typed_integer, {"8", 8}, {"-1", -1}, {"8.0", 8}, {"1,00,000", 100000}, {"8.5", NONE},
          {"8.000", NONE}, {"8x", NONE}, {"9223372036854775808", NONE});
    CHECK(typed_percent, {"40", 4000}, {"12.5 %", 1250}, {"100%", 10000}, {"100.01", NONE},
          {"-1", NONE});
}

static int read_duration(const char *text, const struct notation *notation, int64_t *duration_s,
                         struct error *err)
{
    (void)notation;
    return typed_duration(text, duration_s, err);
}

TEST(typed_durations_are_read)
{
    CHECK(read_duration, {"4h", 14400}, {"90m", 5400}, {"1d12h", 129600}, {"1h 30s", 3630},
          {"1.5H", 5400}, {"04:00:30", 14430}, {"1-12:00:00", 129600}, {"1-", NONE},
          {"1-24:00:00", NONE}, {"", NONE}, {"4", NONE}, {"1h30", NONE}, {"1h1h", NONE},
          {"-1h", NONE}, {"0.5s", NONE}, {"1ms", NONE}, {"4:00", NONE}, {"1:60:00", NONE},
          {"2 weeks", 1209600}, {"1 day 2 hours", 93600}, {"0", 0}, {"1 month", NONE},
          {"2 months", NONE}, {"1M", NONE}, {"1 mile", NONE}, {"30s 1h", NONE}, {"40000d", NONE},
          {"99999999999999999d", NONE});
}

TEST(typed_times_are_read)
{
    CHECK(typed_time, {"1970-01-02", DAY_S - 19800}, {"1970-01-02 05:30", DAY_S},
          {"1970-01-02T05:30:07", DAY_S + 7}, {"1970-01-02T00:00Z", DAY_S},
          {"1970-01-02 01:00 +01:00", DAY_S}, {"now", 1000}, {"+1m", 1060}, {"+1", NONE},
          {"01/02/2027", NONE}, {"2027-02-30", NONE}, {"2027-02-03 5pm", NONE}, {"2027", NONE});
}

TEST(an_exponent_is_read_only_if_it_hides_no_digit)
{
    CHECK(typed_money, {"1.6920E+02", 16920}, {"1,6920e2", 16920}, {"5.0E-01", 50},
          {"1.692000E+02", 16920}, {"1.692E+02", NONE}, {"1.69201E+02", NONE}, {"1E+999", NONE},
          {"1E-999", NONE}, {"12.500E+01", NONE}, {"1.00E", NONE}, {"E5", NONE});
    CHECK(typed_integer, {"8.00E+00", 8}, {"5.000E+03", 5000}, {"1.23E+07", NONE},
          {"9.999999999999999999E+18", NONE});
}

TEST(digits_of_indian_scripts_are_read)
{
    CHECK(typed_money, {"₹१,२३,४५६.५०", 12345650}, {"௧௦", 1000}, {"৯", 900}, {"क", NONE});
    CHECK_IN(day_first_sheet, typed_time, {"०२-०१-१९७०", DAY_S});
}

TEST(a_percent_that_may_be_a_fraction_is_refused)
{
    CHECK_IN(day_first_sheet, typed_percent, {"0.4", NONE}, {"1", NONE}, {"4.000E-01", NONE},
             {"0.4%", 40}, {"1%", 100}, {"0", 0}, {"40", 4000});
    CHECK(typed_percent, {"0.4", NONE}, {"0.4%", 40});
}

TEST(the_order_of_a_date_is_never_guessed)
{
    const int64_t january_31 = 30 * DAY_S, february_1 = 31 * DAY_S;
    CHECK_IN(day_first_sheet, typed_time, {"01-02-1970", february_1}, {"1/2/1970", february_1},
             {"31.01.1970 24:00", february_1}, {"31/01/1970 1:00", january_31 + HOUR_S},
             {"Feb 1, 1970", february_1}, {"01/31/1970", NONE}, {"31-01-70", NONE},
             {"31-02-1970", NONE}, {"31-01-1970 24:01", NONE}, {"46477", NONE}, {"now", NONE});
    CHECK_IN(any_order, typed_time, {"31/01/1970", january_31}, {"01/31/1970", january_31},
             {"01/01/1970", 0}, {"1-Feb-1970", february_1}, {"1970/2/1", february_1},
             {"01/02/1970", NONE}, {"13/13/1970", NONE}, {"May June 1970", NONE});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(typed_amounts_are_read),
        RUN(typed_integers_and_percents_are_read),
        RUN(typed_durations_are_read),
        RUN(typed_times_are_read),
        RUN(an_exponent_is_read_only_if_it_hides_no_digit),
        RUN(digits_of_indian_scripts_are_read),
        RUN(a_percent_that_may_be_a_fraction_is_refused),
        RUN(the_order_of_a_date_is_never_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
