/* Reads as a tenant's user and as a provider, and looks through whatever comes back, in whatever
 * form, for the id of a job or an attempt that is not theirs. */
#include <ctype.h>

#include "tests/sim/world.h"

static bool is_agent(const char *user)
{
    return strstr(user, "agent") != NULL;
}

static bool may_know_job(const struct model *model, const char *user, const struct sim_job *job)
{
    if (is_agent(user))
        return job->providers[id_number(user)];
    return strstr(user, "manager") ? model_is_within(model, job->tenant, id_number(user))
                                   : job->tenant == id_number(user);
}

static bool may_know_attempt(const struct model *model, const char *user,
                             const struct sim_attempt *attempt)
{
    return is_agent(user) ? attempt->provider == id_number(user)
                          : may_know_job(model, user, attempt->job);
}

static bool starts_id(const char *text)
{
    return strchr("\", ", text[-1]) && strchr("ja", text[0]) && isdigit(text[1]) &&
           strchr("\", .\\", text[1 + strspn(text + 1, "0123456789")]);
}

/* A recalled job is named after the id that it had, which may be another's by now. */
static bool is_former_id(const char *text, const char *id)
{
    static const char before[] = "then called ";
    ptrdiff_t length = strlen(before);

    return text_starts_with(strpbrk(id, "\", .\\"), ", before the restore") ||
           (id - text >= length && text_starts_with(id - length, before));
}

static int read_as(struct world *world, const char *user, const char *target)
{
    const struct model *model = &world->model;
    arena_auto arena = {0};
    struct answer answer = pool_get(&world->pool, &arena, user, target);

    REQUIRE(answer.status == 200 || answer.status == ERROR_NOT_FOUND ||
                (answer.status == ERROR_UNAVAILABLE && world->scheduler_is_stale),
            "serves", "GET %s: %s", target, answer.text);
    for (const char *at = answer.text; answer.status == 200 && *at && *++at;) {
        if (!starts_id(at) || is_former_id(answer.text, at))
            continue;
        const struct sim_job *job = model_job(model, id_number(at));
        const struct sim_attempt *attempt = model_attempt(model, id_number(at));

        REQUIRE((!job || may_know_job(model, user, job)) &&
                    (!attempt || may_know_attempt(model, user, attempt)),
                "secrecy", "GET %s tells %s of %c%" PRId64 ".", target, user, *at, id_number(at));
        count_event("id seen by its own %s", is_agent(user) ? "provider" : "tenant");
    }
    return answer.status;
}

static void read_as_tenant(struct world *world)
{
    static const char *const lists[] = {
        "/v1/jobs?order=newest&limit=10",
        "/v1/jobs?order=newest&limit=10&state=queued",
        "/v1/notices?order=newest&limit=10",
        "/v1/exports/usage?format=csv",
    };
    static const char *const parts[] = {"", "", "/why", "/receipt", "/telemetry"};
    const char *user = people_random_user(world);
    const struct tenant *tenant = &world->model.tenants[id_number(user)];
    const struct sim_job *job = people_random_job(world);

    if (!tenant->has_manager || !tenant->has_member || !job)
        return;
    read_as(world, user, RANDOM_OF(lists));
    if (!job->is_recalled)
        read_as(world, job->user, WORLD_TEXT(world, "/v1/jobs/%s/why", job->id.s));
    int status =
        read_as(world, user, WORLD_TEXT(world, "/v1/jobs/%s%s", job->id.s, RANDOM_OF(parts)));
    if (status == ERROR_NOT_FOUND)
        count_event("job hidden from another tenant");
    REQUIRE(status != ERROR_NOT_FOUND || !may_know_job(&world->model, user, job), "secrecy",
            "%s cannot see its own %s.", user, job->id.s);
    REQUIRE(status != 200 || may_know_job(&world->model, user, job), "secrecy", "%s can see %s.",
            user, job->id.s);
}

static void read_as_provider(struct world *world)
{
    static const char *const lists[] = {
        "/v1/flags?order=newest&limit=10",       "/v1/exports/usage?format=csv",
        "/v1/providers/p0/clusters/c1/attempts", "/v1/providers/p1/clusters/c1/attempts",
        "/v1/providers/p2/clusters/c1/attempts",
    };
    const char *user = WORLD_TEXT(world, "agent-%" PRId64, random_between(0, PROVIDERS - 1));

    read_as(world, user, RANDOM_OF(lists));
}

void secrecy_check(struct world *world)
{
    read_as_tenant(world);
    read_as_provider(world);
}
