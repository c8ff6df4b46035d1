/* Taking the ledger away, and checking it without the pool. */
#include "api/json/get.h"
#include "client/audit/bundle.h"
#include "client/audit/document_check.h"
#include "client/audit/fetch.h"
#include "client/audit/findings.h"
#include "client/audit/receipt.h"
#include "client/cli/commands/audit_export_check.h"
#include "client/cli/output/destination.h"
#include "client/cli/output/progress.h"
#include "client/cli/output/show.h"
#include "common/file.h"

#define PROBES_MAX 8

static void show_progress(void *context, int64_t done, int64_t total)
{
    struct progress *progress = context;
    progress->total = (size_t)total;
    progress_set(progress, (size_t)done);
}

static int export_bundle(struct cli *cli, json_t **result, struct error *err)
{
    static const char *const files[] = {BUNDLE_ENTRIES, BUNDLE_CHECKPOINT, BUNDLE_PIECE};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (destination_check(arena_printf(&cli->arena, "%s/%s", cli_text(cli, "DIR"), files[i]),
                              err) < 0)
            return -1;
    progress_auto progress = progress_begin("entries", 1);
    struct bundle_fetch fetch = {cli->client, cli->key, cli_text(cli, "DIR"), show_progress,
                                 &progress};
    if (bundle_fetch(&fetch, err) < 0)
        return -1;
    *result = json_pack("{sI sI so? sO}", "entries", (json_int_t)fetch.entries, "fetched",
                        (json_int_t)fetch.fetched, "directory", json_string(fetch.directory),
                        "ledger_key", json_object_get(cli->info, "ledger_key"));
    return 0;
}

static int add_findings(void *result, struct tx *tx, struct error *err)
{
    (void)err;
    findings_add(tx, result);
    return 0;
}

static int probe_since(struct cli *cli, const char *path, struct bundle_probe *probe,
                       struct error *err)
{
    buf_auto note = {0};
    if (file_read(path, NOTE_MAX_BYTES, &note, err) < 0)
        return -1;
    *probe = (struct bundle_probe){path, arena_strdup(&cli->arena, buf_text(&note))};
    return 0;
}

static int probe_receipt(struct cli *cli, const char *path, struct bundle_probe *probe,
                         struct error *err)
{
    struct receipt *receipt = ARENA_NEW(&cli->arena, struct receipt, 1);
    if (receipt_check_file(&cli->arena, path, cli_text(cli, "--ledger-key"), receipt, err) < 0)
        return -1;
    *probe = receipt_probe(path, receipt);
    return 0;
}

static int probe_statement(struct cli *cli, const char *path, struct bundle_probe *probe,
                           struct error *err)
{
    return document_check_prepare(&cli->arena, path, cli_encoding(cli), probe, err);
}

/* Each option that names a file to hold against the ledger. */
static const struct {
    const char *option;
    int (*prepare)(struct cli *cli, const char *path, struct bundle_probe *probe,
                   struct error *err);
} probe_options[] = {
    {"--receipt", probe_receipt},
    {"--statement", probe_statement},
    {"--since", probe_since},
};

static int verify_bundle(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *findings = json_object();
    struct bundle_probe probes[PROBES_MAX];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(probe_options); i++) {
        const char *path = cli_text(cli, probe_options[i].option);
        if (path && probe_options[i].prepare(cli, path, &probes[count++], err) < 0)
            return -1;
    }
    if (audit_export_check_prepare(cli, findings, &probes[count++], err) < 0)
        return -1;
    probes[count++] = (struct bundle_probe){"the bundle", NULL, add_findings, findings};

    progress_auto progress = progress_begin("entries", 1);
    struct bundle_check check = {cli_text(cli, "DIR"),
                                 cli_text(cli, "--ledger-key"),
                                 probes,
                                 count,
                                 show_progress,
                                 &progress};
    check.pool = cli_text(cli, "--pool");
    bool ok = bundle_verify(&check, err) == 0;
    *result = json_pack("{sb sI so? ss?}", "ok", ok, "entries", (json_int_t)check.entries,
                        "bad_entry", check.bad_entry == NONE ? NULL : json_integer(check.bad_entry),
                        "detail", ok ? NULL : err->detail);
    if (!ok)
        return -1;
    json_object_update(*result, findings);
    return 0;
}

/* With no pool to ask, amounts are plain and times are in UTC. */
static void show_verdict(const struct cli *cli, const json_t *result)
{
    if (!json_is_true(json_object_get(result, "ok")))
        return;
    show_line(stdout, "Keys that belong to no tenant, and who enrolled them (times in UTC):");
    show_table(&cli->notation,
               COLUMNS({"Entry", "entry", CELL_COUNT}, {"At", "at", CELL_TIME}, {"User", "user"},
                       {"Role", "role"}, {"Enrolled by", "enrolled_by"}, {"State", "state"},
                       {"Key", "public_key"}),
               json_object_get(result, "privileged_keys"));
    show_sentence(
        &cli->notation,
        COLUMNS({"", "gpu_seconds", CELL_GPU_HOURS}, {"", "gross", CELL_MONEY},
                {"", "subsidy", CELL_MONEY}, {"", "payable", CELL_MONEY}),
        "\nAll {entries} entries, until {until}, follow from their signed inputs and match "
        "the checkpoint.\nCharged: {gpu_seconds} GPU-hours for {currency} {gross}, of which "
        "subsidy {subsidy} and payable {payable}.",
        result);
    if (cli_text(cli, "--statement"))
        show_line(stdout, "%s agrees with the books as they stood at its checkpoint.",
                  cli_text(cli, "--statement"));
    show_sentence(&cli->notation, NULL, "The pool's id is {pool}.", result);
    if (json_get_integer(result, "unsealed_attempts") > 0)
        show_sentence(
            &cli->notation, NULL,
            "Attempts whose reports carry no seal, and so name only an id: {unsealed_attempts}.",
            result);
    if (json_array_size(json_object_get(result, "restores")) > 0)
        show_sentence(&cli->notation, NULL,
                      "The operator says that the pool was restored from a backup, at these "
                      "entries: {restores}.",
                      result);
    if (json_is_true(json_object_get(result, "rehearsal")))
        show_line(stdout, "This is a rehearsal pool: none of that money is real.");
    audit_export_check_show(cli, result);
}

const struct command audit_commands[] = {
    {
        "audit export",
        "Save the whole ledger and its checkpoint as a bundle",
        "gpupool audit export bundle",
        .options = OPTIONS({"DIR", VALUE_PATH, NULL, "where to write the bundle", true}),
        .notes =
            "Run it again to finish an interrupted export, or to add newer entries to a bundle.",
        .run = export_bundle,
        .done = "{directory} holds all {entries} entries, {fetched} of them new. Check them with:\n"
                "  gpupool audit verify {directory} --ledger-key {ledger_key}",
    },
    {
        "audit verify",
        "Recompute the books from a bundle, without the pool",
        "gpupool audit verify bundle --ledger-key gpupool/5f3a9c0e+1a2b3c4d+AdwAAJWR2vEb",
        .needs = NEEDS_NOTHING,
        .options = OPTIONS(
            {"DIR", VALUE_PATH, NULL, "a bundle from `gpupool audit export`", true},
            {"--ledger-key KEY", VALUE_TEXT, NULL, "the pool's, as `gpupool info` shows it", true},
            {"--receipt FILE", VALUE_PATH, NULL, "a receipt from `gpupool job receipt`"},
            {"--statement FILE", VALUE_PATH, NULL, "a statement, claim or fund's year to check"},
            {"--pool ID", VALUE_TEXT, NULL, "the pool's id, which fixes its first administrators"},
            {"--since FILE", VALUE_PATH, NULL, "a checkpoint that you kept from before"},
            AUDIT_EXPORT_CHECK_OPTIONS, ENCODING_OPTION),
        .run = verify_bundle,
        .show = show_verdict,
    },
    {0},
};
