/* The files that an attempt's nodes read. Slurm itself is given no word of the tenant's: it keeps
 * scripts and environments where its administrators read them, and obeys #SBATCH lines. */
#include <sodium.h>

#include "client/agent/job_environment.h"
#include "client/agent/slurm/slurm.h"

extern const char slurm_node_script[];

static void put_quoted(struct buf *script, const char *text)
{
    buf_putc(script, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buf_puts(script, "'\\'");
        buf_putc(script, *text);
    }
    buf_putc(script, '\'');
}

/* Slurm sets these to the job's own GPUs. */
static bool is_set_by_node(const char *name)
{
    return text_equal(name, "CUDA_VISIBLE_DEVICES") || text_equal(name, "ROCR_VISIBLE_DEVICES");
}

static void put_exports(struct buf *script, json_t *variables)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        if (is_set_by_node(name))
            continue;
        buf_puts(script, "export ");
        put_quoted(script, name);
        buf_putc(script, '=');
        put_quoted(script, json_string_value(value));
        buf_putc(script, '\n');
    }
}

/* node.sh adds the rest of the place, which only a node knows. */
static void put_job(struct buf *script, const struct order *order, const char *workspace,
                    const char *user)
{
    json_auto_t *variables =
        job_environment(order, &(struct job_place){user, workspace, NULL, NONE, NONE, NONE});
    put_exports(script, variables);
    buf_printf(script, "umask %03o\nexec", JOB_UMASK);
    for (size_t i = 0; i < json_array_size(order->command); i++) {
        buf_putc(script, ' ');
        put_quoted(script, json_string_value(json_array_get(order->command, i)));
    }
    buf_puts(script, " </dev/null\n");
}

/* The provider's words, with {image} and {workspace} filled in. */
static void put_runtime(struct buf *script, const char *runtime, const char *image,
                        const char *workspace)
{
    arena_auto arena = {0};
    while (*runtime) {
        bool is_image = text_starts_with(runtime, "{image}");
        bool is_workspace = text_starts_with(runtime, "{workspace}");
        size_t length = *runtime == ' '            ? 1
                        : is_image || is_workspace ? strcspn(runtime, "}") + 1
                                                   : strcspn(runtime + 1, " {") + 1;
        if (*runtime == ' ')
            buf_putc(script, ' ');
        else
            put_quoted(script, is_image       ? image
                               : is_workspace ? workspace
                                              : arena_copy(&arena, runtime, length));
        runtime += length;
    }
}

int scripts_write(const struct slurm *slurm, const struct order *order, const struct ticket *ticket,
                  const char *workspace, const struct identity *owner, struct error *err)
{
    const char *runtime = agent_option(slurm->config, "--image-command", NULL);
    if (order->image && !runtime)
        return fail_with(err, ERROR_REFUSED, "no_runtime",
                         "This cluster has no container runtime. Submit the job without an image, "
                         "or to another cluster.");
    if (order->image && order->image[0] == '-')
        return fail_with(err, ERROR_REFUSED, "bad_image", "No image's name begins with a dash.");

    buf_auto settings = {0}, job = {0};
    buf_printf(&settings, "grace_s=%" PRId64 "\nworkspace=", slurm->config->limit_grace_s);
    put_quoted(&settings, workspace);
    buf_puts(&settings, "\nruntime=(");
    put_runtime(&settings, order->image ? runtime : "", order->image, workspace);
    buf_printf(&settings, ")\nsampled=%s\n",
               agent_option(slurm->config, "--dcgm-url", NULL) ? "yes" : "");
    if (folder_put(ticket, "settings", settings.data, owner, err) < 0 ||
        folder_put(ticket, "node.sh", slurm_node_script, owner, err) < 0 ||
        folder_put_limit(ticket, order->time_limit_s, err) < 0)
        return -1;

    put_job(&job, order, workspace, owner->user);
    int result = folder_put(ticket, "job", job.data, owner, err);
    sodium_memzero(job.data, job.length);
    return result;
}
