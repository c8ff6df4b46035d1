/* Tenants from a sheet. A parent is applied before its children, wherever it stands. */
#include "books/people/tenants.h"
#include "api/json/get.h"
#include "api/sheets/category.h"
#include "books/imports/lookalikes.h"
#include "books/imports/parts.h"

static const struct import_column columns[] = {
    {"id", COLUMN_KEY},
    {"name"},
    {"category"},
    {"parent", .fixed = true},
    {"region", .clearable = true},
    {"shares", .clearable = true},
    {"max_gpus", .clearable = true},
    {0},
};

/* An id that an unverified organisation holds is left to POST, which knows whether it is free. The
 * view shows the category's shares for a tenant that has none of its own. */
static json_t *load_tenant(struct tx *tx, const json_t *row)
{
    const char *id = json_get_text(row, "id");
    if (DB_GET(tx, "SELECT 1 FROM tenants WHERE id = ?1 AND state = 'pending'", db_text(id)))
        return NULL;
    json_t *tenant = view_get(tx, &tenant_view, db_text(id));
    if (tenant && DB_GET(tx, "SELECT 1 FROM tenants WHERE id = ?1 AND shares IS NULL", db_text(id)))
        json_object_del(tenant, "shares");
    return tenant;
}

static int store_tenant(struct import *import, json_t *row, json_t *before, json_t *changes)
{
    if (!before && lookalikes_refuse(import, row, "id", load_tenant) < 0)
        return -1;
    return import_post_or_patch(import, "/v1/tenants", row, before, changes);
}

static int spell_categories(struct import *import)
{
    size_t i;
    json_t *row;
    json_array_foreach (import->rows, i, row) {
        const struct category *category =
            sheet_category(import->req->tx->policy, json_get_text(row, "category"));
        if (category)
            json_object_set_new(row, "category", json_string(category->id));
    }
    return 0;
}

/* For each row, that of its parent, or NONE if the sheet has none. */
static int64_t *find_parents(const struct import *import)
{
    int64_t *parents = ARENA_NEW(import->req->tx->arena, int64_t, import->count);
    json_auto_t *by_id = json_object();
    for (size_t i = 0; i < import->count; i++)
        json_object_set_new(by_id, json_get_text(json_array_get(import->rows, i), "id"),
                            json_integer((json_int_t)i));
    for (size_t i = 0; i < import->count; i++) {
        json_t *found =
            json_object_get(by_id, json_get_text(json_array_get(import->rows, i), "parent"));
        parents[i] = found ? json_integer_value(found) : NONE;
    }
    return parents;
}

/* A row in a circle, if this one is in one or below one. Else NONE. */
static int64_t circle_above(const struct import *import, const int64_t *parents, int64_t index)
{
    for (size_t step = 0; step < import->count && index != NONE; step++)
        index = parents[index];
    return index;
}

static int fail_circle(struct import *import, size_t index, int64_t parent)
{
    error_set(&import->req->err, ERROR_REFUSED, "circular_parents", "parent",
              "By way of rows[%" PRId64 "], `%s` would be below itself. Give it another `parent`.",
              parent, json_get_text_or(json_array_get(import->rows, index), "id", ""));
    return import_fail_in(import, index);
}

/* Each pass goes at least one level down, so the tree's greatest depth bounds the passes. */
static int order_parents_first(struct import *import)
{
    const int64_t *parents = find_parents(import);
    bool *is_placed = ARENA_NEW(import->req->tx->arena, bool, import->count);
    size_t placed = 0;
    int64_t waiting = NONE;
    for (int pass = 0; pass <= TENANT_DEPTH_MAX && placed < import->count; pass++)
        for (size_t i = 0; i < import->count; i++) {
            if (is_placed[i])
                continue;
            if ((is_placed[i] = parents[i] == NONE || is_placed[parents[i]]))
                import->order[placed++] = i;
            else
                waiting = (int64_t)i;
        }
    int64_t in_circle = placed < import->count ? circle_above(import, parents, waiting) : NONE;
    if (in_circle != NONE)
        return fail_circle(import, (size_t)in_circle, parents[in_circle]);
    /* Any others are below a row that is too deep, and will be refused first. */
    for (size_t i = 0; i < import->count; i++)
        if (!is_placed[i])
            import->order[placed++] = i;
    return 0;
}

static const struct import_kind kind;

static enum step_outcome take_step(struct request *req, json_t *state)
{
    return import_take_step(req, &kind, state);
}

const struct step_kind tenant_import_steps = {"tenant_import", take_step, import_give_up};

static const struct import_kind kind = {columns,          load_tenant,
                                        store_tenant,     &tenant_import_steps,
                                        spell_categories, order_parents_first};

static int import_tenants(struct request *req)
{
    return import_run(req, &kind);
}

const struct route tenant_import_writes[] = {
    {"POST", "/v1/imports/tenants", ROLE_ADMIN, import_tenants, IMPORT_MAX_BYTES,
     .has_dry_run = true},
    {0},
};
