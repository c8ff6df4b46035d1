#include "store/view.h"

#include "common/money.h"

#include <ctype.h>
#include <stdlib.h>

#define CURRENCY_SIGN_MAX_BYTES 6

void select_only(struct selection *selection, const char *condition)
{
    selection->conditions = arena_printf(selection->arena, "%s %s (%s)", selection->conditions,
                                         *selection->conditions ? "AND" : "WHERE", condition);
}

/* Returns the value's number in the statement. */
static int add_value(struct selection *selection, struct db_value value)
{
    assert(selection->count < SELECTION_VALUES_MAX);
    selection->values[selection->count++] = value;
    return selection->count;
}

void select_where(struct selection *selection, const char *condition, struct db_value value)
{
    if (db_is_null(value))
        return;
    int number = add_value(selection, value);
    buf_auto numbered = {0};
    for (; *condition; condition++) {
        buf_putc(&numbered, *condition);
        if (*condition == '?')
            buf_puts(&numbered, integer_text(number).s);
    }
    select_only(selection, buf_text(&numbered));
}

static void select_equal(struct selection *selection, const char *column, struct db_value value)
{
    select_where(selection, arena_printf(selection->arena, "%s = ?", column), value);
}

void select_along(struct selection *selection, const char *column, struct db_value value)
{
    if (selection->lanes.column)
        select_equal(selection, column, value);
    else if (!db_is_null(value))
        selection->lanes = (struct lanes){column, NULL, value};
}

void select_among(struct selection *selection, const char *column, const char *query,
                  struct db_value value)
{
    assert(!selection->lanes.column && !db_is_null(value));
    selection->lanes = (struct lanes){column, query, value};
}

const char *search_as_amount(struct arena *arena, const char *piece)
{
    const char *digits = piece + strcspn(piece, "0123456789");
    size_t sign_length = (size_t)(digits - piece);
    if (!*digits || digits[strspn(digits, "0123456789,.")] || sign_length > CURRENCY_SIGN_MAX_BYTES)
        return NULL;
    for (const char *sign = piece; sign < digits; sign++)
        if (isalpha((unsigned char)*sign))
            return NULL;
    if (sign_length == 0 && !strpbrk(digits, ",."))
        return NULL;
    buf_auto amount = {0};
    for (; *digits; digits++)
        if (*digits != ',')
            buf_putc(&amount, *digits);
    return arena_strdup(arena, buf_text(&amount));
}

void select_search(struct selection *selection, const char *piece)
{
    if (!piece)
        return;
    const char *const *searched = selection->view->searched;
    const char *amount = search_as_amount(selection->arena, piece);
    int number = add_value(selection, db_text(piece));
    buf_auto condition = {0};
    for (size_t i = 0; i < VIEW_SEARCHED_MAX && searched[i]; i++)
        buf_printf(&condition, "%sinstr(lower(%s), lower(?%d))", i ? " OR " : "", searched[i],
                   number);
    if (amount)
        buf_printf(&condition, " OR instr(replace(%s, ':\"-', ':\"'), ':\"' || ?%d)",
                   selection->view->row, add_value(selection, db_text(amount)));
    select_only(selection, buf_text(&condition));
}

/* Ends the selection's values with the limit, and returns its statement, without its lanes. */
static const char *finish(struct selection *selection, int64_t limit)
{
    const struct view *view = selection->view;
    int limit_number = add_value(selection, db_int(limit));
    selection->values[selection->count] = (struct db_value){DB_END};
    const char *sql =
        arena_printf(selection->arena, "SELECT %s, %s FROM %s%s ORDER BY %s%s LIMIT ?%d", view->row,
                     view->key, view->from, selection->conditions, view->key,
                     selection->descending ? " DESC" : "", limit_number);
    return db_intern(selection->db, sql);
}

struct db_rows select_rows(struct selection *selection, int64_t limit)
{
    const struct lanes *lanes = &selection->lanes;
    if (lanes->query)
        select_where(selection,
                     arena_printf(selection->arena, "%s IN (%s)", lanes->column, lanes->query),
                     lanes->value);
    else if (lanes->column)
        select_equal(selection, lanes->column, lanes->value);
    return db_query(selection->db, selection->arena, finish(selection, limit), selection->values);
}

struct selection select_with_key(struct selection selection, struct db_value key)
{
    if (db_is_null(key))
        select_only(&selection, "FALSE");
    select_equal(&selection, selection.view->key, key);
    return selection;
}

bool select_text(struct selection *selection, struct buf *out)
{
    db_rows_auto rows = select_rows(selection, 1);
    return DB_NEXT(&rows, into_buf(out));
}

json_t *select_one(struct selection *selection)
{
    buf_auto row = {0};
    return select_text(selection, &row) ? json_loadb(row.data, row.length, 0, NULL) : NULL;
}

void select_all_text(struct selection *selection, struct buf *out)
{
    db_rows_auto rows = select_rows(selection, INT64_MAX);
    buf_putc(out, '[');
    size_t empty_length = out->length;
    while (DB_NEXT(&rows, into_buf(out)))
        buf_putc(out, ',');
    out->length -= out->length > empty_length;
    buf_putc(out, ']');
}

json_t *select_all(struct selection *selection)
{
    buf_auto text = {0};
    select_all_text(selection, &text);
    return json_loadb(text.data, text.length, 0, NULL);
}

static int64_t page_of_query(struct selection *selection, struct db_value after, int64_t limit,
                             struct buf *out)
{
    const char *beyond = selection->descending ? "<" : ">", *last_key = NULL;
    select_where(selection, arena_printf(selection->arena, "%s %s ?", selection->view->key, beyond),
                 after);
    struct page_writer page = page_begin(out);
    db_rows_auto rows = select_rows(selection, limit + 1);
    for (buf_auto row = {0};
         page.size < limit && DB_NEXT(&rows, into_buf(&row), into_text(&last_key)); buf_clear(&row))
        page_add(&page, &row);
    return page_end(&page, DB_NEXT(&rows) ? last_key : NULL);
}

/* A selection's statement for one row, with the place of its key among the values. */
struct lookup {
    const struct selection *selection;
    struct db_value *key;
    const char *sql;
};

static bool look_up(void *context, const char *key, struct buf *item)
{
    const struct lookup *lookup = context;
    const struct selection *selection = lookup->selection;
    *lookup->key = db_text(key);
    db_rows_auto rows = db_query(selection->db, selection->arena, lookup->sql, selection->values);
    return DB_NEXT(&rows, into_buf(item));
}

static int64_t page_of_walk(struct selection *selection, struct db_value after, int64_t limit,
                            struct buf *out)
{
    const struct view *view = selection->view;
    select_equal(selection, view->key, db_text(""));
    struct lookup lookup = {selection, &selection->values[selection->count - 1]};
    lookup.sql = finish(selection, 1);
    if (db_is_null(after))
        after = view->key_is_number ? db_int(selection->descending ? INT64_MAX : -1) : db_text("");
    const struct walk walk = {view->table,           view->key, selection->lanes, after,
                              selection->descending, look_up,   &lookup};
    return walk_page(selection->db, selection->arena, &walk, limit, out);
}

void select_page(struct selection *selection, struct db_value after, int64_t limit, struct buf *out)
{
    selection->page_size =
        (selection->view->table ? page_of_walk : page_of_query)(selection, after, limit, out);
}
