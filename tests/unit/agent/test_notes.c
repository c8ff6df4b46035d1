/* What a tenant is told of an attempt's end. */
#include "tests/unit/harness.h"

#include "client/agent/note.h"

static const char *note(const char *outcome, const char *stop_outcome, const char *reason)
{
    struct work work = {.stop_outcome = stop_outcome, .seen = {PHASE_ENDED, .outcome = outcome}};
    snprintf(work.seen.reason, sizeof work.seen.reason, "%s", reason);
    return note_of(&test_arena, &work, 300);
}

TEST(every_decline_has_a_note)
{
    assert_null(note("failed", NULL, " \n"));
    assert_string_equal(note("declined", NULL, ""),
                        "The cluster did not start this attempt, and gave no reason.");
    assert_string_equal(note("declined", "declined", "It waits for a node."),
                        "The cluster did not start this attempt within 300 seconds. "
                        "It waits for a node.");
}

TEST(a_note_is_one_printable_line_without_passwords)
{
    assert_string_equal(note("failed", NULL, "one\n\ttwo \xff\n"), "one two ?");
    assert_string_equal(note("declined", NULL, "proxy \"http://me:p@ss@proxy:3128\" refused"),
                        "proxy \"http://***@proxy:3128\" refused");
    assert_string_equal(note("failed", NULL, "docker://me:p/w@a/b@sha256:1f"),
                        "docker://***@a/b@sha256:1f");
    assert_string_equal(note("failed", NULL, "docker://a/b@sha256:1f"), "docker://a/b@sha256:1f");
    assert_string_equal(
        note("declined", NULL, arena_printf(&test_arena, "proxy http://me:%0400d@proxy", 7)),
        "proxy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(every_decline_has_a_note),
        RUN(a_note_is_one_printable_line_without_passwords),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
