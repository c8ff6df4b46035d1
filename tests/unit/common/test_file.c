/* Files are read within their bound, and a write that fails leaves things as they were. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/text_file.h"
#include "tests/unit/harness.h"

static mode_t mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static void assert_holds_alone(const char *path, const char *text)
{
    assert_string_equal(read_text(path), text);
    glob_t found;
    assert_int_equal(glob(scratch_path("*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    globfree(&found);
}

TEST(only_replacing_overwrites)
{
    char *path = scratch_path("profile");
    assert_done(file_create(path, 0600, "old", 3, &test_error));
    assert_refused(file_create(path, 0644, "new", 3, &test_error), "already_exists", path);
    assert_holds_alone(path, "old");
    assert_int_equal(mode_of(path), 0600);

    assert_done(file_replace(path, 0644, "new", 3, &test_error));
    assert_holds_alone(path, "new");
    assert_int_equal(mode_of(path), 0644);
}

TEST(a_write_that_stops_halfway_leaves_the_old_file)
{
    char *path = scratch_path("profile");
    assert_done(file_create(path, 0600, "old", 3, &test_error));

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    int status = file_replace(path, 0600, "too long", 8, &test_error);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_refused(status, "system", path);
    assert_holds_alone(path, "old");
}

TEST(reading_is_bounded_and_keeps_every_byte)
{
    char *path = scratch_path("bytes");
    assert_done(file_create(path, 0600, "a\0b", 3, &test_error));
    buf_auto contents = {0};
    assert_done(file_read(path, 3, &contents, &test_error));
    assert_int_equal(contents.length, 3);
    assert_memory_equal(contents.data, "a\0b", 3);
    assert_refused(file_read(path, 2, &contents, &test_error), "too_large", "2 bytes");
    assert_refused(file_read("/dev/zero", 100000, &contents, &test_error), "too_large", "");
}

TEST(failures_name_the_path_and_the_cause)
{
    buf_auto contents = {0};
    char *absent = scratch_path("absent/file");
    assert_refused(file_read(absent, 9, &contents, &test_error), "system", "absent/file: No such");
    assert_refused(file_create(absent, 0600, "", 0, &test_error), "system", "absent/file: No such");
    assert_refused(file_read(test_folder, 9, &contents, &test_error), "system", "Is a directory");
}

TEST(directories_are_made_with_their_parents)
{
    char *path = scratch_path("a//b/c/");
    assert_done(file_make_directory(path, 0700, &test_error));
    assert_done(file_make_directory(path, 0700, &test_error));
    assert_int_equal(mode_of(path), 0700);

    char *taken = scratch_path("file");
    assert_done(file_create(taken, 0600, "", 0, &test_error));
    assert_refused(file_make_directory(taken, 0700, &test_error), "system", "Not a directory");
}

TEST(text_ends_where_unicode_does)
{
    char last[] = "id\n\xF4\x8F\xBF\xBF", beyond[] = "id\n\xF4\x90\x80\x80";
    buf_auto text = {0};
    text_file_auto good = {"sheet"};
    text_file_auto bad = {"sheet"};
    assert_done(text_file_decode(&good, last, strlen(last), &text, &test_error));
    assert_refused(text_file_decode(&bad, beyond, strlen(beyond), &text, &test_error), "not_text",
                   "line 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(only_replacing_overwrites),
        RUN(a_write_that_stops_halfway_leaves_the_old_file),
        RUN(reading_is_bounded_and_keeps_every_byte),
        RUN(failures_name_the_path_and_the_cause),
        RUN(directories_are_made_with_their_parents),
        RUN(text_ends_where_unicode_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
