/* Whose fault it is that a pod did not start, in cases that the tests' kubelet cannot make. */
#include "client/agent/kubernetes/cluster.h"
#include "tests/unit/harness.h"

static struct observation sight(const char *image, const char *state, const char *reason,
                                const char *message)
{
    json_auto_t *pods = json_pack("[{s{ss} s{s[{ss s{s{ss ss}}}]}}]", "spec", "nodeName", "n1",
                                  "status", "containerStatuses", "name", "job", "state", state,
                                  "reason", reason, "message", message);
    struct observation seen = {.started_at_s = NONE};
    pods_sight(&(struct order){.image = image, .gpus = 1}, NULL, pods, 0, &seen);
    return seen;
}

TEST(only_the_jobs_own_image_or_command_fails_it)
{
    static const struct {
        const char *image, *state, *reason, *message, *outcome;
    } cases[] = {
        {"mine", "waiting", "ErrImagePull", "mine: not found", "failed"},
        {NULL, "waiting", "ErrImagePull", "debian: not found", "declined"},
        {"mine", "waiting", "ImagePullBackOff", "unexpected status: 403 Forbidden", "declined"},
        {"mine", "waiting", "ErrImagePull", "i/o timeout", "pending"},
        {"mine", "waiting", "ErrImagePull", "failed to authorize: 401 Unauthorized", "failed"},
        {"mine", "waiting", "ErrImagePull", "reading manifest 1 in a/mine: denied", "failed"},
        {"mine", "waiting", "ErrImagePull", "mkdir /var/lib/x: permission denied", "pending"},
        {"mine", "waiting", "ErrImagePull", "\"unpigz\": executable file not found", "pending"},
        {"mine", "waiting", "ErrImagePull", "parent snapshot 1f does not exist: not found",
         "pending"},
        {"mine", "waiting", "ErrImagePull", "content digest sha256:1f: not found", "pending"},
        {"mine", "waiting", "CreateContainerError", "executable file `x` not found in $PATH",
         "failed"},
        {"mine", "waiting", "CreateContainerError", "unresolvable CDI devices", "declined"},
        {"mine", "terminated", "StartError", "exec: \"./x\": permission denied", "failed"},
        {"mine", "terminated", "StartError", "nvidia-container-cli: no such file", "declined"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct observation seen =
            sight(cases[i].image, cases[i].state, cases[i].reason, cases[i].message);
        assert_case(
            cases[i].message,
            text_equal(seen.phase == PHASE_PENDING ? "pending" : seen.outcome, cases[i].outcome));
        assert_int_equal(seen.started_at_s, NONE);
        assert_non_null(strstr(seen.reason, cases[i].message));
    }
}

TEST(a_long_message_keeps_its_end_and_cuts_no_word)
{
    struct observation seen;
    pods_quote(arena_printf(&test_arena, "pull of http://user:%0400d@proxy failed: no route", 0),
               &seen);
    assert_string_equal(seen.reason, "Kubernetes says: pull of … failed: no route");
}

TEST(one_tenant_cannot_rest_a_node_for_the_others)
{
    json_auto_t *resting = json_object();
    struct cluster cluster = {.resting = resting};
    resting_begin(&cluster, "n1", "lab", "");
    resting_begin(&cluster, "n1", "lab", "");
    assert_true(resting_keeps_off(&cluster, "n1", "lab"));
    assert_false(resting_keeps_off(&cluster, "n1", "startup"));
    assert_false(resting_keeps_off(&cluster, "n1", NULL));
    resting_begin(&cluster, "n1", "startup", "");
    assert_true(resting_keeps_off(&cluster, "n1", NULL));
    assert_false(resting_keeps_off(&cluster, "n2", "lab"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(only_the_jobs_own_image_or_command_fails_it),
        RUN(a_long_message_keeps_its_end_and_cuts_no_word),
        RUN(one_tenant_cannot_rest_a_node_for_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
