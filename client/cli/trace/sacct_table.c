#include "client/cli/trace/sacct_table.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "client/cli/trace/readers.h"
#include "client/lib/slurm_values.h"
#include "common/memory.h"
#include "common/text_file.h"
#include "common/timestamp.h"

#define TITLE_LINES_MAX 30
#define HEADER_NAMES_MIN 3 /* of those that we know */
#define CELLS_MAX 4096
#define ROW_LINES_MAX 200
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const struct csv_column columns[SACCT_COLUMN_COUNT] = {
    [SACCT_JOB_ID] = {"JobID"},
    [SACCT_JOB_ID_RAW] = {"JobIDRaw"},
    [SACCT_CLUSTER] = {"Cluster"},
    [SACCT_ACCOUNT] = {"Account"},
    [SACCT_USER] = {"User"},
    [SACCT_STATE] = {"State"},
    [SACCT_SUBMIT] = {"Submit"},
    [SACCT_ELIGIBLE] = {"Eligible"},
    [SACCT_START] = {"Start"},
    [SACCT_END] = {"End"},
    [SACCT_ELAPSED] = {"Elapsed"},
    [SACCT_ELAPSED_RAW] = {"ElapsedRaw"},
    [SACCT_SUSPENDED] = {"Suspended"},
    [SACCT_TIMELIMIT] = {"Timelimit"},
    [SACCT_TIMELIMIT_RAW] = {"TimelimitRaw"},
    [SACCT_ALLOC_TRES] = {"AllocTRES"},
    [SACCT_ALLOC_GRES] = {"AllocGRES"},
};

static const struct csv_format format = {columns, SACCT_COLUMN_COUNT, .other_columns = true,
                                         .encoding = TEXT_UTF8};

/* Columns in which people may write anything, a delimiter included. */
static const char *const free_text[] = {
    "JobName", "Comment", "AdminComment", "SystemComment", "Constraints", "SubmitLine", "WorkDir",
    "Extra",   "WCKey",   "Licenses",     "Container",     "StdIn",       "StdOut",     "StdErr",
};

/* What a header's cell is, if not an enum sacct_column. */
enum {
    IGNORED = -1,
    FREE_TEXT = -2,
};

struct table {
    struct text delimiter;
    int header[CELLS_MAX];
    size_t width;
    struct buf line;
    const char *cells[CELLS_MAX]; /* in `line`; NULL if blank */
    size_t cell_count;
};

static bool parse_value(int column, const char *text, int64_t *value)
{
    enum slurm_state state = SLURM_PENDING;
    bool known = false;

    switch (column) {
    case SACCT_JOB_ID:
    case SACCT_JOB_ID_RAW:
        return isdigit((unsigned char)*text);
    case SACCT_STATE:
        known = slurm_parse_state(text, &state);
        *value = state;
        return known;
    case SACCT_SUBMIT:
    case SACCT_ELIGIBLE:
    case SACCT_START:
    case SACCT_END:
        return slurm_parse_time(text, value);
    case SACCT_ELAPSED:
    case SACCT_SUSPENDED:
    case SACCT_TIMELIMIT:
        return slurm_parse_duration(text, value);
    case SACCT_ELAPSED_RAW:
        return slurm_parse_raw_duration(text, 1, value);
    case SACCT_TIMELIMIT_RAW:
        return slurm_parse_raw_duration(text, MINUTE_S, value);
    case SACCT_ALLOC_TRES:
        return slurm_parse_tres_gpus(text, value);
    case SACCT_ALLOC_GRES:
        return slurm_parse_gres_gpus(text, value);
    default:
        return true;
    }
}

int sacct_value(const struct csv_row *row, enum sacct_column column, int64_t *value,
                struct error *err)
{
    bool is_time = column >= SACCT_SUBMIT && column <= SACCT_END;

    *value = NONE;
    if (!row->cells[column] || parse_value(column, row->cells[column], value))
        return 0;
    return fail_trace(err, "%s is \"%.80s\", which cannot be read. %s", columns[column].name,
                      row->cells[column],
                      is_time ? "Run sacct with SLURM_TIME_FORMAT=%s, or with that unset."
                              : "Mend it, or remove the row.");
}

static bool is_named(const char *word, size_t length, const char *name)
{
    return length == strlen(name) && strncasecmp(word, name, length) == 0;
}

static int column_named(const char *word, size_t length)
{
    for (int i = 0; i < SACCT_COLUMN_COUNT; i++)
        if (is_named(word, length, columns[i].name))
            return i;
    for (size_t i = 0; i < COUNT_OF(free_text); i++)
        if (is_named(word, length, free_text[i]))
            return FREE_TEXT;
    return IGNORED;
}

/* Other lines may have the same words: a job's row, which has digits, our own kind of header, and a
 * command saved above its output. */
static bool is_header(const char *line)
{
    const char *end = line + strcspn(line, "\r\n");
    int known = 0;

    if (line + strcspn(line, "0123456789\r\n") < end)
        return false;
    for (size_t length = 0; line < end; line += length + 1) {
        length = strspn(line, LETTERS);
        if (is_named(line, length, "tenant") || is_named(line, length, "sacct"))
            return false;
        known += column_named(line, length) != IGNORED;
    }
    return known >= HEADER_NAMES_MIN;
}

/* The header's line, or NULL. */
static const char *find_header(const char *text)
{
    for (int line = 0; line < TITLE_LINES_MAX && *text; line++, text += text_line_length(text))
        if (is_header(text))
            return text;
    return NULL;
}

bool sacct_has_header(const char *text)
{
    return find_header(text) != NULL;
}

/* What stands between the first two names, without spaces. */
static struct text delimiter_of(const char *header)
{
    struct text delimiter = {""};
    size_t length = 0;

    header += strcspn(header, LETTERS);
    header += strspn(header, LETTERS);
    for (; !isalpha((unsigned char)*header) && length < sizeof delimiter.s - 1; header++)
        if (*header != ' ')
            delimiter.s[length++] = *header;
    return delimiter;
}

static const char *trimmed(char *cell)
{
    char *end = cell + strlen(cell);

    while (end > cell && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return *cell ? cell + strspn(cell, " \t") : NULL;
}

static int split(struct table *table, const char *line, size_t length, struct error *err)
{
    buf_clear(&table->line);
    buf_append(&table->line, line, length);
    table->cell_count = 0;
    for (char *cell = table->line.data; cell;) {
        char *end = strstr(cell, table->delimiter.s);

        if (table->cell_count == CELLS_MAX)
            return fail_trace(err, "this row has over %d cells. Remove it.", CELLS_MAX);
        if (end)
            *end = '\0';
        table->cells[table->cell_count++] = trimmed(cell);
        cell = end ? end + strlen(table->delimiter.s) : NULL;
    }
    return 0;
}

static int read_header(struct table *table, const char *line, struct error *err)
{
    static const struct {
        const char *names;
        unsigned any_of;
    } needs[] = {
        {"JobID", 1U << SACCT_JOB_ID | 1U << SACCT_JOB_ID_RAW},
        {"Account or User", 1U << SACCT_ACCOUNT | 1U << SACCT_USER},
        {"Submit", 1U << SACCT_SUBMIT},
        {"ElapsedRaw, Elapsed or End",
         1U << SACCT_ELAPSED_RAW | 1U << SACCT_ELAPSED | 1U << SACCT_END},
        {"AllocTRES or AllocGRES", 1U << SACCT_ALLOC_TRES | 1U << SACCT_ALLOC_GRES},
    };
    unsigned present = 0;

    table->delimiter = delimiter_of(line);
    if (!*table->delimiter.s)
        return fail_trace(err, "these columns are padded with spaces, which cuts values short. "
                               "Save them with `" SACCT_COMMAND "`.");
    if (split(table, line, strcspn(line, "\r\n"), err) < 0)
        return -1;
    table->width = table->cell_count;
    for (size_t i = 0; i < table->width; i++) {
        const char *name = table->cells[i] ? table->cells[i] : "";

        table->header[i] = column_named(name, strlen(name));
        present |= table->header[i] >= 0 ? 1U << table->header[i] : 0;
    }
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (!(present & needs[i].any_of))
            return fail_trace(err, "the header lacks %s. Save the jobs with `" SACCT_COMMAND "`.",
                              needs[i].names);
    return 0;
}

/* Whether the columns from `first` up to `end` make sense of the cells `shift` to their right. */
static bool fits(const struct table *table, size_t first, size_t end, size_t shift)
{
    int64_t value = 0;

    for (size_t i = first; i < end; i++) {
        const char *cell = table->cells[i + shift];
        int column = table->header[i];

        if (cell ? !parse_value(column, cell, &value)
                 : column == SACCT_STATE || column == SACCT_SUBMIT || column == SACCT_JOB_ID)
            return false;
    }
    return true;
}

/* Free text parts the header into runs of columns, and each run has moved as a whole: the first not
 * at all, the last by all the surplus cells, and one between them by whatever fits. */
static int find_shift(const struct table *table, size_t first, size_t end, size_t *shift,
                      struct error *err)
{
    size_t surplus = table->cell_count - table->width, fitting = 0;
    size_t least = end == table->width ? surplus : *shift, most = first == 0 ? 0 : surplus;

    if (least == most) {
        *shift = least;
        return 0;
    }
    for (size_t trial = least; trial <= most; trial++)
        if (fits(table, first, end, trial)) {
            *shift = trial;
            fitting++;
        }
    if (fitting == 1)
        return 0;
    return fail_trace(err,
                      "this row has %zu cells for %zu columns, and it is not clear which belong "
                      "together. Remove the row, or save the jobs with `" SACCT_COMMAND "`.",
                      table->cell_count, table->width);
}

static int fill_row(const struct table *table, struct csv_row *row, struct error *err)
{
    size_t shift = 0;

    if (table->cell_count < table->width)
        return fail_trace(err,
                          "this row fills %zu of %zu columns. If it was cut short, remove it. "
                          "If a line break in a name split it, join its lines.",
                          table->cell_count, table->width);
    for (size_t first = 0, end = 0; first < table->width; first = end + 1) {
        bool is_read = false;

        for (end = first; end < table->width && table->header[end] != FREE_TEXT; end++)
            is_read |= table->header[end] != IGNORED;
        if (is_read && find_shift(table, first, end, &shift, err) < 0)
            return -1;
        for (size_t i = first; i < end; i++)
            if (table->header[i] != IGNORED)
                row->cells[table->header[i]] = table->cells[i + shift];
    }
    return csv_require_text(row, err);
}

static bool is_blank(const struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        if (table->cells[i])
            return false;
    return true;
}

/* Whether the cells begin as a row does, up to its first free text. */
static bool begins_row(const struct table *table)
{
    size_t end = 0;

    while (end < table->width && end < table->cell_count && table->header[end] != FREE_TEXT)
        end++;
    return fits(table, 0, end, 0);
}

/* The cells are too few and have reached free text, or no column after that text is read. */
static bool may_go_on(const struct table *table)
{
    bool is_short = table->cell_count < table->width, in_free_text = false;

    for (size_t i = 0; i < table->width && i < table->cell_count; i++)
        if (table->header[i] == FREE_TEXT || (!is_short && table->header[i] != IGNORED))
            in_free_text = table->header[i] == FREE_TEXT;
    return in_free_text;
}

/* Splits the row at `text`, with the further lines that belong to its free text, and moves `*last`
 * to the last of them. No row may be lost in another's text, even one that was cut short. */
static int split_row(struct table *table, const char *text, const char **last, struct error *err)
{
    for (int lines = 1;; lines++) {
        size_t length = (size_t)(*last - text) + strcspn(*last, "\r\n");
        const char *next = *last + text_line_length(*last);

        if (split(table, text, length, err) < 0)
            return -1;
        if (!*next || lines == ROW_LINES_MAX || !may_go_on(table) || is_header(next))
            return 0;
        bool is_short = table->cell_count < table->width;
        bool is_only_text = is_short && table->header[0] == FREE_TEXT &&
                            (table->cell_count == 1 || !fits(table, 0, 2, 0));

        if (split(table, next, strcspn(next, "\r\n"), err) < 0)
            return -1;
        bool is_another = table->cell_count >= table->width || (!is_short && begins_row(table));

        if (is_another && !is_only_text)
            return split(table, text, length, err);
        *last = next;
    }
}

static int read_row(struct table *table, const char *text, const char **last, struct csv_row *row,
                    csv_row_fn *on_row, void *context, struct error *err)
{
    if (is_header(text))
        return read_header(table, text, err);
    if (table->width == 0)
        return 0; /* a title */
    if (split_row(table, text, last, err) < 0)
        return -1;
    if (is_blank(table))
        return 0;
    return fill_row(table, row, err) < 0 ? -1 : on_row(context, row, err);
}

int sacct_read_table(const char *path, const char *text, csv_row_fn *on_row, void *context,
                     struct error *err)
{
    /* A TRES has commas in it, so commas part cells only where a spreadsheet has added quotes. */
    if (strpbrk(delimiter_of(find_header(text)).s, ",\""))
        return csv_read_text(path, text, &format, on_row, context, err);

    struct table *table = xcalloc(1, sizeof(*table));
    int64_t line = 0;
    int status = 0;

    while (*text && status == 0) {
        const char *last = text;

        status =
            read_row(table, text, &last, &(struct csv_row){&format, ++line}, on_row, context, err);
        for (; status == 0 && text < last; text += text_line_length(text))
            line++;
        text += text_line_length(text);
    }
    if (status < 0)
        error_prefix(err, "%s, line %" PRId64 ": ", path, line);
    buf_free(&table->line);
    free(table);
    return status;
}
