/* Signing up, and reviewing those who have. Evidence travels in a request of its own, which the
 * ledger never sees; the registration names it by a digest that is computed here. */
#include <sodium.h>

#include "api/crypto/evidence.h"
#include "api/json/fields.h"
#include "api/json/get.h"
#include "client/cli/connection/key_replacement.h"
#include "client/cli/connection/profile.h"
#include "client/cli/output/show.h"

static const struct column registration_columns[] = {
    {"Tenant", "tenant"},
    {"Name", "name"},
    {"Category", "category"},
    {"Grounds", "grounds"},
    {"State", "state"},
    {"Reason", "reason", .detail = true},
    {"Decided by", "decided_by", .detail = true},
    {"Evidence", "evidence", .detail = true},
    {"Submitted", "submitted_at", CELL_TIME},
    {"Expires unless verified", "expires_at", CELL_TIME, .detail = true},
    {"Eligible until", "eligible_until", CELL_TIME},
    {0},
};

/* Sends the evidence, then the row's request. If the evidence falls short, `*result` says how. */
static int claim(struct cli *cli, json_t **result, struct error *err)
{
    uint8_t random[EVIDENCE_SALT_BYTES];
    randombytes_buf(random, sizeof random);
    struct text salt = base64url_text(random, sizeof random);
    json_t *given = json_object_get(cli->values, "--fact");
    json_auto_t *facts = given ? json_incref(given) : json_object(), *assessment = NULL;
    json_auto_t *evidence = json_pack("{ss ss sO}", "category", cli_text(cli, "--category"), "salt",
                                      salt.s, "facts", facts);
    struct call call = {"POST", "/v1/evidence", evidence, cli->key};
    if (client_call(cli->client, &call, &assessment, err) < 0)
        return -1;
    if (!show_is_blank(json_object_get(assessment, "problems"))) {
        *result = json_incref(assessment);
        return fail_with(err, ERROR_REFUSED, "evidence_falls_short",
                         "Nothing was kept. Mend the facts and run the command again; `gpupool "
                         "categories` describes each.");
    }

    json_auto_t *body = cli_body(cli);
    json_object_set(body, "grounds", json_object_get(assessment, "grounds"));
    json_object_set_new(body, "evidence", json_string(evidence_digest(salt.s, facts).s));
    call = cli_request(cli, body);
    return client_call(cli->client, &call, result, err);
}

/* Finds what an earlier run made with this key, or else registers it. */
static int find_or_claim(struct cli *cli, json_t **result, struct error *err)
{
    buf_auto target = {0};
    buf_puts(&target, "/v1/registrations/");
    target_append_escaped(&target, cli_text(cli, "TENANT"));
    const struct call call = {.target = target.data, .key = cli->key};
    if (client_call(cli->client, &call, result, err) == 0) {
        show_line(stderr, "This key has registered already, so no evidence was sent. To send "
                          "some, run `gpupool registration amend`.");
        return 0;
    }
    if (err->kind == ERROR_NOT_FOUND || err->kind == ERROR_FORBIDDEN)
        return fail_usage(err, "That key is in use in this pool. Give --key a new file.");
    return text_equal(err->code, "unknown_key") ? claim(cli, result, err) : -1;
}

static int sign_up(struct cli *cli, json_t **result, struct error *err)
{
    const char *tenant = cli_text(cli, "TENANT"), *name = cli_text(cli, "--profile");
    if (!id_is_valid(tenant))
        return fail_usage(err, "TENANT must be an id: " ID_RULE ".");
    if ((name && profile_check_name(name, err) < 0) || cli_open(cli, cli_text(cli, "URL"), err) < 0)
        return -1;

    struct profile profile = {.url = client_url(cli->client),
                              .key_path = cli_text(cli, "--key"),
                              .ca_file = client_ca_file(cli->client)};
    struct hash pool = hash_of(profile.url, strlen(profile.url));
    const char *key_name = arena_printf(&cli->arena, "%s-%.8s", tenant, hash_hex(&pool).s);
    if (key_load_or_make(&cli->arena, key_name, &profile.key_path, &cli->loaded_key, err) < 0)
        return -1;
    cli->key = &cli->loaded_key;
    if (find_or_claim(cli, result, err) < 0 ||
        profile_adopt(&cli->arena, name ? name : tenant, &profile, err) < 0)
        return -1;
    json_object_set_new(*result, "profile", json_string(profile.name));
    json_object_set_new(*result, "key", json_string(profile.key_path));
    return 0;
}

static void show_claim(const struct cli *cli, const json_t *result)
{
    const json_t *problems = json_object_get(result, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        show_line(stdout, "%s", json_string_value(json_array_get(problems, i)));
    if (problems)
        return;
    show_sentence(&cli->notation, NULL,
                  "The registration of {tenant} is {state}. Follow it with `gpupool registration "
                  "show {tenant}`.",
                  result);
    if (json_object_get(result, "profile"))
        show_sentence(&cli->notation, NULL,
                      "The profile {profile} is now in use. Its key is in {key}: keep it to "
                      "yourself.",
                      result);
}

static void show_test(const json_t *test)
{
    if (json_array_size(test) == 0)
        show_line(stdout, "  by invitation only");
    for (size_t i = 0; i < json_array_size(test); i++) {
        const json_t *grounds = json_array_get(test, i), *needs = json_object_get(grounds, "needs");
        buf_auto line = {0};
        for (size_t j = 0; j < json_array_size(needs); j++)
            buf_printf(&line, "%s%s", j ? ", " : "",
                       json_get_text_or(json_array_get(needs, j), "text", ""));
        show_line(stdout, "  %s%s: %s", i ? "or " : "", json_get_text_or(grounds, "id", ""),
                  buf_text(&line));
    }
}

static void show_categories(const struct cli *cli, const json_t *result)
{
    const json_t *categories = json_object_get(result, "categories");
    for (size_t i = 0; i < json_array_size(categories); i++) {
        show_line(stdout, "%s", json_get_text_or(json_array_get(categories, i), "id", ""));
        show_test(json_object_get(json_array_get(categories, i), "test"));
    }
    putchar('\n');
    show_table(&cli->notation,
               COLUMNS({"Fact", "id"}, {"Kind", "kind"}, {"What to give", "description"},
                       {"Example", "example"}),
               json_object_get(result, "facts"));
    if (!json_is_true(json_object_get(result, "open")))
        show_line(stdout, "Registration is closed. Ask an administrator for an invitation.");
}

static void show_evidence(const struct cli *cli, json_t *evidence)
{
    json_t *facts = json_object_get(evidence, "facts"), *value;
    const char *fact;
    show_sentence(&cli->notation, COLUMNS({"Received", "received_at", CELL_TIME}),
                  "Evidence {digest}, received {received_at}. State: {state}.", evidence);
    json_object_foreach (facts, fact, value)
        show_line(stdout, "  %s: %s", fact, json_get_text_or(facts, fact, ""));
}

// clang-format off
#define TENANT_OPTION {"TENANT", VALUE_TEXT, "tenant", "the tenant's id", .required = true}
#define SEEN_OPTION \
    {"--evidence DIGEST", VALUE_TEXT, "evidence", "decide only if this is still its evidence"}
#define CLAIM_OPTIONS \
    {"--category CATEGORY", VALUE_TEXT, "category", "one from `gpupool categories`", .required = true}, \
    {"--fact", VALUE_PAIRS, NULL, "a fact that the category's test asks for"}
// clang-format on

const struct command registration_commands[] = {
    {
        "categories",
        "Show who may register, and what each must bring",
        "gpupool categories --url https://pool.example.org",
        .route = "GET /v1/categories",
        .needs = NEEDS_POOL,
        .show = show_categories,
    },
    {
        "register",
        "Sign an organisation up: make its key and save a profile",
        "gpupool register https://pool.example.org lab --name 'Speech Lab' --category academic "
        "--fact h-index=12",
        .notes = "--profile names the new profile and --key its key's file, which is made unless "
                 "it exists. If the command is interrupted, run it again. The id and the name "
                 "enter the ledger; the facts do not, and can be erased.",
        .route = "POST /v1/registrations",
        .other_routes = "POST /v1/evidence",
        .needs = NEEDS_NOTHING,
        .options = OPTIONS({"URL", VALUE_TEXT, NULL, "the pool's URL", .required = true},
                           {"TENANT", VALUE_TEXT, "id", "an id for the tenant", .required = true},
                           {"--name NAME", VALUE_TEXT, "name", "its full name", .required = true},
                           CLAIM_OPTIONS),
        .run = sign_up,
        .show = show_claim,
    },
    {
        "registration amend",
        "Send new evidence, to mend a registration or renew eligibility",
        "gpupool registration amend lab --category academic --fact citations=400",
        .notes = "Give every fact again: the new evidence stands alone.",
        .route = "POST /v1/registrations/{tenant}/amend",
        .options = OPTIONS(TENANT_OPTION, CLAIM_OPTIONS),
        .run = claim,
        .show = show_claim,
    },
    {
        "registration list",
        "List registrations",
        "gpupool registration list --state pending",
        .route = "GET /v1/registrations",
        .options =
            OPTIONS({"--state STATE", VALUE_TEXT, "state", "pending, verified, refused or expired"},
                    SEARCH_OPTION),
        .empty = "No registrations found.",
        .columns = registration_columns,
    },
    {
        "registration show",
        "Show where a registration stands",
        "gpupool registration show lab",
        .route = "GET /v1/registrations/{tenant}",
        .options = OPTIONS(TENANT_OPTION),
        .columns = registration_columns,
    },
    {
        "registration evidence",
        "Read a registration's evidence",
        "gpupool registration evidence lab",
        .route = "GET /v1/registrations/{tenant}/evidence",
        .options = OPTIONS(TENANT_OPTION),
        .empty = "No evidence is kept: it was erased, or the registration expired.",
        .each = show_evidence,
    },
    {
        "registration verify",
        "Accept a registration's evidence",
        "gpupool registration verify lab",
        .route = "POST /v1/registrations/{tenant}/verify",
        .options = OPTIONS(TENANT_OPTION, SEEN_OPTION),
        .done = "Verified {tenant}. It may apply for quotas until {eligible_until}.",
        .columns = registration_columns,
    },
    {
        "registration refuse",
        "Refuse a registration, with a reason that the applicant sees",
        "gpupool registration refuse lab --reason 'The index lists no such author.'",
        .notes = "The reason enters the ledger for good, so do not quote the evidence in it.",
        .route = "POST /v1/registrations/{tenant}/refuse",
        .options =
            OPTIONS(TENANT_OPTION, {"--reason TEXT", VALUE_TEXT, "reason", "why", .required = true},
                    SEEN_OPTION),
        .done = "Refused {tenant}. Its manager may send new evidence.",
    },
    {
        "registration erase",
        "Erase a registration's evidence for good",
        "gpupool registration erase lab",
        .notes = "A verified tenant stays eligible, and its ids still cannot register again.",
        .route = "POST /v1/registrations/{tenant}/evidence/erase",
        .options = OPTIONS(TENANT_OPTION),
        .done = "The pool keeps no evidence of {tenant}.",
    },
    {0},
};
