#include "common/text_file.h"

#include <errno.h>
#include <strings.h>
#include <unistr.h>

#define PIECE_BYTES ((size_t)1 << 20)
#define ENCODING_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:"
#define SAVE_AS_UTF8 "Save the file as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")"

size_t text_line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    length += text[length] == '\r';
    return length + (text[length] == '\n');
}

static int read_bytes(struct text_file *file, struct error *err)
{
    if (!file->stream)
        file->stream = text_equal(file->path, "-") ? stdin : fopen(file->path, "rbe");
    while (file->stream && !ferror(file->stream)) {
        file->has_ended = feof(file->stream);
        if (file->has_ended || file->bytes.length >= PIECE_BYTES)
            return 0;
        char chunk[16384];
        buf_append(&file->bytes, chunk, fread(chunk, 1, sizeof chunk, file->stream));
    }
    return fail_system(err, "Cannot read %s: %s.", file->path, strerror(errno));
}

static int fail_not_text(const char *read_as, bool has_option, struct error *err)
{
    return fail_with(
        err, ERROR_MALFORMED, "not_text", "this is not %.40s text. " SAVE_AS_UTF8 "%s.", read_as,
        has_option ? ", or name its encoding, such as windows-1252, in --encoding" : "");
}

int text_require_utf8(const char *text, const char *encoding, struct error *err)
{
    return u8_check((const uint8_t *)text, strlen(text)) ? fail_not_text(TEXT_UTF8, encoding, err)
                                                         : 0;
}

static int choose_converter(struct text_file *file, struct error *err)
{
    const char *start = buf_text(&file->bytes);
    const char *name = file->encoding ? file->encoding : TEXT_UTF8;
    if (text_starts_with(start, "PK\3\4") || text_starts_with(start, "\xD0\xCF\x11\xE0"))
        return fail_with(err, ERROR_MALFORMED, "not_text",
                         "%s is a workbook (.xlsx, .xls or .ods) or an archive, and not text. Open "
                         "it in the spreadsheet, and save the sheet as \"CSV UTF-8\".",
                         file->path);
    if (text_starts_with(start, "\xFF\xFE") || text_starts_with(start, "\xFE\xFF"))
        name = "UTF-16";
    if (text_starts_with(start, "\uFEFF")) {
        name = TEXT_UTF8;
        buf_drop(&file->bytes, strlen("\uFEFF"));
    }
    /* iconv takes "" for the locale's encoding, and "//IGNORE" as leave to drop characters. */
    bool is_name = *name && !name[strspn(name, ENCODING_LETTERS)];
    iconv_t converter = is_name ? iconv_open(TEXT_UTF8, name) : NULL;
    if (!is_name || (intptr_t)converter == -1)
        return fail_with(err, ERROR_MALFORMED, "not_text",
                         "There is no encoding \"%.40s\". Give --encoding one such as windows-1252 "
                         "or utf-16le.",
                         name);
    file->converter = converter;
    file->read_as = name;
    return 0;
}

/* False at bytes that are no text. A character that the piece cuts in two waits for the next. */
static bool convert(struct text_file *file, struct buf *text)
{
    char *in = file->bytes.data;
    size_t in_left = file->bytes.length;
    int cause = E2BIG;
    while (in_left > 0 && cause == E2BIG) {
        char chunk[16384], *out = chunk;
        size_t out_left = sizeof chunk;
        cause = iconv(file->converter, &in, &in_left, &out, &out_left) == (size_t)-1 ? errno : 0;
        buf_append(text, chunk, sizeof chunk - out_left);
    }
    if (file->has_ended) { /* some encodings hold a letter back, in case an accent follows */
        char last[32], *out = last;
        iconv(file->converter, NULL, NULL, &out, &(size_t){sizeof last});
        buf_append(text, last, (size_t)(out - last));
    }
    buf_drop(&file->bytes, file->bytes.length - in_left);
    return in_left == 0 || (cause == EINVAL && !file->has_ended);
}

static void count_line_ends(struct text_file *file, const char *text, size_t length)
{
    for (const char *s = text; s < text + length; s++) {
        file->line_ends += *s == '\r' || (*s == '\n' && !file->after_return);
        file->after_return = *s == '\r';
    }
}

int text_file_next(struct text_file *file, struct buf *text, struct error *err)
{
    if (read_bytes(file, err) < 0 || (!file->converter && choose_converter(file, err) < 0))
        return -1;
    size_t start = text->length;
    bool is_as_it_is = file->is_table && strcasecmp(file->read_as, TEXT_UTF8) == 0;
    bool is_text = is_as_it_is || convert(file, text);
    if (is_as_it_is) {
        buf_append(text, buf_text(&file->bytes), file->bytes.length);
        buf_clear(&file->bytes);
    }
    /* iconv lets by a NUL, and a character beyond Unicode. */
    const char *piece = buf_text(text) + start, *nul = piece + strlen(piece);
    const char *bad =
        is_as_it_is ? NULL : (const char *)u8_check((const uint8_t *)piece, (size_t)(nul - piece));
    size_t length = (size_t)((bad ? bad : nul) - piece);
    count_line_ends(file, piece, length);
    if (is_text && start + length == text->length)
        return 0;
    fail_not_text(file->read_as, file->encoding, err);
    error_prefix(err, "%s, line %" PRId64 ": ", file->path, file->line_ends + 1);
    return -1;
}

void text_file_close(struct text_file *file)
{
    if (file->stream && file->stream != stdin)
        fclose(file->stream);
    if (file->converter)
        iconv_close(file->converter);
    buf_free(&file->bytes);
}

int text_file_whole(struct text_file *file, size_t max_bytes, struct buf *text, struct error *err)
{
    size_t start = text->length;
    while (!file->has_ended) {
        if (text_file_next(file, text, err) < 0)
            return -1;
        if (text->length - start > max_bytes)
            return fail_with(err, ERROR_TOO_LARGE, "too_large",
                             "%s is over the limit of %zu bytes.", file->path, max_bytes);
    }
    return 0;
}

int text_file_decode(struct text_file *file, void *bytes, size_t length, struct buf *text,
                     struct error *err)
{
    if (!(file->stream = fmemopen(bytes, length, "rb")))
        return fail_system(err, "Cannot read %s: %s.", file->path, strerror(errno));
    return text_file_whole(file, SIZE_MAX, text, err);
}

int text_file_read(const char *path, size_t max_bytes, struct buf *text, struct error *err)
{
    text_file_auto file = {path};
    return text_file_whole(&file, max_bytes, text, err);
}
