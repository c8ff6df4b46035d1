#include "store/paging.h"

#include "api/json/json_text.h"
#include "common/money.h"

#define PAGE_BUDGET_ROWS 10000

struct page_writer page_begin(struct buf *out)
{
    buf_puts(out, "{\"items\":[");
    return (struct page_writer){out};
}

void page_add(struct page_writer *page, const struct buf *item)
{
    if (page->size++ > 0)
        buf_putc(page->out, ',');
    buf_append(page->out, item->data, item->length);
}

int64_t page_end(struct page_writer *page, const char *next)
{
    buf_puts(page->out, "],\"next\":");
    json_put_optional_string(page->out, next);
    buf_putc(page->out, '}');
    return page->size;
}

/* The keys beyond `from`, in the lane that `lane` names. Both are SQL. */
static const char *keys_beyond(struct arena *arena, const struct walk *walk, const char *from,
                               const char *lane)
{
    const char *column = walk->lanes.column;
    return arena_printf(
        arena, "SELECT %s FROM %s WHERE %s%s %s %s ORDER BY %s%s", walk->key, walk->table,
        column ? arena_printf(arena, "%s = %s AND ", column, lane) : "", walk->key,
        walk->descending ? "<" : ">", from, walk->key, walk->descending ? " DESC" : "");
}

/* With ORDER BY, a recursive query's queue is a priority queue. It holds the next key of each lane,
 * and so merges them without reading ahead, where `IN (...) ORDER BY` would sort them whole.
 * The ? of the lanes' query follows ?1, and so is ?2. */
static const char *merged_keys(struct arena *arena, const struct walk *walk)
{
    return arena_printf(arena,
                        "WITH RECURSIVE heads (lane, head) AS ("
                        "SELECT lane, (%s LIMIT 1) FROM (%s) UNION ALL "
                        "SELECT lane, (%s LIMIT 1) FROM heads WHERE head IS NOT NULL ORDER BY 2%s) "
                        "SELECT head FROM heads WHERE head IS NOT NULL",
                        keys_beyond(arena, walk, "?1", "lane"), walk->lanes.query,
                        keys_beyond(arena, walk, "head", "lane"), walk->descending ? " DESC" : "");
}

static struct db_rows query_keys(struct db *db, struct arena *arena, const struct walk *walk,
                                 int64_t limit)
{
    const char *keys =
        walk->lanes.query ? merged_keys(arena, walk) : keys_beyond(arena, walk, "?1", "?2");
    return db_query(db, arena, db_intern(db, arena_printf(arena, "%s LIMIT ?3", keys)),
                    DB_VALUES(walk->after, walk->lanes.value, db_int(limit)));
}

static bool is_within(const struct walk *walk, const char *key)
{
    int64_t number;
    return !walk->until || !integer_parse(key, &number) ||
           (walk->descending ? number > walk->until : number < walk->until);
}

int64_t walk_page(struct db *db, struct arena *arena, const struct walk *walk, int64_t limit,
                  struct buf *out)
{
    struct page_writer page = page_begin(out);
    const char *key, *last_key = NULL, *next = NULL;
    buf_auto item = {0};
    db_rows_auto keys = query_keys(db, arena, walk, PAGE_BUDGET_ROWS + 1);
    for (int looked_at = 0; !next && DB_NEXT(&keys, into_text(&key)) && is_within(walk, key);
         looked_at++, last_key = key) {
        buf_clear(&item);
        bool is_shown = walk->item_at(walk->context, key, &item);
        if (looked_at == PAGE_BUDGET_ROWS || (is_shown && page.size == limit))
            next = last_key;
        else if (is_shown)
            page_add(&page, &item);
    }
    return page_end(&page, next);
}
