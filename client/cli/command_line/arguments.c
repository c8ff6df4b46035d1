#include "client/cli/command_line/arguments.h"

#include "client/cli/command_line/suggest.h"
#include "common/options/command_line.h"

const struct option_spec common_options[] = {
    {"--url URL", VALUE_TEXT, NULL, "the pool (or GPUPOOL_URL)"},
    {"--key", VALUE_PATH, NULL, "your private key (or GPUPOOL_KEY)"},
    {"--ca-file", VALUE_PATH, NULL,
     "the pool's private certificate authority (or GPUPOOL_CA_FILE)"},
    {"--profile NAME", VALUE_TEXT, NULL, "a saved pool and key (or GPUPOOL_PROFILE)"},
    {"--json", VALUE_FLAG, NULL, "print one JSON value, for failures too"},
    {"--help", VALUE_FLAG, NULL, "describe the command"},
    {0},
};

static const struct option_spec list_options[] = {
    {"--limit", VALUE_INTEGER, NULL, "print at most this many"},
    {0},
};

bool command_is_paged(const struct command *command)
{
    return command->empty && !command->run;
}

void command_add_options(const struct command *command, struct option_table *table)
{
    option_table_add(table, command->options);
    if (command_is_paged(command))
        option_table_add(table, list_options);
}

const struct command *command_named(const char *name)
{
    FOR_EACH_COMMAND (command)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

bool command_is_under(const struct command *command, const char *word)
{
    return text_starts_with(command->name, word) && command->name[strlen(word)] == ' ';
}

static int fail_without_verb(const char *noun, struct error *err)
{
    buf_auto verbs = {0};
    FOR_EACH_COMMAND (command)
        if (command_is_under(command, noun))
            buf_printf(&verbs, "%s%s", verbs.length ? ", " : "", strchr(command->name, ' ') + 1);
    return fail_usage(err, "`gpupool %s` needs one of: %s.", noun, buf_text(&verbs));
}

static bool is_noun(const char *word)
{
    FOR_EACH_COMMAND (command)
        if (command_is_under(command, word))
            return true;
    return false;
}

static int find_command(struct cli *cli, struct command_line *line, bool *wants_help,
                        const char **topic, struct error *err)
{
    const char *first = command_line_take_word(line);
    if (text_equal(first, "help")) {
        *wants_help = true;
        first = command_line_take_word(line);
    }
    if (!first && command_line_find(line, "--version")) {
        first = "version";
        line->count = 0;
    }
    if (!first)
        return *wants_help ? 0 : fail_usage(err, "Name a command. `gpupool help` lists them.");
    if ((cli->command = command_named(first)))
        return 0;

    const char *verb = command_line_take_word(line);
    if (!verb && is_noun(first)) {
        *topic = first;
        return *wants_help ? 0 : fail_without_verb(first, err);
    }
    if (verb && (cli->command = command_named(arena_printf(&cli->arena, "%s %s", first, verb))))
        return 0;
    const char *nearest = suggest_command(&cli->arena, first, verb);
    if (nearest)
        return fail_usage(err, "There is no such command. Did you mean `gpupool %s`?", nearest);
    if (is_noun(first))
        return fail_without_verb(first, err);
    return fail_usage(err, "There is no command \"%.80s\". `gpupool help` lists them.", first);
}

static int refuse_absent(struct cli *cli, const struct command_line *line, struct error *err)
{
    for (const struct absent_options *absent = cli->command->absent; absent && absent->names;
         absent++)
        for (const char *rest = absent->names; *rest; rest += strspn(rest, " ")) {
            const char *name = arena_copy(&cli->arena, rest, strcspn(rest, " "));
            if (command_line_find(line, name))
                return fail_usage(err, "There is no option %s. %s", name, absent->instead);
            rest += strlen(name);
        }
    return 0;
}

int arguments_parse(struct cli *cli, char **words, const char **topic, struct error *err)
{
    option_table_auto known = {0}, allowed = {0};
    option_table_add(&known, common_options);
    FOR_EACH_COMMAND (command)
        command_add_options(command, &known);
    struct command_line line = {known.rows, .is_typed = true};
    command_line_split(&line, &cli->arena, words);
    bool wants_help = command_line_find(&line, "--help");
    cli->json = command_line_find(&line, "--json");
    if (find_command(cli, &line, &wants_help, topic, err) < 0)
        return -1;
    if (wants_help)
        return json_object_set_new(cli->given, "--help", json_array());
    if (refuse_absent(cli, &line, err) < 0)
        return -1;

    command_add_options(cli->command, &allowed);
    option_table_add(&allowed, common_options);
    return command_line_bind(&line, arena_printf(&cli->arena, "gpupool %s", cli->command->name),
                             allowed.rows, cli->given, err);
}
