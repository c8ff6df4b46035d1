/* Bringing a person in without a private key ever being sent. The code is the seed of a key that
 * may sign one enrolment; the pool sees only its public half. */
#include "api/json/get.h"
#include "client/cli/connection/key_replacement.h"
#include "client/cli/connection/profile.h"
#include "client/cli/output/show.h"
#include "common/timestamp.h"

#define CONSOLE_LINK_S 900

static int send_invitation(struct cli *cli, json_t *body, json_t **result, struct error *err)
{
    private_key_auto key = {0};
    key_generate(&key);
    struct public_key public_key = key_public(&key);
    json_object_set_new(body, "public_key", json_string(public_key_text(&public_key).s));
    if (cli_send_body(cli, body, result, err) < 0)
        return -1;
    json_object_set_new(*result, "code", json_string(key_seed_text(&key).s));
    json_object_set_new(*result, "url", json_string(client_url(cli->client)));
    json_object_set_new(
        *result, "link",
        json_sprintf("%s/#/join/%s", client_url(cli->client), key_seed_text(&key).s));
    return 0;
}

static int invite(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = cli_body(cli);
    json_object_set_new(body, "withdraw_earlier", json_boolean(!cli_flag(cli, "--keep-earlier")));
    return send_invitation(cli, body, result, err);
}

static int invite_browser(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *me = NULL;
    if (client_call(cli->client, &(struct call){.target = "/v1/me", .key = cli->key}, &me, err) < 0)
        return -1;
    json_auto_t *body = json_pack("{sO ss}", "user", json_object_get(me, "id"), "expires_at",
                                  timestamp_text(cli->notation.now_s + CONSOLE_LINK_S).s);
    return send_invitation(cli, body, result, err);
}

static void show_invited(const struct cli *cli, const json_t *invitation)
{
    const char *lines[] = {
        "Send {user} one of these, privately. The code works once, until {expires_at} pool time:",
        "",
        "  gpupool join {url} {code}",
        "  {link}",
        "",
        "The code is not kept anywhere. To withdraw it: gpupool key revoke {public_key}",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        show_sentence(&cli->notation, COLUMNS({"Expires", "expires_at", CELL_TIME}), lines[i],
                      invitation);
}

static int join(struct cli *cli, json_t **result, struct error *err)
{
    private_key_auto invitation = {0};
    const char *name = cli_text(cli, "--profile");
    if (!key_parse_seed(cli_text(cli, "CODE"), &invitation))
        return fail_usage(err, "That is not a whole code. Copy all %d of its characters.",
                          KEY_TEXT_LENGTH);
    if ((name && profile_check_name(name, err) < 0) || cli_open(cli, cli_text(cli, "URL"), err) < 0)
        return -1;

    struct profile profile = {.url = client_url(cli->client),
                              .key_path = cli_text(cli, "--key"),
                              .ca_file = client_ca_file(cli->client)};
    json_auto_t *body = cli_body(cli), *user = NULL;
    if (key_replace(cli, &invitation, body, &profile.key_path, &user, err) < 0) {
        if (text_equal(err->code, "unknown_key"))
            return fail_with(err, err->kind, err->code,
                             "This pool does not accept that code: it was used, withdrawn or "
                             "mistyped, or has expired, or its maker has lost the right to "
                             "invite. Ask for a new invitation.");
        return -1;
    }

    const char *id = json_get_text(user, "id");
    if (profile_adopt(&cli->arena, name ? name : id ? id : "default", &profile, err) < 0)
        return -1;
    *result = json_pack("{sO ss ss ss}", "user", user, "profile", profile.name, "url", profile.url,
                        "key", profile.key_path);
    return 0;
}

static void show_joined(const struct cli *cli, const json_t *result)
{
    show_sentence(&cli->notation, NULL, "You have joined as {id} ({role}).",
                  json_object_get(result, "user"));
    show_sentence(&cli->notation, NULL, "Your key is in {key}. Keep it to yourself.", result);
    show_sentence(&cli->notation, NULL,
                  "The profile {profile} is now in use: try `gpupool whoami`.", result);
}

const struct command invitation_commands[] = {
    {
        "invite",
        "Make a one-time code for a person to join with",
        "gpupool invite researcher --name Researcher --role member --tenant lab",
        .notes = "With --name and --role it makes a new user. Without them it lets an existing "
                 "user add a key, as after losing one, and withdraws their earlier codes. A code "
                 "works only as long as the key that made it.",
        .route = "POST /v1/invitations",
        .options = OPTIONS(
            {"USER", VALUE_TEXT, "user", "the user's id", .required = true},
            {"--name NAME", VALUE_TEXT, "name", "a new user's full name"},
            {"--role ROLE", VALUE_TEXT, "role",
             "admin, reviewer, auditor, manager, member or provider"},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "the tenant of a manager or member"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "the provider that the user acts for"},
            {"--expires", VALUE_TIME, "expires_at",
             "when the code stops working (default: set by policy)"},
            {"--keep-earlier", VALUE_FLAG, NULL, "leave the user's earlier codes working"}),
        .run = invite,
        .show = show_invited,
    },
    {
        "console",
        "Print a link that signs a browser in as you",
        "gpupool console",
        .route = "POST /v1/invitations",
        .run = invite_browser,
        .done = "Open this in your browser within 15 minutes. It works once, so keep it to "
                "yourself:\n\n  {link}",
    },
    {
        "join",
        "Join a pool: make your key and save a profile",
        "gpupool join https://pool.example.org DhEx4mPle0fAnInv1tat1onC0deThatW0rksN0wheRE",
        .notes = "--profile names the new profile and --key its key's file, which is made unless "
                 "it exists. If the command is interrupted, run it again.",
        .route = "POST /v1/enrolments",
        .needs = NEEDS_NOTHING,
        .options =
            OPTIONS({"URL", VALUE_TEXT, NULL, "the pool's URL", .required = true},
                    {"CODE", VALUE_TEXT, NULL, "the code that you were sent", .required = true},
                    {"--label", VALUE_TEXT, "label", "a note on where the key is kept"}),
        .run = join,
        .show = show_joined,
    },
    {0},
};
