/* What a training run will cost: in a pool, or at a given price with no pool at all. */
#include "client/cli/output/estimate.h"
#include "api/estimates/accelerator_json.h"
#include "api/estimates/estimate_json.h"
#include "api/estimates/estimate_query.h"
#include "api/json/get.h"
#include "api/programme/programme_json.h"
#include "client/cli/output/show.h"
#include "common/money.h"
#include "policy/shape.h"

static int read_price(const char *text, const struct programme *policy, int64_t *rate,
                      struct error *err)
{
    struct notation notation = {policy->currency, policy->currency_symbol};
    if (typed_money(text, &notation, rate, err) < 0)
        return fail_usage(err, "--price: %s", err->detail);
    if (*rate < 0 || *rate > RATE_MAX)
        return fail_usage(err, "--price must be from 0 to %s.", money_text(RATE_MAX).s);
    return 0;
}

static int fail_uncatalogued(json_t *catalogue, const char *model, struct error *err)
{
    buf_auto known = {0};
    const char *name;
    json_t *figures;
    json_object_foreach (catalogue, name, figures)
        buf_printf(&known, "%s%s", known.length ? ", " : "", name);
    return fail_with(err, ERROR_NOT_FOUND, "not_found",
                     "The built-in catalogue has no `%s`. Leave out --price to ask a pool, or "
                     "choose from: %s.",
                     model, buf_text(&known));
}

static int estimate_at_price(const struct cli *cli, const struct programme *policy,
                             const struct training *run, json_t **result, struct error *err)
{
    const char *model = cli_text(cli, "--model");
    if (!model)
        return fail_usage(err, "--price is that of one model. Add --model.");
    json_auto_t *catalogue = accelerator_catalogue_load();
    if (!json_object_get(catalogue, model))
        return fail_uncatalogued(catalogue, model, err);

    struct candidate candidate = {
        accelerator_in_catalogue(catalogue, model),
        {.model = model, .gpus = run->gpus, .instances = run->gpus, .parts = GPU_PARTS},
    };
    if (read_price(cli_text(cli, "--price"), policy, &candidate.price.rate, err) < 0)
        return -1;
    *result = estimate_to_json(&policy->estimates, run, &candidate);
    return 0;
}

/* The valid quota of the caller's tenant that ends soonest, which a job would try first. The caller
 * owns `*quota`, which stays NULL if there is none. */
static int find_own_quota(struct cli *cli, json_t **quota, struct error *err)
{
    json_auto_t *me = NULL, *list = NULL;
    if (cli_connect(cli, true, err) < 0 ||
        client_call(cli->client, &(struct call){.target = "/v1/me", .key = cli->key}, &me, err) < 0)
        return -1;
    if (!json_get_text(me, "tenant"))
        return 0;

    buf_auto target = {0};
    buf_puts(&target, "/v1/quotas");
    target_append_query(&target, "tenant", json_get_text(me, "tenant"));
    if (client_list(cli->client, &(struct call){.target = target.data, .key = cli->key}, &list,
                    err) < 0)
        return -1;
    json_t *items = json_object_get(list, "items"), *soonest = NULL;
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (text_equal(json_get_text(item, "state"), "active") && json_get_text(item, "ends_at") &&
            (!soonest ||
             strcmp(json_get_text(item, "ends_at"), json_get_text(soonest, "ends_at")) < 0))
            soonest = item;
    }
    *quota = json_incref(soonest);
    return 0;
}

static int estimate_in_pool(struct cli *cli, json_t **result, struct error *err)
{
    if (cli_connect(cli, false, err) < 0) {
        if (text_equal(err->code, "no_login"))
            error_prefix(err, "Without --price, an estimate needs a pool's rates. ");
        return -1;
    }
    /* Anyone may estimate, so a key that the pool refuses costs only the quota's percent. */
    const char *url;
    json_auto_t *quota = NULL;
    if (!cli_flag(cli, "--subsidy") && (cli_login(cli, true, &url, err) < 0 ||
                                        (cli->key_path && find_own_quota(cli, &quota, err) < 0)))
        show_line(stderr, "Your quota's percent is not used. %s", err->detail);
    if (quota)
        json_object_set(cli->values, "--subsidy", json_object_get(quota, "subsidy_percent"));
    if (cli_send(cli, result, err) < 0)
        return -1;
    if (quota)
        json_array_append_new(
            json_object_get(*result, "assumptions"),
            json_sprintf("That is the percent of your quota %s. Give --subsidy for another.",
                         json_get_text(quota, "id")));
    return 0;
}

/* The options are read here as the route would read them, so wrong usage needs no pool to tell. */
static int estimate(struct cli *cli, json_t **result, struct error *err)
{
    if (cli_flag(cli, "--policy") && !cli_flag(cli, "--price"))
        return fail_usage(err, "A pool has its own policy. --policy goes with --price.");
    struct programme policy;
    json_auto_t *policy_json = programme_load(cli_text(cli, "--policy"), cli_encoding(cli), err),
                *holder = NULL;
    if (!policy_json || programme_read(policy_json, &cli->arena, &policy, err) < 0)
        return -1;

    struct training run;
    const char *model, *query = strchr(cli_request(cli, NULL).target, '?') + 1;
    if (estimate_query_read(query, &policy.estimates, &run, &model, &holder, err) < 0) {
        snprintf(err->code, sizeof err->code, "usage");
        return -1;
    }
    return cli_flag(cli, "--price") ? estimate_at_price(cli, &policy, &run, result, err)
                                    : estimate_in_pool(cli, result, err);
}

const struct command estimate_commands[] = {
    {
        "estimate",
        "Estimate a training run's time, energy and cost",
        "gpupool estimate --params 7B --model h100-sxm --gpus 512 --price 2.50",
        "Without --model it compares every model of the pool, and needs no key. With --price it "
        "needs no pool. What you leave out is assumed from the policy, and stated.",
        .route = "GET /v1/estimate",
        .needs = NEEDS_NOTHING,
        .run = estimate,
        .options = OPTIONS(
            {"--params COUNT", VALUE_TEXT, "parameters", "the parameters, such as 7B or 70e9",
             .required = true},
            {"--gpus", VALUE_INTEGER, "gpus", "how many GPUs at once", .required = true},
            {"--model MODEL", VALUE_TEXT, "model", "a model of GPU (default: compare them all)"},
            {"--mode MODE", VALUE_TEXT, "mode",
             "pretrain (the default), or full or lora for fine-tuning"},
            {"--tokens COUNT", VALUE_TEXT, "tokens",
             "the tokens over all epochs, such as 1.5T; fine-tuning needs them"},
            {"--mfu RATIO", VALUE_TEXT, "mfu", "the part of a GPU's peak reached: 0.4 or 40%"},
            {"--scaling RATIO", VALUE_TEXT, "scaling", "the scaling efficiency: 0.9 or 90%"},
            {"--failure-factor FACTOR", VALUE_TEXT, "failure_factor",
             "1.3 allows 30% more for runs that fail"},
            {"--subsidy", VALUE_PERCENT, "subsidy_percent",
             "the subsidy's percent (default: your quota's, or else the policy's)"},
            {"--price AMOUNT", VALUE_TEXT, NULL, "the price of a GPU-hour, in place of a pool's"},
            {"--policy", VALUE_PATH, NULL, "with --price, a policy file to take assumptions from"},
            ENCODING_OPTION),
        .show = estimate_show,
    },
    {0},
};
