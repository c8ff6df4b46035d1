#include "common/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/buf.h"
#include "common/memory.h"

/* Under AddressSanitizer each allocation is a block of its own, so that overruns show. */
#ifdef __SANITIZE_ADDRESS__
#define BLOCK_BYTES 0
#else
#define BLOCK_BYTES 4000
#endif

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(count, size, &bytes);
    assert(!overflows && bytes < SIZE_MAX / 2);

    struct arena_block *block = arena->newest;
    if (!block || block->used + bytes > block->size) {
        size_t room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        block = xreallocarray(NULL, 1, sizeof *block + room);
        *block = (struct arena_block){.older = arena->newest, .size = room};
        arena->newest = block;
    }
    void *memory = block->bytes + block->used;
    block->used += (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return memset(memory, 0, bytes);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    buf_auto text = {0};
    buf_vprintf(&text, format, args);
    return arena_copy(arena, text.data, text.length);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
