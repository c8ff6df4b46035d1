/* Statements, claims and funds' years, each for those whom it concerns. */
#include "api/json/get.h"
#include "daemon/reads/proofs.h"
#include "daemon/reads/query.h"
#include "reports/documents/csv.h"
#include "reports/documents/page.h"

static int list_statements(struct request *req)
{
    struct page page = {0};
    const char *tenant = NULL, *provider = NULL;
    int64_t period = NONE;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_period("period", &period)),
                   optional(field_id("tenant", &tenant)),
                   optional(field_id("provider", &provider))) < 0)
        return -1;
    struct selection statements = select_from(req->tx, &statement_view);
    select_of_party(req, &statements, tenant);
    select_along(&statements, "period", db_int(period));
    select_along(&statements, "provider", db_text(provider));
    return reply_page(req, &statements, &page);
}

static int list_claims(struct request *req)
{
    static const char *const states[] = {"open", "due", "paid", "provider_owes", NULL};
    struct page page = {0};
    const char *provider = NULL, *state = NULL;
    if (READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("provider", &provider)),
                   optional(field_choice("state", &state, states))) < 0)
        return -1;
    struct selection claims = select_from(req->tx, &claim_view);
    select_along(&claims, "c.provider", db_text(req->actor.provider));
    select_along(&claims, "c.provider", db_text(provider));
    select_where(&claims,
                 "? = CASE WHEN NOT EXISTS (SELECT 1 FROM months WHERE period >= c.quarter + 2)"
                 " THEN 'open' WHEN c.subsidy < 0 THEN 'provider_owes'"
                 " WHEN c.subsidy > c.paid + c.deductions THEN 'due' ELSE 'paid' END",
                 db_text(state));
    return reply_page(req, &claims, &page);
}

static int read_format(struct request *req, const char **format)
{
    static const char *const formats[] = {"json", "csv", "html", NULL};
    *format = formats[0];
    return READ_QUERY(req, optional(field_choice("format", format, formats)));
}

/* A read that only checks what a write's signer saw has no key, and needs none. */
static int add_checkpoint(struct request *req, json_t *document)
{
    if (!req->read->ledger_key)
        return 0;
    int64_t size = json_get_integer(document, "ledger_size");
    const char *note = proofs_checkpoint_at(req->read, size, &req->err);
    return note ? json_object_set_new(document, "checkpoint", json_string(note)) : -1;
}

/* The keys are ids and months, and so safe in a header. */
static const char *file_name(struct arena *arena, const struct document_kind *kind,
                             const json_t *document)
{
    const char *name = kind->name;
    struct text room;
    for (const char *const *key = kind->keys; *key; key++)
        name = arena_printf(arena, "%s-%s", name,
                            document_value_text(json_object_get(document, *key), &room));
    return arena_printf(arena, "%s.csv", name);
}

/* The route's parameters are the document's keys. */
static int reply_document(struct request *req, const struct document_kind *kind, const char *format)
{
    struct arena *arena = req->tx->arena;
    json_auto_t *document = document_make(req->tx, kind, req->params, &req->err);
    if (!document || add_checkpoint(req, document) < 0)
        return -1;
    if (text_equal(format, "json"))
        return reply(req, 200, json_incref(document));

    buf_auto text = {0};
    if (text_equal(format, "csv")) {
        document_write_csv(kind, document, &text);
        req->read->stream.filename = file_name(arena, kind, document);
        return reply_text(req, "text/csv; charset=utf-8", arena_strdup(arena, text.data));
    }
    document_write_page(kind, document, &text);
    req->read->security_policy =
        arena_printf(arena, "%s; frame-ancestors 'none'", document_page_policy(arena));
    return reply_text(req, "text/html; charset=utf-8", arena_strdup(arena, text.data));
}

static int get_statement(struct request *req)
{
    const char *format, *tenant = req->params[1], *provider = req->params[2];
    if (read_format(req, &format) < 0)
        return -1;
    if (req->actor.role == ROLE_PROVIDER) {
        if (!actor_reaches_provider(req->tx, &req->actor, provider))
            return not_found(&req->err, "", "provider", provider);
    } else if (!actor_reaches_tenant(req->tx, &req->actor, tenant)) {
        return not_found(&req->err, "", "tenant", tenant);
    }
    return reply_document(req, &statement_document, format);
}

static int get_claim(struct request *req)
{
    const char *format;
    if (read_format(req, &format) < 0)
        return -1;
    if (!actor_reaches_provider(req->tx, &req->actor, req->params[0]))
        return not_found(&req->err, "", "provider", req->params[0]);
    return reply_document(req, &claim_document, format);
}

static int get_fund_year(struct request *req)
{
    const char *format;
    return read_format(req, &format) < 0 ? -1 : reply_document(req, &fund_year_document, format);
}

#define ROLES_STATEMENT (ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER)

const struct route document_reads[] = {
    {"GET", "/v1/statements", ROLES_STATEMENT, list_statements},
    {"GET", "/v1/statements/{period}/{tenant}/{provider}", ROLES_STATEMENT, get_statement},
    {"GET", "/v1/claims", ROLES_OVERSIGHT | ROLE_PROVIDER, list_claims},
    {"GET", "/v1/claims/{provider}/{quarter}", ROLES_OVERSIGHT | ROLE_PROVIDER, get_claim},
    {"GET", "/v1/funds/{fund}/years/{year}", ROLES_OVERSIGHT, get_fund_year},
    {0},
};
