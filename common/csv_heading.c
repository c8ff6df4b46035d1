#include "common/csv_heading.h"

#include <ctype.h>
#include <strings.h>

#include "common/buf.h"
#include "common/spelling.h"

#define BETWEEN_WORDS " _-.:*()\t\r\n"
#define FIRST_WORD_MIN 4 /* "max", "gpu" and "on" say too little */

static const char *letters_of(const char *heading, struct buf *out)
{
    for (; *heading; heading++)
        if (*heading == '%')
            buf_puts(out, "percent");
        else if (!strchr(BETWEEN_WORDS, *heading))
            buf_putc(out, (char)tolower((unsigned char)*heading));
    return buf_text(out);
}

bool csv_heading_names(const char *heading, const char *name)
{
    for (;; heading++, name++) {
        heading += strspn(heading, BETWEEN_WORDS);
        name += strspn(name, BETWEEN_WORDS);
        if (*heading == '%' && text_starts_with(name, "percent"))
            name += strlen("percent") - 1;
        else if (!*heading || tolower((unsigned char)*heading) != tolower((unsigned char)*name))
            return !*heading && !*name;
    }
}

static size_t singular_length(const char *word)
{
    size_t length = strcspn(word, BETWEEN_WORDS);
    return length - (length > 0 && tolower((unsigned char)word[length - 1]) == 's');
}

static bool has_word(const char *heading, const char *word)
{
    size_t length = singular_length(word);
    for (; *(heading += strspn(heading, BETWEEN_WORDS)); heading += strcspn(heading, BETWEEN_WORDS))
        if (singular_length(heading) == length && strncasecmp(heading, word, length) == 0)
            return true;
    return false;
}

bool csv_heading_resembles(const char *heading, const char *name)
{
    buf_auto typed = {0};
    buf_auto meant = {0};
    if (spelling_distance(letters_of(heading, &typed), letters_of(name, &meant)) != NONE)
        return true;
    const char *last = strrchr(name, '_');
    return last && (csv_heading_names(heading, last) ||
                    (strcspn(name, "_") >= FIRST_WORD_MIN && has_word(heading, name)));
}
