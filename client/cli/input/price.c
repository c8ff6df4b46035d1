#include "client/cli/input/price.h"

#include "api/json/get.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

static void tell_change(const struct cli *cli, const struct priced_order *order,
                        const json_t *before, const json_t *now)
{
    json_auto_t *both = json_pack(
        "{sO* sO* sO* sO*}", "old_gross", json_object_get(before, order->gross), "old_payable",
        json_object_get(before, order->payable), "gross", json_object_get(now, order->gross),
        "payable", json_object_get(now, order->payable));
    show_sentence_on(stderr, &cli->notation,
                     COLUMNS({"", "old_gross", CELL_MONEY}, {"", "old_payable", CELL_MONEY},
                             {"", "gross", CELL_MONEY}, {"", "payable", CELL_MONEY}),
                     "This has changed since you looked, so nothing was done.\n"
                     "You saw {old_gross}, or {old_payable} after subsidy. It is now {gross}, or "
                     "{payable} after subsidy.",
                     both);
}

static int send_as_quoted(struct cli *cli, const struct priced_order *order, struct call call,
                          const json_t *quote, json_t **result, struct error *err)
{
    if (!json_get_text(quote, order->gross) || !json_get_text(quote, order->payable))
        return fail_system(err, "The pool's answer has no price.");
    json_auto_t *body = json_deep_copy(call.body), *terms = json_object();
    json_object_set(body, "max_gross", json_object_get(quote, order->gross));
    json_object_set(body, "max_payable", json_object_get(quote, order->payable));
    /* A job is held to the quota that was shown. A reservation has its own. */
    const json_t *quotas = json_object_get(quote, "quotas");
    if (json_array_size(quotas) == 1 && !json_get_text(quote, "reservation"))
        json_object_set(body, "quota", json_array_get(quotas, 0));
    for (const char *const *term = order->terms; term && *term; term++)
        json_object_set(terms, *term, json_object_get(quote, *term));
    if (order->terms)
        json_object_set_new(body, "seen", json_pack("{sO}", "reply", terms));
    call.body = body;
    return client_call(cli->client, &call, result, err);
}

int price_order(struct cli *cli, const struct priced_order *order, struct call call,
                json_t **result, struct error *err)
{
    struct call dry_run = call;
    dry_run.target = arena_printf(&cli->arena, "%s%s", call.target, order->dry_run);
    if (cli_flag(cli, "--dry-run") || !cli_flag(cli, "--ask"))
        return ask_and_send(cli, cli_flag(cli, "--dry-run") ? &dry_run : &call, result, err);
    if (!ask_is_possible(cli))
        return fail_usage(
            err, "--ask needs a terminal, and cannot go with --json. A script can "
                 "learn the price with --dry-run, and hold the pool to it with --max-gross.");

    json_auto_t *before = NULL;
    do {
        json_auto_t *quote = NULL;
        if (ask_and_send(cli, &dry_run, &quote, err) < 0)
            return -1;
        if (before)
            tell_change(cli, order, before, quote);
        order->show(stderr, cli, quote);
        if (ask_to_go_ahead("Go ahead at this price?", err) < 0)
            return -1;
        if (send_as_quoted(cli, order, call, quote, result, err) == 0)
            return 0;
        json_decref(before);
        before = json_incref(quote);
    } while (text_equal(err->code, "changed"));
    return -1;
}
