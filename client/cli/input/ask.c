#include "client/cli/input/ask.h"

#include <strings.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/cli/output/failure.h"
#include "client/cli/output/show.h"

#define WARNINGS_SHOWN_MAX 20

bool ask_is_possible(const struct cli *cli)
{
    return !cli->json && !cli_flag(cli, "--yes") && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

int ask_to_go_ahead(const char *question, struct error *err)
{
    char line[80] = "";
    fflush(stdout);
    fprintf(stderr, "%s [y/N] ", question);
    if (fgets(line, sizeof line, stdin))
        line[strcspn(line, "\r\n")] = '\0';
    if (strcasecmp(line, "y") == 0 || strcasecmp(line, "yes") == 0)
        return 0;
    return fail_with(err, ERROR_CONFLICT, "declined", "Nothing was done.");
}

static void add_warnings(json_t *all, const json_t *reply, const char *about)
{
    const json_t *warning;
    size_t i;
    json_array_foreach (json_object_get(reply, "warnings"), i, warning)
        json_array_append_new(
            all, json_sprintf("%s%s%s", about, *about ? ": " : "", json_string_value(warning)));
}

/* With those of an import's rows. */
static json_t *warnings_of(const json_t *reply)
{
    json_t *all = json_array(), *row;
    size_t i;
    add_warnings(all, reply, "");
    json_array_foreach (json_object_get(reply, "rows"), i, row)
        add_warnings(all, row, json_get_text_or(row, "id", ""));
    return all;
}

static void print_warnings(const struct cli *cli, const json_t *warnings)
{
    size_t count = json_array_size(warnings);
    for (size_t i = 0; i < count && i < WARNINGS_SHOWN_MAX; i++) {
        buf_auto sentence = {0};
        failure_reword(&sentence, cli, json_string_value(json_array_get(warnings, i)));
        show_line(stderr, "Warning: %s", buf_text(&sentence));
    }
    if (count > WARNINGS_SHOWN_MAX)
        show_line(stderr, "There are %zu more warnings. --json gives them all.",
                  count - WARNINGS_SHOWN_MAX);
}

size_t ask_show_warnings(const struct cli *cli, const json_t *reply)
{
    json_auto_t *warnings = warnings_of(reply);
    print_warnings(cli, warnings);
    return json_array_size(warnings);
}

int ask_and_send(struct cli *cli, const struct call *call, json_t **result, struct error *err)
{
    json_auto_t *trial = NULL, *foreseen = NULL;
    if (option_named(cli->command->options, "--yes") && ask_is_possible(cli) &&
        !strchr(call->target, '?')) {
        struct call dry_run = cli_dry_run(cli, *call);
        if (client_call(cli->client, &dry_run, &trial, err) < 0)
            return -1;
        foreseen = warnings_of(trial);
        print_warnings(cli, foreseen);
        if (json_array_size(foreseen) > 0 && ask_to_go_ahead("Go ahead?", err) < 0)
            return -1;
    }
    if (client_call(cli->client, call, result, err) < 0)
        return -1;
    json_auto_t *warnings = warnings_of(*result);
    if (!json_equal(warnings, foreseen))
        print_warnings(cli, warnings);
    return 0;
}
