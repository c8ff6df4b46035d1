#include "books/documents/lines.h"

#include "books/documents/making.h"
#include "common/money.h"

/* A statement and a claim exist from their first charge, whose entry orders them in lists. */
static void open_documents(struct tx *tx, const struct charge *charge, int64_t period)
{
    DB_RUN(tx,
           "INSERT INTO statements (entry, period, tenant, provider) VALUES (?1, ?2, ?3, ?4)"
           " ON CONFLICT DO NOTHING",
           db_int(tx->size - 1), db_int(period), db_text(charge->tenant),
           db_text(charge->provider));
    if (charge->subsidy_bp > 0)
        DB_RUN(tx,
               "INSERT INTO claims (entry, provider, quarter, subsidy) VALUES (?1, ?2, ?3, ?4)"
               " ON CONFLICT DO UPDATE SET subsidy = subsidy + ?4",
               db_int(tx->size - 1), db_text(charge->provider),
               db_int(quarter_of(tx->policy, period)), db_int(charge->subsidy));
}

void statement_lines_add(struct tx *tx, const struct charge *charge, int64_t period, int64_t mends,
                         const char *fund)
{
    const struct price *price = &charge->price;
    int64_t instance_s;
    bool fits = money_multiply(charge->span.seconds, price->instances, &instance_s);
    assert(fits); /* its GPU-seconds did */
    DB_CHANGE_ONE(
        tx,
        "INSERT INTO statement_lines (provider, period, tenant, mends, quota, fund, instance_type,"
        " kind, rate, subsidy_bp, instance_s, gpu_s, gross, subsidy)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)"
        " ON CONFLICT DO UPDATE SET instance_s = instance_s + ?11, gpu_s = gpu_s + ?12,"
        " gross = gross + ?13, subsidy = subsidy + ?14",
        db_text(charge->provider), db_int(period), db_text(charge->tenant),
        db_int(mends == NONE ? 0 : mends), db_text(charge->quota), db_text(fund ? fund : ""),
        db_text(price->instance_type), db_text(charge->kind), db_int(price->rate),
        db_int(charge->subsidy_bp), db_int(instance_s), db_int(charge->gpu_s),
        db_int(charge->gross), db_int(charge->subsidy));
    open_documents(tx, charge, period);
}

int claims_require_same_quarters(struct tx *tx, const struct programme *policy, struct error *err)
{
    int64_t quarter;
    if (!DB_GET(tx, "SELECT quarter FROM claims LIMIT 1", into_int(&quarter)) ||
        quarter_of(policy, quarter) == quarter)
        return 0;
    return fail_on(err, ERROR_REFUSED, "policy_fixed", "documents.year_first_month",
                   "Providers have claims for quarters, so the financial year can now move only by "
                   "whole quarters.");
}
