#include "tests/sim/trial.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uthash.h>

#include "common/memory.h"

struct count {
    struct text event;
    int64_t times;
    UT_hash_handle hh;
};

static uint64_t random_state;
static char folder[4096], command[4096];
static struct count *counts;

static int remove_inner(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type;
    return walk->level > 0 ? remove(path) : 0;
}

static void empty_folder(void)
{
    nftw(folder, remove_inner, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_folder(void)
{
    empty_folder();
    rmdir(folder);
}

/* Also a signal's handler, for an assertion that fails in the daemon. */
static void print_command(int signal_number)
{
    (void)signal_number;
    (void)!write(STDERR_FILENO, command, strlen(command));
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/gpupool-sim-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(folder), "rig", "Cannot make %s: %s.", folder, strerror(errno));
    atexit(remove_folder);
}

void trial_begin(uint64_t seed, const char *arguments, ...)
{
    char filled[256];
    va_list args;
    va_start(args, arguments);
    vsnprintf(filled, sizeof filled, arguments, args);
    va_end(args);
    snprintf(command, sizeof command, "To see it again: %s %s\n", program_invocation_name, filled);
    signal(SIGABRT, print_command);

    random_state = seed;
    if (!*folder)
        make_folder();
    empty_folder();
}

const char *trial_folder(void)
{
    return folder;
}

bool trial_is_long(void)
{
    return text_equal(getenv("GPUPOOL_TEST_LONG"), "1");
}

void trial_fail(const char *promise, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fflush(stdout);
    fprintf(stderr, "FAILED %s: ", promise);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    print_command(0);
    remove_folder();
    _exit(EXIT_FAILURE); /* a list of leaks would only bury the failure */
}

void trial_require_equal(int64_t found, int64_t expected, const char *promise, const char *subject,
                         const char *what)
{
    REQUIRE(found == expected, promise, "Of %s, %s is %" PRId64 " and should be %" PRId64 ".",
            subject, what, found, expected);
}

/* SplitMix64. */
int64_t random_between(int64_t low, int64_t high)
{
    assert(low <= high);
    uint64_t mixed = random_state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return low + (int64_t)((mixed ^ mixed >> 31) % (uint64_t)(high - low + 1));
}

bool random_percent(int percent)
{
    return random_between(0, 99) < percent;
}

static struct count *find_count(const char *event)
{
    struct count *count;
    HASH_FIND_STR(counts, event, count);
    return count;
}

void count_event(const char *format, ...)
{
    struct text event;
    va_list args;
    va_start(args, format);
    vsnprintf(event.s, sizeof event.s, format, args);
    va_end(args);

    struct count *count = find_count(event.s);
    if (!count) {
        count = xcalloc(1, sizeof *count);
        count->event = event;
        HASH_ADD_STR(counts, event.s, count);
    }
    count->times++;
}

static int compare_counts(const struct count *a, const struct count *b)
{
    return strcmp(a->event.s, b->event.s);
}

void counts_print(void)
{
    HASH_SORT(counts, compare_counts);
    for (const struct count *count = counts; count; count = count->hh.next)
        printf("%10" PRId64 "  %s\n", count->times, count->event.s);
}

const char *counts_missing(const char *const *events)
{
    while (*events && find_count(*events))
        events++;
    return *events;
}

void counts_require(const char *const *events)
{
    snprintf(command, sizeof command, "Give it better odds, or the run more steps.\n");
    REQUIRE(!counts_missing(events), "coverage", "The run never came to `%s`.",
            counts_missing(events));
}
