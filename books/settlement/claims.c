#include "books/settlement/claims.h"

#include "api/json/fields.h"
#include "books/charges/months.h"
#include "books/core/subjects.h"
#include "common/timestamp.h"

const struct view claim_view = {
    .key = "c.entry",
    .key_is_number = true,
    .table = "claims c",
    .searched = {"c.provider", "(SELECT name FROM providers WHERE id = c.provider)"},
    .row = "json_object('provider', c.provider, 'quarter', period(c.quarter),"
           " 'closed', json(boolean(EXISTS (SELECT 1 FROM months WHERE period >= c.quarter + 2))),"
           " 'subsidy', money(c.subsidy), 'paid', money(c.paid),"
           " 'deductions', money(c.deductions),"
           " 'outstanding', money(c.subsidy - c.paid - c.deductions))",
    .from = "claims c",
};

int claim_load(struct tx *tx, const char *provider, const char *quarter, struct claim *claim,
               struct error *err)
{
    *claim = (struct claim){.provider = provider};
    if (month_read("quarter", quarter, &claim->quarter, err) < 0)
        return -1;
    if (quarter_of(tx->policy, claim->quarter) != claim->quarter)
        return fail_field(err, "quarter",
                          "A quarter is named by its first month. For the one with %s, say %s.",
                          quarter, period_text(quarter_of(tx->policy, claim->quarter)).s);
    if (!DB_GET(tx,
                "SELECT entry, paid, deductions FROM claims WHERE provider = ?1 AND quarter = ?2",
                db_text(provider), db_int(claim->quarter), into_int(&claim->entry),
                into_int(&claim->paid), into_int(&claim->deductions)))
        return fail_with(err, ERROR_NOT_FOUND, "not_found",
                         "There is no claim: in that quarter the provider earned no subsidy. Check "
                         "them against the list of claims.");
    int64_t last = claim->quarter + QUARTER_MONTHS - 1;
    DB_GET(tx,
           "SELECT sum(gpu_s), sum(gross), sum(subsidy) FROM statement_lines"
           " WHERE provider = ?1 AND period BETWEEN ?2 AND ?3 AND subsidy_bp > 0",
           db_text(provider), db_int(claim->quarter), db_int(last), into_int(&claim->gpu_s),
           into_int(&claim->gross), into_int(&claim->subsidy));
    claim->closed = month_is_closed(tx, last);
    claim->outstanding = claim->subsidy - claim->paid - claim->deductions;
    return 0;
}
