/* What a seeded trial needs: chance that follows from its seed alone, a count of what happened, a
 * folder, and a way to fail that says how to see the failure again. */
#pragma once

#include "common/base.h"

/* Seeds chance, and empties the folder. `arguments` make this program run this trial alone. */
void trial_begin(uint64_t seed, const char *arguments, ...) PRINTF_LIKE(2, 3);
const char *trial_folder(void);
/* Whether GPUPOOL_TEST_LONG asks for the long run. */
bool trial_is_long(void);

/* Ends the program, naming the promise that was broken. */
_Noreturn void trial_fail(const char *promise, const char *format, ...) PRINTF_LIKE(2, 3);
#define REQUIRE(holds, promise, ...) ((holds) ? (void)0 : trial_fail(promise, __VA_ARGS__))
#define REQUIRE_EQUAL(found, expected, promise, subject)                                           \
    trial_require_equal(found, expected, promise, subject, #found)
void trial_require_equal(int64_t found, int64_t expected, const char *promise, const char *subject,
                         const char *what);

/* C does not fix the order of a call's arguments, so draw at most once in each call, or a seed
 * would mean different things to different compilers. Both ends of a range are included. */
int64_t random_between(int64_t low, int64_t high);
bool random_percent(int percent);
#define RANDOM_OF(array) ((array)[random_between(0, COUNT_OF(array) - 1)])

/* Counts are kept over all the program's trials. */
void count_event(const char *format, ...) PRINTF_LIKE(1, 2);
void counts_print(void);
/* The first of these that has not happened, or NULL. The list ends with NULL. */
const char *counts_missing(const char *const *events);
void counts_require(const char *const *events);
