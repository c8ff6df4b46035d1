#include "common/secret_text.h"

#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define LINE_MIN_LENGTH 16 /* so that the words of a sentence are not taken for a key's lines */
#define STARS "***"

/* The secret part of a key follows each of these. */
static const char *const key_marks[] = {
    "PRIVATE KEY-----", "BQYDK2VwBCIEI",    /* Ed25519's identifier in PKCS#8, in base64 */
    "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t", /* -----BEGIN PRIVATE KEY-----, in base64 */
};

/* Lines may have been joined by spaces, or by the two characters \n. */
static size_t gap_length(const char *s)
{
    size_t length = strspn(s, " \t\r\n");
    while (s[length] == '\\' && (s[length + 1] == 'n' || s[length + 1] == 'r'))
        length += 2 + strspn(s + length + 2, " \t\r\n");
    return length;
}

/* The last line may be short, and then no space leads to it. */
static size_t lines_length(const char *s)
{
    for (size_t length = 0;;) {
        size_t gap = gap_length(s + length), line = strspn(s + length + gap, BASE64);
        if (line < LINE_MIN_LENGTH)
            return length > 0 && line > 0 && s[length] != ' ' ? length + gap + line : length;
        length += gap + line;
    }
}

bool secret_text_has_key(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(key_marks); i++)
        for (const char *at = text; (at = strstr(at, key_marks[i])); at++)
            if (lines_length(at + strlen(key_marks[i])) > 0)
                return true;
    return false;
}

static size_t code_length(const char *s)
{
    return strspn(s, BASE64 "-_");
}

/* Up to the word's last @, since a password may hold any character. An image's digest follows an @
 * too. */
static size_t credentials_length(const char *s)
{
    size_t length = strcspn(s, " \t\r\n");
    while (length > 0 && (s[length] != '@' || text_starts_with(s + length, "@sha256:")))
        length--;
    return length;
}

static void hide_after(char *text, const char *mark, size_t (*secret_length)(const char *))
{
    for (char *at = text; (at = strstr(at, mark));) {
        at += strlen(mark);
        size_t length = secret_length(at);
        size_t stars = length < strlen(STARS) ? length : strlen(STARS);
        memset(at, '*', stars);
        memmove(at + stars, at + length, strlen(at + length) + 1);
    }
}

void secret_text_hide(char *text)
{
    for (size_t i = 0; i < COUNT_OF(key_marks); i++)
        hide_after(text, key_marks[i], lines_length);
    hide_after(text, "#/join/", code_length);
    hide_after(text, "://", credentials_length);
}
