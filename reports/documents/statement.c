/* What one tenant owes one provider for a month. Once the month is closed, its statement is made
 * from the names and the policy of the closing, and so never changes. */
#include "api/programme/programme_json.h"
#include "books/charges/months.h"
#include "books/core/policies.h"
#include "books/core/subjects.h"
#include "common/money.h"
#include "reports/documents/making.h"

/* "Mar 2026" */
#define MONTH_IN_WORDS                                                                             \
    "substr('JanFebMarAprMayJunJulAugSepOctNovDec', 3 * substr(period(s.period), 6) - 2, 3)"       \
    " || ' ' || substr(period(s.period), 1, 4)"

const struct view statement_view = {
    .key = "s.entry",
    .key_is_number = true,
    .table = "statements s",
    .searched = {"s.tenant", "(SELECT name FROM tenants WHERE id = s.tenant)", "s.provider",
                 "(SELECT name FROM providers WHERE id = s.provider)", "period(s.period)",
                 (MONTH_IN_WORDS)},
    .row = "json_object('period', period(s.period), 'tenant', s.tenant, 'provider', s.provider,"
           " 'closed', json(boolean(EXISTS (SELECT 1 FROM months WHERE period >= s.period))),"
           " 'payable', money((SELECT sum(gross - subsidy) FROM statement_lines WHERE provider ="
           " s.provider AND period = s.period AND tenant = s.tenant)))",
    .from = "statements s",
};

static const struct view line_view = {
    .key = "l.mends, quota, l.fund, item, kind, price, subsidy_bp",
    .row = "json_object('mends', period(nullif(mends, 0)), 'kind', kind, 'quota', quota,"
           " 'fund', nullif(fund, ''), 'instance_type', item,"
           " 'instance_seconds', quantity, 'rate', money(price), 'gpu_seconds', gpu_s,"
           " 'gross', money(gross), 'subsidy_percent', json(percent(subsidy_bp)),"
           " 'subsidy', money(subsidy), 'payable', money(gross - subsidy))",
    .from = "statement_lines l",
};

struct statement {
    int64_t period;
    const char *tenant, *provider;
    int64_t gpu_s, gross, subsidy;
};

static int load_totals(struct tx *tx, struct statement *s, struct error *err)
{
    if (!DB_GET(tx,
                "SELECT sum(gpu_s), sum(gross), sum(subsidy) FROM statement_lines"
                " WHERE provider = ?1 AND period = ?2 AND tenant = ?3 GROUP BY tenant",
                db_text(s->provider), db_int(s->period), db_text(s->tenant), into_int(&s->gpu_s),
                into_int(&s->gross), into_int(&s->subsidy)))
        return fail_with(err, ERROR_NOT_FOUND, "not_found",
                         "There is no statement: in that month the provider charged the tenant "
                         "nothing. Check them against the list of statements.");
    if (s->gross > MONEY_MAX || s->gross < -MONEY_MAX)
        return fail_with(err, ERROR_REFUSED, "amount_too_large",
                         "The statement's total is more than the books can count. Use the export.");
    return 0;
}

/* The tax is rounded once, on the total, and the tenant owes it whichever part it falls on. */
static void set_totals(json_t *document, const struct statement *s,
                       const struct document_policy *policy)
{
    int64_t payable = s->gross - s->subsidy;
    int64_t taxable = text_equal(policy->tax_on, "gross") ? s->gross : payable;
    int64_t tax = money_scale(taxable, policy->tax_bp, WHOLE_BP);
    json_object_set_new(document, "gpu_seconds", json_integer(s->gpu_s));
    document_set_money(document, "gross", s->gross);
    document_set_money(document, "subsidy", s->subsidy);
    document_set_money(document, "payable", payable);
    json_object_update_new(
        document, json_pack("{ss so ss}", "tax_name", policy->tax_name, "tax_percent",
                            json_loads(hundredths_text(policy->tax_bp).s, JSON_DECODE_ANY, NULL),
                            "tax_on", policy->tax_on));
    document_set_money(document, "tax", tax);
    document_set_money(document, "total_due", money_add(payable, tax));
}

static void set_contents(struct tx *tx, json_t *document, const struct statement *s, bool closed)
{
    document_set_month(document, "period", s->period);
    json_object_set_new(document, "closed", json_boolean(closed));
    document_set_party(tx, document, NAME_OF_TENANT, s->tenant);
    document_set_party(tx, document, NAME_OF_PROVIDER, s->provider);
    struct selection lines = select_from(tx, &line_view);
    select_where(&lines, "provider = ?", db_text(s->provider));
    select_where(&lines, "period = ?", db_int(s->period));
    select_where(&lines, "tenant = ?", db_text(s->tenant));
    document_set_table(tx, document, "lines", &lines);
}

static int make_statement(struct tx *tx, const char *const *keys, json_t *document,
                          struct error *err)
{
    struct statement s = {.tenant = keys[1], .provider = keys[2]};
    if (month_read("period", keys[0], &s.period, err) < 0 || load_totals(tx, &s, err) < 0)
        return -1;

    struct closing closing = {.size = tx->size, .policy_entry = tx->policy_entry};
    bool closed = month_closing(tx, s.period, &closing);
    struct programme policy;
    json_auto_t *edition = policy_load(tx, closing.policy_entry, err);
    if (!edition || programme_read(edition, tx->arena, &policy, err) < 0)
        return -1;
    document_set_source(tx, document, closing.size, &policy);
    set_contents(tx, document, &s, closed);
    set_totals(document, &s, &policy.documents);
    return 0;
}

const struct document_kind statement_document = {
    "statement",
    {"period", "tenant", "provider"},
    make_statement,
    .title = "Statement for {period}",
    .if_open = "{period} is still open, so these figures can change.",
    .note = "A line's gross is its instance time × its hourly rate, and its subsidy is that × its "
            "percent, as far as the quota's cap allowed. Each job is rounded by itself, so a line "
            "can be out by 0.01 for each job in it, and a refund's time is rounded to the second. "
            "The usage export has every charge.",
    .about = ITEMS({"period", NULL, ITEM_MONTH}, {"tenant_name", "Owed by"},
                   {"provider_name", "Owed to"}, {"tenant", "Tenant"}, {"provider", "Provider"},
                   {"tax_name"}, {"tax_percent", NULL, ITEM_PERCENT}, {"tax_on"}),
    .tables =
        TABLES({"lines", "Charges",
                ITEMS({"kind", "Kind"}, {"mends", "Corrects", ITEM_MONTH}, {"quota", "Quota"},
                      {"fund"}, {"instance_type", "Instance type"},
                      {"instance_seconds", "Instance time (h:mm:ss)", ITEM_SECONDS},
                      {"rate", "Rate an hour", ITEM_MONEY}, {"gpu_seconds", NULL, ITEM_SECONDS},
                      {"gross", "Gross", ITEM_MONEY}, {"subsidy_percent", "Percent", ITEM_PERCENT},
                      {"subsidy", "Subsidy", ITEM_MONEY}, {"payable", "Payable", ITEM_MONEY})}),
    .totals = ITEMS({"gpu_seconds", NULL, ITEM_SECONDS}, {"gross", "Gross", ITEM_MONEY},
                    {"subsidy", "Less subsidy", ITEM_MONEY}, {"payable", "Payable", ITEM_MONEY},
                    {"tax", "{tax_name} at {tax_percent} of {tax_on}", ITEM_MONEY},
                    {"total_due", "Total due", ITEM_MONEY}),
};
