#include "client/cli/arguments.h"

#include <ctype.h>
#include <stdio.h>

#include "client/cli/suggest.h"

const struct cli_option common_options[] = {
    {"--url URL", VALUE_TEXT, NULL, "the pool (or GPUPOOL_URL)"},
    {"--key", VALUE_PATH, NULL, "your private key (or GPUPOOL_KEY)"},
    {"--ca-file", VALUE_PATH, NULL,
     "the pool's private certificate authority (or GPUPOOL_CA_FILE)"},
    {"--profile NAME", VALUE_TEXT, NULL, "a saved pool and key (or GPUPOOL_PROFILE)"},
    {"--json", VALUE_FLAG, NULL, "print one JSON value, for failures too"},
    {"--help", VALUE_FLAG, NULL, "describe the command"},
    {0},
};

/* A word of the command line, or an option with its value. */
struct token {
    const char *option; /* NULL for a plain word */
    const char *value;
};

struct line {
    struct token *tokens;
    size_t count;
    char **tail; /* what follows "--" */
};

struct text option_name(const struct cli_option *option)
{
    struct text name;
    snprintf(name.s, sizeof name.s, "%.*s", (int)strcspn(option->name, " "), option->name);
    return name;
}

bool option_is_positional(const struct cli_option *option)
{
    return option->name[0] != '-';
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
    return strncmp(command->name, word, strlen(word)) == 0 && command->name[strlen(word)] == ' ';
}

const struct cli_option *option_named(const struct cli_option *options, const char *name)
{
    FOR_EACH_OPTION (option, options)
        if (text_equal(option_name(option).s, name))
            return option;
    return NULL;
}

/* An option may come before its command, so a name takes a value in every command or in none. */
static const struct cli_option *option_anywhere(const char *name)
{
    const struct cli_option *found = option_named(common_options, name);
    FOR_EACH_COMMAND (command)
        found = found ? found : option_named(command->options, name);
    return found;
}

/* One key or code in 64 starts with '-', and no option is as long as they are. */
static bool looks_like_option(const char *word)
{
    bool is_key = strlen(word) == KEY_TEXT_LENGTH && !strchr(word, '=');
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]) && !is_key;
}

static struct token take_token(struct arena *arena, char ***words)
{
    const char *word = *(*words)++, *next = **words, *equals = strchr(word, '=');
    if (!looks_like_option(word))
        return (struct token){.value = word};
    if (equals)
        return (struct token){arena_copy(arena, word, (size_t)(equals - word)), equals + 1};

    const struct cli_option *known = option_anywhere(word);
    bool next_is_value = next && !(looks_like_option(next) && next[1] == '-');
    if (known && known->type != VALUE_FLAG && next_is_value)
        return (struct token){word, *(*words)++};
    return (struct token){.option = text_equal(word, "-h") ? "--help" : word};
}

static struct line split(struct arena *arena, char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    struct line line = {.tokens = ARENA_NEW(arena, struct token, count + 1)};
    while (*words && !text_equal(*words, "--"))
        line.tokens[line.count++] = take_token(arena, &words);
    line.tail = *words ? words + 1 : words;
    return line;
}

/* Removes and returns the first plain word. */
static const char *take_word(struct line *line)
{
    for (size_t i = 0; i < line->count; i++) {
        const char *word = line->tokens[i].value;
        if (!line->tokens[i].option) {
            memmove(&line->tokens[i], &line->tokens[i + 1],
                    (--line->count - i) * sizeof(struct token));
            return word;
        }
    }
    return NULL;
}

static bool has_option(const struct line *line, const char *name)
{
    for (size_t i = 0; i < line->count; i++)
        if (text_equal(line->tokens[i].option, name))
            return true;
    return false;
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

static int find_command(struct cli *cli, struct line *line, bool *wants_help, const char **topic,
                        struct error *err)
{
    const char *first = take_word(line);
    if (text_equal(first, "help")) {
        *wants_help = true;
        first = take_word(line);
    }
    if (!first && has_option(line, "--version")) {
        first = "version";
        line->count = 0;
    }
    if (!first)
        return *wants_help ? 0 : fail_usage(err, "Name a command. `gpupool help` lists them.");
    if ((cli->command = command_named(first)))
        return 0;

    const char *verb = take_word(line);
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

bool option_is_repeatable(const struct cli_option *option)
{
    return option->type == VALUE_LIST || option->type == VALUE_PAIRS || option->type == VALUE_WORDS;
}

static int record(struct cli *cli, const struct cli_option *option, const char *value,
                  struct error *err)
{
    struct text name = option_name(option);
    if (option->type == VALUE_FLAG && value)
        return fail_usage(err, "%s takes no value.", name.s);
    if (option->type != VALUE_FLAG && !value)
        return fail_usage(err, "%s needs a value: %s.", name.s, option->help);
    json_t *earlier = json_object_get(cli->given, name.s);
    if (earlier && !option_is_repeatable(option) && option->type != VALUE_FLAG)
        return fail_usage(err, "%s is given twice. Keep one.", name.s);
    if (!earlier)
        json_object_set_new(cli->given, name.s, earlier = json_array());
    json_array_append_new(earlier, json_string_nocheck(value ? value : ""));
    return 0;
}

static int bind_word(struct cli *cli, const char *word, bool after_dashes, struct error *err)
{
    FOR_EACH_OPTION (option, cli->command->options) {
        /* Without "--", the options of a job's own command would be taken for ours. */
        if (option->type == VALUE_WORDS && !after_dashes)
            return fail_usage(err, "Put -- before the command to run, as in `-- %.80s`.", word);
        if (option_is_positional(option) &&
            (option_is_repeatable(option) || !json_object_get(cli->given, option->name)))
            return record(cli, option, word, err);
    }
    return fail_usage(err, "`gpupool %s` does not expect \"%.80s\".", cli->command->name, word);
}

static int bind_option(struct cli *cli, const struct token *token, struct error *err)
{
    const struct cli_option *option = option_named(cli->command->options, token->option);
    if (option || (option = option_named(common_options, token->option)))
        return record(cli, option, token->value, err);
    struct text nearest = suggest_option(cli->command, token->option);
    if (nearest.s[0])
        return fail_usage(err, "There is no option %.80s here. Did you mean %s?", token->option,
                          nearest.s);
    return fail_usage(err, "`gpupool %s` has no option %.80s.", cli->command->name, token->option);
}

static int check_required(const struct cli *cli, struct error *err)
{
    buf_auto missing = {0};
    FOR_EACH_OPTION (option, cli->command->options)
        if (option->required && !json_object_get(cli->given, option_name(option).s))
            buf_printf(&missing, "%s%s%s", missing.length ? ", " : "",
                       option->type == VALUE_WORDS ? "-- " : "", option_name(option).s);
    if (missing.length)
        return fail_usage(err, "`gpupool %s` needs %s.", cli->command->name, missing.data);
    return 0;
}

int arguments_parse(struct cli *cli, char **words, const char **topic, struct error *err)
{
    struct line line = split(&cli->arena, words);
    bool wants_help = has_option(&line, "--help");
    cli->json = has_option(&line, "--json");
    if (find_command(cli, &line, &wants_help, topic, err) < 0)
        return -1;
    if (wants_help)
        return record(cli, option_named(common_options, "--help"), NULL, err);

    for (const struct token *token = line.tokens; token < line.tokens + line.count; token++)
        if ((token->option ? bind_option(cli, token, err)
                           : bind_word(cli, token->value, false, err)) < 0)
            return -1;
    for (char **word = line.tail; *word; word++)
        if (bind_word(cli, *word, true, err) < 0)
            return -1;
    return check_required(cli, err);
}
