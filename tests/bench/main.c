/* gpupool-bench COMMAND OPTIONS: one measurement, for tests/bench/run. JSON goes in and out. */
#include <stdio.h>

#include "tests/bench/commands.h"

static const struct {
    const char *name;
    command_fn *run;
} commands[] = {
    {"build", build_pool},         {"machine", time_machine},         {"passes", time_passes},
    {"reports", load_reports},     {"submissions", load_submissions}, {"mixture", load_mixture},
    {"turnovers", load_turnovers}, {"read", load_admin_read},
};

int64_t option_number(const json_t *options, const char *name)
{
    if (!json_is_integer(json_object_get(options, name)))
        die("The options need the number `%s`.", name);
    return json_integer_value(json_object_get(options, name));
}

const char *option_text(const json_t *options, const char *name)
{
    if (!json_is_string(json_object_get(options, name)))
        die("The options need the text `%s`.", name);
    return json_string_value(json_object_get(options, name));
}

int main(int argc, char **argv)
{
    static struct world world;
    json_auto_t *options = argc == 3 ? json_loads(argv[2], 0, NULL) : NULL;

    for (size_t i = 0; options && i < COUNT_OF(commands); i++) {
        if (!text_equal(commands[i].name, argv[1]))
            continue;
        world_init(&world, option_number(options, "providers"), option_number(options, "tenants"));
        json_auto_t *figures = commands[i].run(&world, options);
        return json_dumpf(figures, stdout, 0) < 0 || puts("") < 0;
    }
    die("Run tests/bench/run, which runs this.");
}
