#include "client/cli/output/failure.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/cli/command_line/arguments.h"
#include "client/cli/output/show.h"
#include "common/timestamp.h"

static const struct {
    const char *code, *advice;
} advice_by_code[] = {
    {"no_quota", "`gpupool quota list` shows your quotas and their dates."},
    {"quota_exceeded", "`gpupool quota list` shows the hours that are left."},
    {"subsidy_exhausted", "`gpupool quota list` shows the subsidy that is left."},
    {"unknown_model", "`gpupool rates list` shows the models."},
    {"fund_exceeded", "`gpupool fund list` shows what each fund has left."},
    {"forbidden", "`gpupool whoami` shows your role."},
};

bool failure_is_usage(const struct error *err)
{
    return text_equal(err->code, "usage");
}

/* Our own sentences quote files' names and cells, which must stay as they are. */
static bool is_from_pool(const struct error *err)
{
    return err->field[0] || err->kind == ERROR_REFUSED || err->kind == ERROR_CONFLICT;
}

static size_t word_length(const char *s)
{
    size_t length = 0;
    while (isalnum((unsigned char)s[length]) || s[length] == '_')
        length++;
    return length;
}

/* For a command that reads a sheet, a field is a column, even if an option can fill its blanks. */
static bool fills(const struct command *command, const struct option_spec *option,
                  const char *field, size_t length)
{
    return !command->sheet && option->field && strlen(option->field) == length &&
           strncmp(option->field, field, length) == 0;
}

/* A field such as `name` is also an everyday word, so it stands for its option only where it
 * leads the sentence about it, or is quoted. One with an underscore always does. */
static const struct option_spec *option_meant(const struct command *command,
                                              const struct error *err, const char *word,
                                              size_t length, bool marked)
{
    FOR_EACH_OPTION (option, command->options) {
        if (!fills(command, option, word, length))
            continue;
        bool at_fault = text_equal(option->field, err->field) && marked;
        if (at_fault || strchr(option->field, '_'))
            return option;
    }
    return NULL;
}

/* Each of these four appends its own form of what `s` starts with, and returns the length that it
 * stands for, or 0 if `s` starts with something else. */

static size_t reword_field(struct buf *out, const struct command *command, const struct error *err,
                           const char *s, bool leads)
{
    bool quoted = *s == '`';
    size_t length = word_length(s + quoted);
    if (quoted && s[1 + length] != '`')
        return 0;
    const struct option_spec *option =
        option_meant(command, err, s + quoted, length, quoted || leads);
    if (!option)
        return 0;
    buf_puts(out, option_name(option).s);
    return quoted ? length + 2 : length;
}

static size_t reword_time(struct buf *out, const struct notation *notation, const char *s)
{
    struct text stamp;
    int64_t time_s;
    snprintf(stamp.s, sizeof stamp.s, "%.*s", (int)strlen("2026-03-31T17:30:00Z"), s);
    if (!timestamp_parse(stamp.s, &time_s))
        return 0;
    buf_printf(out, "%.19s%s", timestamp_text(time_s + notation->offset_s).s,
               offset_text(notation->offset_s).s);
    return strlen(stamp.s);
}

/* "3000000.00" is "30,00,000.00". It gets no sign, since it may be hours. */
static size_t reword_amount(struct buf *out, const struct notation *notation, const char *s,
                            bool starts_word)
{
    size_t whole = strspn(s, "0123456789");
    const char *rest = s + whole;
    bool has_decimals = *rest == '.' && isdigit((unsigned char)rest[1]);
    if (!starts_word || whole < 4 || whole > 18 || *s == '0' ||
        !(has_decimals || text_starts_with(rest, " GPU")))
        return 0;
    buf_puts(out, show_count(notation, strtoll(s, NULL, 10)).s);
    return whole;
}

/* The API counts a duration in seconds, but its option takes no bare number. */
static size_t reword_range(struct buf *out, const struct option_spec *at_fault, const char *s)
{
    const char *opening = "a whole number from ", *middle = " to ";
    if (!at_fault || at_fault->type != VALUE_DURATION || !text_starts_with(s, opening))
        return 0;
    char *end;
    int64_t least_s = strtoll(s + strlen(opening), &end, 10);
    if (!text_starts_with(end, middle))
        return 0;
    int64_t most_s = strtoll(end + strlen(middle), &end, 10);
    buf_printf(out, "from %s to %s", duration_text(least_s).s, duration_text(most_s).s);
    return (size_t)(end - s);
}

static const struct option_spec *option_at_fault(const struct command *command,
                                                 const struct error *err)
{
    FOR_EACH_OPTION (option, command->options)
        if (fills(command, option, err->field, strcspn(err->field, ".[")))
            return option;
    return NULL;
}

static void reword(struct buf *out, const struct cli *cli, const struct error *err)
{
    const struct option_spec *at_fault = option_at_fault(cli->command, err);
    buf_auto sentence = {0};
    for (size_t at = 0, taken; err->detail[at]; at += taken) {
        const char *s = err->detail + at;
        taken = reword_field(&sentence, cli->command, err, s, at == 0);
        taken = taken ? taken : reword_time(&sentence, &cli->notation, s);
        taken = taken ? taken
                      : reword_amount(&sentence, &cli->notation, s,
                                      at == 0 || s[-1] == ' ' || s[-1] == '(');
        taken = taken ? taken : reword_range(&sentence, at_fault, s);
        if (!taken) {
            taken = word_length(s) ? word_length(s) : 1;
            buf_append(&sentence, s, taken);
        }
    }
    if (at_fault && !strstr(buf_text(&sentence), option_name(at_fault).s))
        buf_printf(out, "%s: ", option_name(at_fault).s);
    buf_puts(out, buf_text(&sentence));
}

void failure_reword(struct buf *out, const struct cli *cli, const char *sentence)
{
    struct error as_error = {0};
    snprintf(as_error.detail, sizeof as_error.detail, "%s", sentence);
    reword(out, cli, &as_error);
}

static void advise(const struct command *command, const struct error *err)
{
    if (failure_is_usage(err)) {
        show_line(stderr, "Example: %s", command->example);
        show_line(stderr, "More in `gpupool %s --help`.", command->name);
    }
    if (strstr(err->detail, "`gpupool "))
        return;
    for (size_t i = 0; i < COUNT_OF(advice_by_code); i++)
        if (text_equal(advice_by_code[i].code, err->code))
            show_line(stderr, "%s", advice_by_code[i].advice);

    const char *noun = err->field[0] ? err->field : command->name;
    buf_auto name = {0};
    buf_printf(&name, "%.*s list", (int)strcspn(noun, " "), noun);
    const struct command *list = command_named(name.data);
    if (err->kind == ERROR_NOT_FOUND && list && list != command)
        show_line(stderr, "`gpupool %s` shows those that you can see.", list->name);
}

json_t *failure_report(const struct cli *cli, const struct error *err)
{
    buf_auto sentence = {0};
    if (cli->command && is_from_pool(err))
        reword(&sentence, cli, err);
    else
        buf_puts(&sentence, err->detail);
    show_line(stderr, "gpupool: %s", buf_text(&sentence));
    if (cli->command)
        advise(cli->command, err);
    return json_pack("{si ss ss ss*}", "status", (int)err->kind, "code", err->code, "detail",
                     buf_text(&sentence), "field", err->field[0] ? err->field : NULL);
}
