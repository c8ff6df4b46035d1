/* What anyone must bring to register, and what those who have registered brought. */
#include "books/registrations/registration.h"
#include "daemon/reads/query.h"

#define ROLES_EVIDENCE (ROLES_REGISTRY | ROLES_REGISTRANT)

static const struct view evidence_view = {
    .key = "id",
    .key_is_number = true,
    .row = "json_object('digest', digest, 'received_at', timestamp(received_at),"
           " 'state', iif(verified, 'verified', coalesce((SELECT state FROM registrations r"
           "  WHERE r.tenant = evidence.tenant AND r.evidence = digest), 'replaced')),"
           " 'verified', json(boolean(verified)), 'salt', salt, 'facts', json(facts))",
    .from = "evidence",
};

static json_t *fact_to_json(const struct fact *fact)
{
    return json_pack("{ss ss ss ss?}", "id", fact->id, "description", fact->description, "kind",
                     fact_kind_names[fact->kind], "example", fact->example);
}

static json_t *grounds_to_json(struct arena *arena, const struct grounds *grounds)
{
    json_t *needs = json_array();
    for (size_t i = 0; i < grounds->condition_count; i++)
        json_array_append_new(needs,
                              json_pack("{ss ss}", "fact", grounds->conditions[i].fact, "text",
                                        condition_text(arena, &grounds->conditions[i])));
    return json_pack("{ss so}", "id", grounds->id, "needs", needs);
}

static json_t *category_to_json(struct arena *arena, const struct category *category)
{
    json_t *test = json_array();
    for (size_t i = 0; i < category->test.grounds_count; i++)
        json_array_append_new(test, grounds_to_json(arena, &category->test.grounds[i]));
    return json_pack("{ss so}", "id", category->id, "test", test);
}

static int get_categories(struct request *req)
{
    const struct programme *policy = req->tx->policy;
    if (READ_QUERY(req) < 0)
        return -1;
    json_t *categories = json_array(), *facts = json_array();
    for (size_t i = 0; i < policy->category_count; i++)
        json_array_append_new(categories, category_to_json(req->tx->arena, &policy->categories[i]));
    for (size_t i = 0; i < policy->registration.fact_count; i++)
        json_array_append_new(facts, fact_to_json(&policy->registration.facts[i]));
    return reply(req, 200,
                 json_pack("{sb so so}", "open", policy->registration.open, "categories",
                           categories, "facts", facts));
}

static int list_registrations(struct request *req)
{
    static const char *const states[] = {"pending", "verified", "refused", "expired", NULL};
    struct page page = {0};
    const char *state = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_choice("state", &state, states))) < 0)
        return -1;
    struct selection registrations = select_from(req->tx, &registration_view);
    if (!(req->actor.role & ROLES_REGISTRY))
        select_along(&registrations, "r.tenant", db_text(req->actor.tenant));
    select_along(&registrations, "r.state", db_text(state));
    return reply_page(req, &registrations, &page);
}

static int get_registration(struct request *req)
{
    struct registration registration;
    if (READ_QUERY(req) < 0 || registration_find(req, &registration) < 0)
        return -1;
    return reply_view(req, 200, &registration_view, db_text(registration.tenant));
}

static int list_evidence(struct request *req)
{
    struct page page = {0};
    struct registration registration;
    if (READ_QUERY(req, PAGE_FIELDS(&page)) < 0 || registration_find(req, &registration) < 0)
        return -1;
    struct selection evidence = select_from(req->tx, &evidence_view);
    select_where(&evidence, "tenant = ?", db_text(registration.tenant));
    return reply_page(req, &evidence, &page);
}

const struct route registration_reads[] = {
    {"GET", "/v1/categories", ROLE_PUBLIC, get_categories},
    {"GET", "/v1/registrations", ROLES_EVIDENCE, list_registrations},
    {"GET", "/v1/registrations/{tenant}", ROLES_EVIDENCE, get_registration},
    {"GET", "/v1/registrations/{tenant}/evidence", ROLES_EVIDENCE, list_evidence},
    {0},
};
