/* A command is a row. Parsing, the request, help, tables and --json all follow from it, so a plain
 * route needs no code. To add a noun, write its rows in commands/ and name them in nouns.c. */
#pragma once

#include "api/sheets/sheet.h"
#include "client/lib/client.h"
#include "common/arena.h"
#include "common/options/option.h"

enum cell_type {
    CELL_TEXT, /* also booleans and lists */
    CELL_COUNT,
    CELL_MONEY,
    CELL_PERCENT,
    CELL_GPU_HOURS, /* from GPU-seconds */
    CELL_DURATION,
    CELL_TIME,
    CELL_COMMAND, /* an array of words, quoted as for a shell */
    CELL_NODES,   /* [{name, gpus}] */
};

struct column {
    const char *heading, *field;
    enum cell_type type;
    bool detail;               /* shown for one record, left out of lists */
    const struct column *rows; /* the field is a list, shown as a table of its own */
};

/* Lists of columns and commands end with a zeroed row. */
#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})

/* The options of lists that people browse. */
// clang-format off
#define SEARCH_OPTION {"--search TEXT", VALUE_TEXT, "search", "only those with this in an id or name"}
#define ORDER_OPTION {"--order ORDER", VALUE_TEXT, "order", "oldest (the default) or newest first"}
/* That of every command that reads a user's text file. */
#define ENCODING_OPTION {"--encoding NAME", VALUE_TEXT, NULL, "of files that are not UTF-8, such as windows-1252"}
// clang-format on

/* Options that people expect from other tools, and what to tell them. */
struct absent_options {
    const char *names; /* with spaces between */
    const char *instead;
};

struct cli;

struct command {
    const char *name; /* "submit" or "quota show" */
    const char *summary, *example;
    const char *notes; /* a paragraph more for --help */
    const struct option_spec *options;
    const struct absent_options *absent; /* ends with a zeroed row */
    const struct sheet_column *sheet;    /* the columns of its FILE, for sheet.h */

    const char *route;        /* "GET /v1/quotas/{quota}" */
    const char *other_routes; /* that its own function may call instead, with commas between */
    const char *fixed;        /* JSON that is always in the body or the query */
    enum {
        NEEDS_KEY,
        NEEDS_POOL,
        NEEDS_NOTHING
    } needs;
    bool keeps_output; /* it never replaces the file of --output, which may so be a key */
    /* Replaces cli_send. `*result` is what --json prints, even if the function then fails. */
    int (*run)(struct cli *cli, json_t **result, struct error *err);

    /* For people, the result is shown by the first of these that is set. */
    void (*show)(const struct cli *cli, const json_t *result);
    const char *done;  /* a sentence, in which {field} is written as its column says */
    const char *empty; /* marks a list: its pages are followed, and this is said of an empty one */
    const struct column *columns;
    /* For a list: rewords an item for `columns`, or if there are none prints it. */
    void (*each)(const struct cli *cli, json_t *item);
};

struct noun {
    const char *heading;
    const struct command *commands;
};

extern const struct noun nouns[];

/* One run of the program. */
struct cli {
    const struct command *command;
    bool json; /* standard output is for the result alone */
    struct arena arena;
    json_t *given;      /* by option's name, as typed */
    json_t *values;     /* by option's name, parsed */
    int failure_status; /* if set, the exit status of a failure */
    json_t *list_end;   /* what follows the items of a list that is being printed as JSON */

    /* Set before the command runs, as far as it `needs` them. */
    struct client *client;
    const json_t *info;
    struct notation notation;
    const char *key_path;
    const struct private_key *key; /* NULL, or `loaded_key` */
    struct private_key loaded_key;
};

/* An option's value, by its name ("--model", "TRACE"): NULL, `otherwise` or false if not given. */
const char *cli_text(const struct cli *cli, const char *name);
int64_t cli_integer(const struct cli *cli, const char *name, int64_t otherwise);
bool cli_flag(const struct cli *cli, const char *name);
const char *cli_encoding(const struct cli *cli);

/* For a command that only sometimes needs a pool. Signs from then on if `with_key`. */
int cli_connect(struct cli *cli, bool with_key, struct error *err);
/* Its two steps: finding `*url` and `key_path`, which may stay NULL, and learning of the pool. */
int cli_login(struct cli *cli, bool with_key, const char **url, struct error *err);
int cli_open(struct cli *cli, const char *url, struct error *err);
/* The part of cli_open that sends nothing: sets `client`, with the CA file that goes with `url`. */
int cli_make_client(struct cli *cli, const char *url, struct error *err);

/* The body that the row and the options make. The caller owns it. */
json_t *cli_body(const struct cli *cli);
/* The row's request, with `body`. It lasts as long as `cli`. */
struct call cli_request(struct cli *cli, const json_t *body);
/* The same write, to be tried and not done. */
struct call cli_dry_run(struct cli *cli, struct call call);
/* Sends the row's request with the row's body. A list is printed at once, and has no result. */
int cli_send(struct cli *cli, json_t **result, struct error *err);
/* The same, with a body that the command has added to. */
int cli_send_body(struct cli *cli, const json_t *body, json_t **result, struct error *err);
/* A `run` for a route whose reply is a file: streams it to --output or standard output. */
int cli_download(struct cli *cli, json_t **result, struct error *err);
int cli_download_sized(struct cli *cli, json_t **result, struct download_size *size,
                       struct error *err);
#define DOWNLOAD_DONE "Wrote {bytes} bytes to {file}."

/* For examples: a public key whose private half nobody kept. */
#define EXAMPLE_KEY "24AAlZHa8RsZlJ2wku-jAiNyyR3wzPtDU4WkLsnRi0c"
