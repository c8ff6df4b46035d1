#include "books/jobs/job_spec.h"

#include <ctype.h>

#include "api/json/fields.h"
#include "api/limits.h"
#include "policy/shape.h"

#define ARGUMENTS_MAX 4096
#define IMAGE_MAX_CHARACTERS 500

bool is_variable_name(const char *name)
{
    if (!name || !*name || isdigit((unsigned char)*name) || strlen(name) > NAME_MAX_CHARACTERS)
        return false;
    while (isalnum((unsigned char)*name) || *name == '_')
        name++;
    return !*name;
}

static int check_lists(const struct job_spec *spec, struct error *err)
{
    size_t i;
    const char *name;
    json_t *value;
    json_array_foreach (spec->command, i, value) {
        if (!json_is_string(value) || (i == 0 && json_string_length(value) == 0))
            return fail_field(err, "command",
                              "`command` must be strings: the program, then its arguments.");
    }
    json_array_foreach (spec->secrets, i, value) {
        if (!is_variable_name(json_string_value(value)))
            return fail_field(err, "secrets", "`secrets` must be names of " VARIABLE_RULE ".");
    }
    json_object_foreach (spec->env, name, value) {
        if (!is_variable_name(name) || !json_is_string(value))
            return fail_field(
                err, "env",
                "In `env`, `%.100s` must be a string under a name of " VARIABLE_RULE ".", name);
    }
    return 0;
}

static int add_other_models(struct job_spec *spec, json_t *others, struct error *err)
{
    if (json_array_size(others) > 0 && spec->instance_type)
        return fail_field(err, "instance_type",
                          "An `instance_type` is of one model, so it cannot go "
                          "with `other_models`.");
    for (size_t i = 0; i < json_array_size(others); i++) {
        const char *model = json_string_value(json_array_get(others, i));
        for (size_t known = 0; known < spec->model_count; known++)
            if (text_equal(spec->models[known], model))
                return fail_field(err, "other_models", "The model %s is named twice.", model);
        spec->models[spec->model_count++] = model;
    }
    return 0;
}

static const char *needed_features(struct tx *tx, json_t *asked, bool has_image)
{
    json_auto_t *features = asked ? json_copy(asked) : json_array();
    for (size_t i = 0; i < json_array_size(features); i++)
        has_image &= !text_equal(json_string_value(json_array_get(features, i)), "containers");
    if (has_image)
        json_array_append_new(features, json_string("containers"));
    return db_json(tx, features).in;
}

int job_spec_read(struct request *req, struct job_spec *spec)
{
    json_t *other_models = NULL, *features = NULL;
    *spec = (struct job_spec){.user = req->actor.user,
                              .where.tenant = req->actor.tenant,
                              .model_count = 1,
                              .limit = NO_PRICE_LIMIT};
    if (READ_BODY(
            req, field_id("model", &spec->models[0]),
            optional(field_ids("other_models", &other_models, JOB_MODELS_MAX - 1)),
            field_int("gpus", &spec->gpus, 1, JOB_GPUS_MAX),
            field_int("time_limit_seconds", &spec->time_limit_s, 1, JOB_LIMIT_MAX_S),
            field_array("command", &spec->command, 1, ARGUMENTS_MAX),
            optional(field_text("name", &spec->name, NAME_MAX_CHARACTERS)),
            optional(field_id("group", &spec->group)),
            optional(field_int("priority", &spec->priority, -JOB_PRIORITY_MAX, JOB_PRIORITY_MAX)),
            optional(field_id("quota", &spec->quota)),
            optional(field_id("reservation", &spec->reservation)),
            optional(field_bool("on_demand", &spec->on_demand)),
            optional(field_name("instance_type", &spec->instance_type)),
            optional(field_text("image", &spec->image, IMAGE_MAX_CHARACTERS)),
            optional(field_object("env", &spec->env)),
            optional(field_array("secrets", &spec->secrets, 0, SECRETS_MAX)),
            optional(field_ids("features", &features, FEATURES_MAX)),
            optional(field_name("region", &spec->where.region)),
            optional(field_id("provider", &spec->where.provider)),
            optional(field_id("cluster", &spec->where.cluster)),
            optional(field_bool("preemptible", &spec->preemptible)),
            optional(field_bool("allow_unsubsidised", &spec->allow_unsubsidised)),
            PRICE_LIMIT_FIELDS(&spec->limit)) < 0)
        return -1;
    if (spec->reservation && spec->on_demand)
        return fail_field(&req->err, "on_demand",
                          "A job runs on a `reservation` or `on_demand`. Leave one out.");
    spec->where.features = needed_features(req->tx, features, spec->image);
    if (add_other_models(spec, other_models, &req->err) < 0 || check_lists(spec, &req->err) < 0)
        return -1;
    return req->hooks ? req->hooks->require_secrets(req, spec->secrets, spec->env) : 0;
}
