#include "client/agent/note.h"

#define SPACES " \t\r\n"

const char *note_of(struct arena *arena, const struct work *work, int64_t start_within_s)
{
    const struct observation *seen = &work->seen;
    if (seen->phase != PHASE_ENDED)
        return NULL;
    buf_auto note = {0};
    bool is_declined = text_equal(seen->outcome, "declined");
    if (is_declined && text_equal(work->stop_outcome, "declined"))
        buf_printf(&note, "The cluster did not start this attempt within %" PRId64 " seconds.",
                   start_within_s);

    /* A word that was cut short may be half of a character, or a password without its @. */
    bool was_cut = strlen(seen->reason) == sizeof seen->reason - 1;
    for (const char *word = seen->reason; *(word += strspn(word, SPACES));) {
        size_t length = strcspn(word, SPACES);
        if (word[length] || !was_cut)
            buf_printf(&note, "%s%.*s", note.length ? " " : "", (int)length, word);
        word += length;
    }
    if (!note.length)
        return is_declined ? "The cluster did not start this attempt, and gave no reason." : NULL;
    struct error line; /* which makes any bytes printable, and hides a proxy's password */
    error_set(&line, ERROR_INTERNAL, "", "", "%s", note.data);
    return arena_strdup(arena, line.detail);
}
