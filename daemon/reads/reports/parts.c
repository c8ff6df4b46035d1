#include "daemon/reads/reports/parts.h"

#include "common/money.h"

#define ROWS_TO_AN_ARENA 1000

void amounts_add(struct amounts *sum, struct amounts more)
{
    sum->gpu_s = money_add(sum->gpu_s, more.gpu_s);
    sum->gross = money_add(sum->gross, more.gross);
    sum->subsidy = money_add(sum->subsidy, more.subsidy);
}

static void add(struct arena *arena, struct part **table, const char *id, struct amounts more)
{
    struct part *part;
    HASH_FIND_STR(*table, id, part);
    if (!part) {
        part = ARENA_NEW(arena, struct part, 1);
        part->id = arena_strdup(arena, id);
        HASH_ADD_KEYPTR(hh, *table, part->id, strlen(id), part);
    }
    amounts_add(&part->amounts, more);
}

struct parts parts_read(struct tx *tx, const struct scope *scope, const char *provider,
                        const char *model)
{
    arena_auto texts = {0};
    db_rows_auto rows =
        DB_QUERY(tx,
                 "SELECT category, region, provider, organisation, gpu_s, gross, subsidy"
                 " FROM monthly_totals WHERE period BETWEEN ?1 AND ?2 AND (?3 IS NULL OR fund = ?3)"
                 " AND (?4 IS NULL OR provider = ?4) AND (?5 IS NULL OR model = ?5)",
                 db_int(scope->from), db_int(scope->to), db_text(scope->fund), db_text(provider),
                 db_text(model));
    rows.arena = &texts;

    struct parts parts = {0};
    struct part **tables[] = {&parts.categories, &parts.regions, &parts.providers,
                              &parts.organisations};
    const char *ids[COUNT_OF(tables)];
    struct amounts row;
    for (int64_t count = 1; DB_NEXT(&rows, into_text(&ids[0]), into_text(&ids[1]),
                                    into_text(&ids[2]), into_text(&ids[3]), into_int(&row.gpu_s),
                                    into_int(&row.gross), into_int(&row.subsidy));
         count++) {
        amounts_add(&parts.total, row);
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            add(tx->arena, tables[i], ids[i], row);
        if (count % ROWS_TO_AN_ARENA == 0)
            arena_free(&texts);
    }
    return parts;
}

void parts_free(struct parts *parts)
{
    HASH_CLEAR(hh, parts->categories);
    HASH_CLEAR(hh, parts->regions);
    HASH_CLEAR(hh, parts->providers);
    HASH_CLEAR(hh, parts->organisations);
}

static int by_subsidy(const struct part *a, const struct part *b)
{
    if (a->amounts.subsidy == b->amounts.subsidy)
        return strcmp(a->id, b->id);
    return a->amounts.subsidy > b->amounts.subsidy ? -1 : 1;
}

static int by_gross(const struct part *a, const struct part *b)
{
    if (a->amounts.gross == b->amounts.gross)
        return strcmp(a->id, b->id);
    return a->amounts.gross > b->amounts.gross ? -1 : 1;
}

static void order(struct part **table, int (*compare)(const struct part *, const struct part *))
{
    HASH_SORT(*table, compare);
}

void parts_order_by_subsidy(struct part **table)
{
    order(table, by_subsidy);
}

void parts_order_by_gross(struct part **table)
{
    order(table, by_gross);
}
