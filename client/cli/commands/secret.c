/* Secrets. A value is never an argument, and is never echoed or printed. */
#include <errno.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "api/limits.h"
#include "client/cli/output/show.h"
#include "common/text_file.h"

/* Room for the longest value in UTF-16, with its line's ending. */
#define FILE_MAX_BYTES ((size_t)4 * SECRET_MAX_BYTES)
#define TERMINAL_LINE_BYTES 4095 /* Linux drops the rest of a longer line */

static struct termios usual_terminal;

static void restore_and_die(int signal_number)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static int prompt(const char *name, struct buf *value, struct error *err)
{
    tcgetattr(STDIN_FILENO, &usual_terminal);
    struct termios quiet = usual_terminal;
    quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    signal(SIGINT, restore_and_die);
    signal(SIGTERM, restore_and_die);
    if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet) < 0)
        return fail_usage(err, "This terminal cannot hide what you type. Use --file.");
    show_line(stderr, "Type or paste the value of %s. It will not be shown.", name);
    for (int c; (c = getchar()) != EOF && c != '\n';)
        buf_putc(value, (char)c);
    /* Flushing keeps the further lines of a paste from reaching the shell. */
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_terminal);
    if (value->length >= TERMINAL_LINE_BYTES)
        return fail_usage(err, "That is too long for a terminal. Use --file.");
    return 0;
}

/* An editor or `echo` ends a token with a newline that is no part of it. A value of several lines,
 * such as a key, needs its last one. */
static size_t length_without_ending(const struct buf *value)
{
    size_t first_line = strcspn(buf_text(value), "\r\n");
    const char *rest = buf_text(value) + first_line;
    return rest[strspn(rest, "\r\n")] ? value->length : first_line;
}

static int read_value(const struct cli *cli, json_t *body, struct error *err)
{
    buf_auto value = {0};
    const char *path = cli_text(cli, "--file");
    if (path && !text_equal(path, "-") && access(path, R_OK) < 0)
        return fail_system(err, "Cannot read the file that --file names: %s.", strerror(errno));
    text_file_auto file = {path ? path : "-", cli_encoding(cli)};
    int result = !path && isatty(STDIN_FILENO)
                     ? prompt(cli_text(cli, "NAME"), &value, err)
                     : text_file_whole(&file, FILE_MAX_BYTES, &value, err);
    size_t length = length_without_ending(&value);
    if (result == 0 && (length == 0 || length > SECRET_MAX_BYTES ||
                        json_object_set_new(body, "value", json_stringn(value.data, length)) < 0))
        result = fail_with(err, ERROR_MALFORMED, "bad_secret",
                           "A secret must be text of 1 to %d bytes.", SECRET_MAX_BYTES);
    if (value.data)
        explicit_bzero(value.data, value.length);
    return result;
}

static int send_change(struct cli *cli, json_t *body, json_t **result, struct error *err)
{
    json_auto_t *list = NULL;
    if (client_call(cli->client, &(struct call){.target = "/v1/secrets?limit=1", .key = cli->key},
                    &list, err) < 0)
        return -1;
    json_object_set(body, "version", json_object_get(list, "version"));
    return cli_send_body(cli, body, result, err);
}

static int set_secret(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = json_object();
    if (strchr(cli_text(cli, "NAME"), '='))
        return fail_usage(err, "Give the name alone. Others can see a command line, so the value "
                               "comes from a prompt, standard input or --file.");
    return read_value(cli, body, err) < 0 ? -1 : send_change(cli, body, result, err);
}

static int remove_secret(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = json_object();
    return send_change(cli, body, result, err);
}

#define NAME_OPTION                                                                                \
    {                                                                                              \
        "NAME", VALUE_TEXT, "secret", "the variable that a job finds it in", .required = true      \
    }

const struct command secret_commands[] = {
    {
        "secret set",
        "Store or replace a secret for your jobs",
        "gpupool secret set HF_TOKEN",
        "It asks for the value, or reads it from standard input. Only your own jobs can name it, "
        "and you cannot read it back.",
        .route = "PUT /v1/secrets/{secret}",
        .options = OPTIONS(NAME_OPTION, {"--file", VALUE_PATH, NULL, "read the value from here"},
                           ENCODING_OPTION),
        .run = set_secret,
        .done = "{name} is stored. Give it to a job with `--secret {name}`.",
    },
    {
        "secret list",
        "List the names of your secrets",
        "gpupool secret list",
        .route = "GET /v1/secrets",
        .empty = "You have no secrets. `gpupool secret set NAME` stores one.",
        .columns = COLUMNS({"Name", "name"}, {"First set", "created_at", CELL_TIME},
                           {"Last set", "updated_at", CELL_TIME}),
    },
    {
        "secret remove",
        "Erase a secret",
        "gpupool secret remove HF_TOKEN",
        .route = "POST /v1/secrets/{secret}/remove",
        .options = OPTIONS(NAME_OPTION),
        .run = remove_secret,
        .done = "{name} is erased. A running job keeps its copy; one that has yet to start fails.",
    },
    {0},
};
