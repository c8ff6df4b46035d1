/* libFuzzer's way in. GPUPOOL_FUZZ_TARGET names the target. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/cli/output/show.h"
#include "common/memory.h"
#include "common/text_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static const struct {
    const char *name;
    fuzz_fn *fuzz;
} targets[] = {
    {"structured", fuzz_structured},
    {"signature", fuzz_signature},
    {"times", fuzz_times},
    {"amounts", fuzz_amounts},
    {"csv", fuzz_csv},
    {"sheets", fuzz_sheets},
    {"traces", fuzz_traces},
    {"slurm", fuzz_slurm},
    {"prometheus", fuzz_prometheus},
    {"checkpoints", fuzz_checkpoints},
    {"keys", fuzz_keys},
    {"receipts", fuzz_receipts},
    {"policy", fuzz_policy},
    {"ledger", fuzz_ledger},
    {"requests", fuzz_requests},
};

const struct notation notations[] = {
    {0},
    {"INR", "₹", .indian_grouping = true, .day_first = true, .offset_s = 19800,
     .now_s = 1772409600},
    {"EUR", "€", .decimal_comma = true, .in_sheet = true, .offset_s = -3600, .now_s = 1772409600},
};

static fuzz_fn *chosen;
static int64_t accepted, refused;

bool is_utf8(const char *text)
{
    json_auto_t *string = json_string(text);
    return string != NULL;
}

bool succeeded(int result, const struct error *err)
{
    assert(result >= 0 || (err->code[0] && err->detail[0]));
    assert(result >= 0 || (is_utf8(err->detail) && is_utf8(err->field)));
    return result >= 0;
}

const char *input_file(struct input input)
{
    static int fd = -1;
    if (fd < 0)
        fd = memfd_create("input", MFD_CLOEXEC);
    bool is_written =
        ftruncate(fd, 0) == 0 && pwrite(fd, input.text, input.length, 0) == (ssize_t)input.length;
    assert(is_written);
    return arena_printf(input.arena, "/proc/self/fd/%d", fd);
}

const char *input_decoded(struct input input)
{
    buf_auto text = {0};
    struct error err = {0};
    text_file_auto file = {"input"};
    if (!succeeded(text_file_decode(&file, input.text, input.length, &text, &err), &err))
        return NULL;
    assert(is_utf8(buf_text(&text)) && strlen(buf_text(&text)) == text.length);
    return arena_strdup(input.arena, buf_text(&text));
}

const struct private_key *fixed_key(void)
{
    static struct private_key key;
    static bool is_made;
    if (!is_made)
        key_from_seed((const uint8_t[KEY_SEED_BYTES]){0}, &key);
    is_made = true;
    return &key;
}

/* The reader of traces talks to its user, and here there is none. */
void show_line(FILE *stream, const char *format, ...)
{
    (void)stream, (void)format;
}

static void print_counts(void)
{
    fprintf(stderr, "accepted %" PRId64 ", refused %" PRId64 "\n", accepted, refused);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(targets[i].name, getenv("GPUPOOL_FUZZ_TARGET")))
            chosen = targets[i].fuzz;
    if (!chosen) {
        fputs("Set GPUPOOL_FUZZ_TARGET to a target's name, or use tests/fuzz/run.\n", stderr);
        exit(2);
    }
    json_object_seed(1);
    return atexit(print_counts);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    /* Not in the arena, where a read beyond the end would go unseen. */
    char *text = memcpy(xcalloc(length + 1, 1), bytes, length);
    arena_auto arena = {0};
    ++*(chosen((struct input){text, length, &arena}) ? &accepted : &refused);
    free(text);
    return 0;
}
