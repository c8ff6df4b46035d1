/* Making keys, and telling the pool which ones to accept. No key's file is ever overwritten. */
#include "api/json/fields.h"
#include "client/cli/connection/key_replacement.h"
#include "client/cli/connection/profile.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

static const struct column key_columns[] = {
    {"Public key", "public_key"},
    {"User", "user"},
    {"Kind", "kind"},
    {"Label", "label"},
    {"State", "state"},
    {"Enrolled by", "enrolled_by"},
    {"Created", "created_at", CELL_TIME},
    {"Expires", "expires_at", CELL_TIME},
    {"Last used", "last_used_at", CELL_TIME},
    {0},
};

static json_t *public_key_result(struct public_key key)
{
    return json_pack("{ss}", "public_key", public_key_text(&key).s);
}

static int generate(struct cli *cli, json_t **result, struct error *err)
{
    private_key_auto key = {0};
    key_generate(&key);
    if (text_equal(cli_text(cli, "FILE"), "-"))
        return fail_usage(err, "Name a file: a private key is never printed.");
    if (key_create_file(cli_text(cli, "FILE"), &key, err) < 0)
        return -1;
    *result = public_key_result(key_public(&key));
    return 0;
}

static int print_public(struct cli *cli, json_t **result, struct error *err)
{
    const char *path = cli_text(cli, "FILE"), *url;
    if (!path && cli_login(cli, true, &url, err) < 0)
        return -1;
    if (!path && !cli->key_path)
        return fail_usage(err, "Name the key's file.");
    struct public_key key;
    if (public_key_load(path ? path : cli->key_path, &key, err) < 0)
        return -1;
    *result = public_key_result(key);
    return 0;
}

/* Points this pool's profiles that used the old key at the new one, and lists their names. */
static int move_profiles(struct cli *cli, const char *new_path, json_t *names, struct error *err)
{
    struct profile *profile;
    if (profile_load_all(&cli->arena, &profile, err) < 0)
        return -1;
    for (; profile->name; profile++) {
        if (!text_equal(profile->url, client_url(cli->client)) ||
            !profile_same_file(profile->key_path, cli->key_path))
            continue;
        profile->key_path = new_path;
        if (profile_save(&cli->arena, profile, err) < 0)
            return -1;
        json_array_append_new(names, json_string(profile->name));
    }
    return 0;
}

static int rotate(struct cli *cli, json_t **result, struct error *err)
{
    const char *path = cli_text(cli, "--output");
    struct public_key old = key_public(cli->key), new;
    json_auto_t *body = cli_body(cli), *user = NULL;
    json_object_set_new(body, "replaces", json_string(public_key_text(&old).s));
    if (key_replace(cli, cli->key, body, &path, &user, err) < 0 ||
        public_key_load(path, &new, err) < 0)
        return -1;

    json_t *profiles = json_array();
    *result = json_pack("{ss ss sO so? so}", "public_key", public_key_text(&new).s, "replaces",
                        public_key_text(&old).s, "user", json_object_get(user, "id"), "file",
                        json_string(path), "profiles", profiles);
    return move_profiles(cli, path, profiles, err);
}

static void show_rotated(const struct cli *cli, const json_t *result)
{
    show_sentence(&cli->notation, NULL, "The old key is revoked. The new one is in {file}.",
                  result);
    show_sentence(&cli->notation, NULL,
                  show_is_blank(json_object_get(result, "profiles"))
                      ? "From now on, give that file as --key or GPUPOOL_KEY."
                      : "These profiles now use it: {profiles}.",
                  result);
}

static const struct column enrolled_columns[] = {
    {"Public key", "public_key"},
    {"User", "user"},
    {"Label", "label"},
    {"Created", "created_at", CELL_TIME},
    {0},
};

/* On a terminal, the keys that go with it are shown first, and no others are revoked. */
static int revoke_key(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = cli_body(cli), *trial = NULL;
    if (cli_flag(cli, "--with-enrolled") && ask_is_possible(cli)) {
        struct call call = cli_dry_run(cli, cli_request(cli, body));
        if (client_call(cli->client, &call, &trial, err) < 0)
            return -1;
        json_t *enrolled = json_object_get(trial, "enrolled");
        if (!show_is_blank(enrolled)) {
            show_table_on(stderr, &cli->notation, enrolled_columns, enrolled);
            if (ask_to_go_ahead("Revoke these too?", err) < 0)
                return -1;
        }
        json_object_set_new(body, "seen", json_pack("{s{sO}}", "reply", "enrolled", enrolled));
    }
    return cli_send_body(cli, body, result, err);
}

static void show_revoked(const struct cli *cli, const json_t *key)
{
    const json_t *enrolled = json_object_get(key, "enrolled");
    show_sentence(&cli->notation, NULL, "The {kind} {public_key} of {user} is {state}.", key);
    if (show_is_blank(enrolled))
        return;
    show_line(stdout, "%s",
              cli_flag(cli, "--with-enrolled") ? "So are these, which came of it:"
                                               : "These came of it, and still work. To revoke "
                                                 "them, run this again with --with-enrolled.");
    show_table(&cli->notation, enrolled_columns, enrolled);
}

const struct command key_commands[] = {
    {
        "key generate",
        "Make a private key, and print its public key",
        "gpupool key generate laptop.pem",
        .needs = NEEDS_NOTHING,
        .options = OPTIONS({"FILE", VALUE_PATH, NULL, "a new file for the key", .required = true}),
        .run = generate,
        .done = "{public_key}",
    },
    {
        "key public",
        "Print the public key of a key's file",
        "gpupool key public laptop.pem",
        .needs = NEEDS_NOTHING,
        .options = OPTIONS({"FILE", VALUE_PATH, NULL, "the file (default: your key)"}),
        .run = print_public,
        .done = "{public_key}",
    },
    {
        "key list",
        "List keys and invitations",
        "gpupool key list --user researcher",
        .route = "GET /v1/keys",
        .fixed = "{\"with_last_use\": true}",
        .options = OPTIONS({"--user USER", VALUE_TEXT, "user", "only this user's"},
                           {"--active", VALUE_FLAG, "active",
                            "leave out those that are revoked, used or expired"}),
        .empty = "No keys found. `gpupool invite` lets a user make one.",
        .columns = key_columns,
    },
    {
        "key add",
        "Have the pool accept another key",
        "gpupool key add " EXAMPLE_KEY " --label laptop",
        .route = "POST /v1/keys",
        .options = OPTIONS(
            {"PUBLIC_KEY", VALUE_PUBLIC_KEY, "public_key", "the key to accept", .required = true},
            {"--user USER", VALUE_TEXT, "user", "whose key it is (default: yours)"},
            {"--label", VALUE_TEXT, "label", "a note on where the key is kept"},
            {"--replaces", VALUE_PUBLIC_KEY, "replaces", "a key to revoke in the same step"}),
        .done = "{user} can now sign with {public_key}.",
    },
    {
        "key rotate",
        "Replace your key with a new one",
        "gpupool key rotate --label laptop",
        .notes = "The old key is revoked in the same step, and profiles that used it move to the "
                 "new one. Unused invitations that it made stop working. If the command is "
                 "interrupted, run it again.",
        .route = "POST /v1/keys",
        .options =
            OPTIONS({"--output", VALUE_PATH, NULL,
                     "the new key's file, made unless it exists (default: beside your profiles)"},
                    {"--label", VALUE_TEXT, "label", "a note on where the key is kept"}),
        .keeps_output = true,
        .run = rotate,
        .show = show_rotated,
    },
    {
        "key revoke",
        "Revoke a key, or withdraw an invitation",
        "gpupool key revoke " EXAMPLE_KEY,
        .route = "POST /v1/keys/{key}/revoke",
        .options = OPTIONS({"PUBLIC_KEY", VALUE_PUBLIC_KEY, "key", "a key from `gpupool key list`",
                            .required = true},
                           {"--with-enrolled", VALUE_FLAG, "with_enrolled",
                            "also revoke the keys that came of it, as after a theft"},
                           YES_OPTION),
        .run = revoke_key,
        .show = show_revoked,
    },
    {0},
};
