/* gpupoold's commands and their options. It exits with 0 when done, 1 on failure and 2 on wrong
 * usage. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/timestamp.h"
#include "daemon/commands/arguments.h"
#include "daemon/commands/commands.h"

/* What the rows below fill. */
static struct init_options init = {.rehearsal_s = NONE};
static struct serve_options serve;
static struct backup_options backup = {.keep = NONE};
static struct restore_options restore;
static const char *checked_data;

static int read_time(const struct option_spec *option, const char *text, struct error *err)
{
    if (!timestamp_parse(text, option->value))
        return fail_usage(err, "%s takes a time with its offset, such as 2026-03-02T00:00:00Z.",
                          option_name(option).s);
    return 0;
}

static int read_address(const struct option_spec *option, const char *text, struct error *err)
{
    if (!listen_parse(text, option->value))
        return fail_usage(err, "%s takes HOST:PORT, such as 127.0.0.1:8470.",
                          option_name(option).s);
    return 0;
}

static int read_no_limit(const struct option_spec *option, const char *text, struct error *err)
{
    (void)text;
    (void)err;
    *(struct limit_settings *)option->value =
        (struct limit_settings){NONE, NONE, NONE, NONE, NONE, NONE};
    return 0;
}

static int read_proxy(const struct option_spec *option, const char *text, struct error *err)
{
    struct address *proxy = option->value;

    if (!address_parse(text, proxy) || IN6_IS_ADDR_UNSPECIFIED(&proxy->ip))
        return fail_usage(err, "%s takes one IP address, such as 10.0.0.2.", option_name(option).s);
    return 0;
}

static int read_log_level(const struct option_spec *option, const char *text, struct error *err)
{
    for (enum log_level level = 0; log_level_names[level]; level++)
        if (text_equal(log_level_names[level], text)) {
            *(enum log_level *)option->value = level;
            return 0;
        }
    return fail_usage(err, "%s takes error, warning or info.", option_name(option).s);
}

static int read_admin_key(const struct option_spec *option, const char *text, struct error *err)
{
    struct init_options *options = option->value;
    struct public_key key;

    if (!public_key_parse(text, &key) || !public_key_is_valid(&key))
        return fail_usage(err, "--admin-key takes an Ed25519 public key: 32 bytes in base64url "
                               "without padding, which is 43 characters.");
    if (options->admin_key_count == ADMIN_KEYS_MAX)
        return fail_usage(err, "Give at most %d keys now, and add the others later.",
                          ADMIN_KEYS_MAX);
    for (size_t i = 0; i < options->admin_key_count; i++)
        if (text_equal(options->admin_keys[i], text))
            return fail_usage(err, "--admin-key %s is given twice.", text);
    options->admin_keys[options->admin_key_count++] = text;
    return 0;
}

// clang-format off
#define DATA_OPTION(into) {"--data DIR", .help = "the pool's directory", .required = true, \
                           .read = option_read_text, .value = (into)}
// clang-format on

static const struct option_spec init_rows[] = {
    DATA_OPTION(&init.data),
    {"--rehearsal TIME",
     .help = "a pool for practice, whose clock starts at TIME and moves only when an administrator "
             "moves it",
     .read = read_time, .value = &init.rehearsal_s},
    {"--policy FILE", .help = "the programme's rules (default: IndiaAI)", .read = option_read_text,
     .value = &init.policy_file},
    {"--encoding NAME", .help = "that of the policy file", .read = option_read_text,
     .value = &init.encoding, .otherwise = "UTF-8"},
    {"--admin-key PUBLIC",
     .help = "an administrator's public key; may be repeated (default: make one, in DIR/admin.pem)",
     .read = read_admin_key, .value = &init},
    {0},
};

static int run_init(struct error *err)
{
    return command_init(&init, err);
}

static const struct option_spec serve_rows[] = {
    DATA_OPTION(&serve.data),
    {"--listen HOST:PORT", .help = "where to serve; port 0 picks a free one", .read = read_address,
     .value = &serve.address, .otherwise = "127.0.0.1:8470"},
    {"--allow-plain-http", VALUE_FLAG,
     .help = "let it listen beyond loopback, although it does not speak TLS",
     .read = option_read_flag, .value = &serve.allows_plain_http},
    {"--trusted-proxy ADDRESS",
     .help =
         "the peer whose X-Forwarded-For and X-Request-Id are believed (default: any on loopback)",
     .read = read_proxy, .value = &serve.trusted_proxy},
    {"--metrics-listen HOST:PORT",
     .help = "where to serve /metrics for Prometheus (default: nowhere)", .read = read_address,
     .value = &serve.metrics_address},
    {"--log-level LEVEL", .help = "error, warning, or info, which logs every request",
     .read = read_log_level, .value = &serve.log_level, .otherwise = "info"},
    {"--rate-limit N",
     .help = "requests a second for each key, of which 30 seconds' worth may come at once",
     .read = option_read_count, .value = &serve.limits.key_requests_per_s, .otherwise = "2000",
     .max = 1000000},
    {"--address-rate-limit N", .help = "the same for each address", .read = option_read_count,
     .value = &serve.limits.address_requests_per_s, .otherwise = "3000", .max = 1000000},
    {"--address-connections N", .help = "connections of each address but the trusted proxy's",
     .read = option_read_count, .value = &serve.limits.address_connections, .otherwise = "2000",
     .max = 1000000},
    {"--address-registrations N", .help = "registrations an hour from each address",
     .read = option_read_count, .value = &serve.limits.address_registrations_per_hour,
     .otherwise = "20", .max = 1000000},
    {"--queued-jobs N", .help = "jobs that each tenant may have queued", .read = option_read_count,
     .value = &serve.limits.tenant_queued_jobs, .otherwise = "100000", .max = 100000000},
    {"--daily-mib N", .help = "MiB that each tree of tenants may add to the records in a day",
     .read = option_read_count, .value = &serve.limits.tenant_daily_mib, .otherwise = "128",
     .max = 1000000},
    {"--no-rate-limit", VALUE_FLAG,
     .help = "lift the six limits above, but for any that is given after this",
     .read = read_no_limit, .value = &serve.limits},
    {"--request-timeout SECONDS", .help = "the time allowed to send a request",
     .read = option_read_count, .value = &serve.request_timeout_s, .otherwise = "30",
     .max = HOUR_S},
    {"--notice-hook COMMAND", .help = "run it for each notice, given as JSON on its input",
     .read = option_read_text, .value = &serve.hook.command.line},
    {"--notice-timeout SECONDS", .help = "the time allowed for one run of it",
     .read = option_read_count, .value = &serve.hook.command.timeout_s, .otherwise = "30",
     .max = HOUR_S},
    {"--notice-tries N", .help = "runs for one notice before giving up", .read = option_read_count,
     .value = &serve.hook.tries, .otherwise = "8", .max = 10000},
    {0},
};

static int run_serve(struct error *err)
{
    return command_serve(&serve, err);
}

static int run_check(struct error *err)
{
    return command_check(checked_data, err);
}

static const struct option_spec backup_rows[] = {
    DATA_OPTION(&backup.data),
    {"--to FOLDER", .help = "where backups are kept", .read = option_read_text,
     .value = &backup.folder, .required = true, .may_be_bare = true},
    {"--keep N",
     .help =
         "afterwards, keep this pool's newest N backups there, and any with entries that it lacks",
     .read = option_read_count, .value = &backup.keep, .max = 1000000},
    {0},
};

static int run_backup(struct error *err)
{
    return command_backup(&backup, err);
}

static const struct option_spec restore_rows[] = {
    {"--from BACKUP",
     .help = "a backup, a folder of them to take the longest ledger from, or a database alone",
     .read = option_read_text, .value = &restore.from, .required = true, .may_be_bare = true},
    DATA_OPTION(&restore.data),
    {"--key-file FILE", .help = "the pool's ledger.key, for a database alone",
     .read = option_read_text, .value = &restore.key_file},
    {"--replace", VALUE_FLAG, .help = "if DIR holds a pool, set it aside in DIR/replaced-*",
     .read = option_read_flag, .value = &restore.replaces},
    {0},
};

static int run_restore(struct error *err)
{
    return command_restore(&restore, err);
}

static int run_routes(struct error *err)
{
    (void)err;
    command_routes();
    return 0;
}

static const struct daemon_command commands[] = {
    {"init", "Make a new pool", "gpupoold init --data practice --rehearsal 2026-03-02T00:00:00Z",
     run_init, init_rows, "It never overwrites a pool."},
    {"serve", "Serve a pool until SIGTERM or SIGINT", "gpupoold serve --data practice", run_serve,
     serve_rows, "When told to stop, it first answers all that it has accepted."},
    {"check", "Compare every table with a replay of the ledger", "gpupoold check --data practice",
     run_check, OPTIONS(DATA_OPTION(&checked_data)), "The pool may be served meanwhile."},
    {"backup", "Make a verified backup of a pool and its ledger key",
     "gpupoold backup --data practice --to backups --keep 14", run_backup, backup_rows,
     "The pool may be served meanwhile. Each backup is a new directory in FOLDER. The word --to "
     "may be left out."},
    {"restore", "Verify a backup and make a pool of it",
     "gpupoold restore --from backups --data restored", run_restore, restore_rows,
     "It deletes nothing, and refuses a directory that is being served. The word --from may be "
     "left out."},
    {"routes", .run = run_routes},
    {0},
};

int main(int argc, char **argv)
{
    const struct daemon_command *command;
    struct error err;

    if (arguments_read(argv + (argc > 0), commands, &command, &err) < 0) {
        fprintf(stderr, "gpupoold: %s See gpupoold --help.\n", err.detail);
        return EXIT_USAGE;
    }
    /* A closed connection and a file that may grow no more are errors to handle, not to die of. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (command && command->run(&err) < 0) {
        fprintf(stderr, "gpupoold: %s\n", err.detail);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
