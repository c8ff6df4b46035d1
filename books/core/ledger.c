#include "books/core/ledger.h"

#include "api/json/fields.h"
#include "api/json/json_text.h"
#include "books/core/ledger_tree.h"
#include "common/buf.h"
#include "common/money.h"
#include "common/timestamp.h"

#define SALT_CHARACTERS 16

static void put_value(struct buf *line, const struct member *member)
{
    switch (member->type) {
    case MEMBER_TEXT:
        json_put_string(line, member->text);
        break;
    case MEMBER_INT:
        buf_puts(line, integer_text(member->number).s);
        break;
    case MEMBER_BOOL:
        buf_puts(line, member->number ? "true" : "false");
        break;
    case MEMBER_MONEY:
        json_put_string(line, money_text(member->number).s);
        break;
    case MEMBER_PERCENT:
        buf_puts(line, hundredths_text(member->number).s);
        break;
    case MEMBER_TIME:
        json_put_string(line, timestamp_text(member->number).s);
        break;
    case MEMBER_NUMBERED:
        json_put_string(line, numbered_id_text(member->text[0], member->number).s);
        break;
    default:
        json_put(line, member->json);
    }
}

static bool has_value(const struct member *member)
{
    if (member->type == MEMBER_TEXT)
        return member->text;
    return member->type == MEMBER_JSON ? member->json != NULL : member->number != NONE;
}

static void put_members(struct buf *line, const struct member *members)
{
    for (; members->type != MEMBER_END; members++) {
        if (!has_value(members))
            continue;
        buf_putc(line, line->length ? ',' : '{');
        json_put_string(line, members->name);
        buf_putc(line, ':');
        put_value(line, members);
    }
}

/* Followers may read text and numbers. The JSON belongs to the caller, and is not kept. */
static const struct member *keep_members(struct arena *arena, const struct member *members)
{
    size_t count = 0;
    while (members[count].type != MEMBER_END)
        count++;
    struct member *kept = ARENA_NEW(arena, struct member, count + 1);
    for (size_t i = 0; i <= count; i++)
        kept[i] = (struct member){members[i].type, members[i].name, members[i].number,
                                  arena_strdup(arena, members[i].text)};
    return kept;
}

/* Proofs show anyone any leaf's hash. Without a salt, a tenant could confirm guesses at another's
 * entries; and a receipt gives away its own entries' salts, so none may follow from another. */
static struct hash_text salt_of_next(const struct tx *tx)
{
    buf_auto text = {0};
    buf_puts(&text, tx->pool->salt_seed);
    buf_putc(&text, ' ');
    buf_puts(&text, integer_text(tx->size).s);
    struct hash hash = hash_of(text.data, text.length);
    struct hash_text salt = hash_base64(&hash);
    salt.s[SALT_CHARACTERS] = '\0';
    return salt;
}

int64_t ledger_append(struct tx *tx, const char *type, const struct member *members)
{
    assert(tx->now_s >= tx->last_at_s);
    buf_auto line = {0};
    put_members(&line, (const struct member[]){entry_int("entry", tx->size),
                                               entry_text("type", type),
                                               entry_time("at", tx->now_s),
                                               entry_int("cause", tx->cause),
                                               {MEMBER_END}});
    put_members(&line, members);
    put_members(&line,
                (const struct member[]){entry_text("salt", salt_of_next(tx).s), {MEMBER_END}});
    buf_putc(&line, '}');

    struct entry *entry = ARENA_NEW(tx->arena, struct entry, 1);
    *entry = (struct entry){.number = tx->size++,
                            .type = type,
                            .line = arena_copy(tx->arena, line.data, line.length),
                            .length = line.length,
                            .members = keep_members(tx->arena, members)};
    *(tx->last ? &tx->last->next : &tx->first) = entry;
    tx->last = entry;
    tx->last_at_s = tx->now_s;
    if (tx->cause == NONE)
        tx->cause = entry->number;

    if (tx->is_trial)
        return entry->number;
    DB_RUN(tx, "INSERT OR FAIL INTO ledger (entry, at, line) VALUES (?1, ?2, ?3)",
           db_int(entry->number), db_int(tx->now_s), db_text(entry->line));
    tree_grow(tx);
    return entry->number;
}

static const struct member *find_member(const struct entry *entry, const char *name)
{
    const struct member *member = entry->members;
    while (member->type != MEMBER_END && !text_equal(member->name, name))
        member++;
    return member;
}

const char *entry_get_text(const struct entry *entry, const char *name)
{
    const struct member *member = find_member(entry, name);
    return member->type == MEMBER_TEXT ? member->text : NULL;
}

int64_t entry_get_int(const struct entry *entry, const char *name)
{
    const struct member *member = find_member(entry, name);
    bool is_number =
        member->type != MEMBER_END && member->type != MEMBER_TEXT && member->type != MEMBER_JSON;
    return is_number ? member->number : NONE;
}
