#include "client/cli/commands/audit_export_check.h"

#include <errno.h>
#include <sys/stat.h>

#include "api/json/get.h"
#include "client/audit/export_check.h"
#include "client/audit/export_scope.h"
#include "client/cli/output/show.h"
#include "common/timestamp.h"

static int read_filters(struct cli *cli, struct export_check *check, struct error *err)
{
    struct export_scope *scope = &check->scope;
    const char *period = cli_text(cli, "--period"), *tree = cli_text(cli, "--tree");
    *scope = (struct export_scope){.period = NONE,
                                   .tenant = cli_text(cli, "--tenant"),
                                   .provider = cli_text(cli, "--provider"),
                                   .fund = cli_text(cli, "--fund"),
                                   .model = cli_text(cli, "--model")};
    scope_keep_to_tree(scope, tree);
    if (period && !period_parse(period, &scope->period))
        return fail_usage(err, "--period takes a month, such as 2026-03.");

    bool has_filter =
        period || tree || scope->tenant || scope->provider || scope->fund || scope->model;
    if (has_filter && cli_flag(cli, "--unfiltered"))
        return fail_usage(err, "Give either --unfiltered or the export's filters, not both.");
    check->is_stated = has_filter || cli_flag(cli, "--unfiltered");
    return 0;
}

int audit_export_check_prepare(struct cli *cli, json_t *findings, struct bundle_probe *probe,
                               struct error *err)
{
    struct export_check *check = ARENA_NEW(&cli->arena, struct export_check, 1);
    *check =
        (struct export_check){cli_text(cli, "--export"), cli_encoding(cli), .findings = findings};
    *probe = (struct bundle_probe){"the bundle"};
    if (read_filters(cli, check, err) < 0)
        return -1;
    if (!check->path)
        return check->is_stated ? fail_usage(err, "Filters describe an export. Add --export FILE.")
                                : 0;

    /* Better to hear of this before a long replay than after it. */
    struct stat facts;
    if (stat(check->path, &facts) < 0)
        return fail_system(err, "Cannot read %s: %s.", check->path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return fail_usage(err, "--export is read twice, so it must be an ordinary file.");
    *probe = (struct bundle_probe){check->path, NULL, export_check_run, check};
    return 0;
}

void audit_export_check_show(const struct cli *cli, const json_t *findings)
{
    const json_t *export = json_object_get(findings, "export");
    if (!export)
        return;
    const struct column *counts =
        COLUMNS({"", "rows", CELL_COUNT}, {"", "later_charges", CELL_COUNT},
                {"", "other_charges", CELL_COUNT});
    show_sentence(&cli->notation, counts,
                  "\nEvery row of the export agrees with the books, and none is missing between "
                  "them.\nRows: {rows}, with {filters}. Charges outside that: {other_charges}.\n"
                  "Later charges, which it could not have had: {later_charges}.",
                  export);
    if (json_get_integer(export, "later_charges") > 0)
        show_line(stdout, "If the file is newer than those, it has lost its last rows.");
    if (json_is_true(json_object_get(export, "inferred")))
        show_line(stdout, "Those filters were inferred from the columns that are constant. To hold "
                          "it to others, give them as options, or --unfiltered.");
    if (json_is_true(json_object_get(export, "without_users")))
        show_line(stdout, "Like a provider's copy, it has no users or job names.");
    if (!show_is_blank(json_object_get(export, "passed_over")))
        show_sentence(&cli->notation, counts, "Not checked: the columns {passed_over}.", export);
}
