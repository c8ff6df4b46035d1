#include "client/agent/local/image.h"

#include "api/json/get.h"
#include "client/agent/local/confine.h"
#include "client/agent/local/run.h"

#define DOCKER_HUB "docker.io"

/* Podman reads an image with one of these prefixes from the provider's own disk. */
static const char *const transports[] = {"containers-storage:",
                                         "dir:",
                                         "docker-archive:",
                                         "docker-daemon:",
                                         "oci:",
                                         "oci-archive:",
                                         "ostree:",
                                         "sif:",
                                         "tarball:"};

/* Docker's rule: the first part is a registry if it has a dot or a port, or is localhost. */
const char *image_full_name(struct arena *arena, const char *name)
{
    if (text_starts_with(name, "docker://"))
        name += strlen("docker://");
    for (size_t i = 0; i < COUNT_OF(transports); i++)
        if (text_starts_with(name, transports[i]))
            return NULL;
    if (strspn(name, ALPHANUMERICS) == 0 || name[strspn(name, ALPHANUMERICS "._-/:@")])
        return NULL;
    if (!strchr(name, '/'))
        return arena_printf(arena, DOCKER_HUB "/library/%s", name);
    if (name[strcspn(name, ".:/")] != '/' || text_starts_with(name, "localhost/"))
        return name;
    return arena_printf(arena, DOCKER_HUB "/%s", name);
}

/* Podman would take the value of such a variable from its own environment, which is the agent's. */
static int check_variables(const json_t *config, struct error *err)
{
    size_t i;
    json_t *variable;
    json_array_foreach (json_object_get(config, "Env"), i, variable)
        if (!json_is_string(variable) || !strchr(json_string_value(variable), '='))
            return fail_with(err, ERROR_REFUSED, "invalid_image",
                             "Each variable in its Env must be NAME=VALUE.");
    return 0;
}

/* Left alone, a VOLUME would be a folder of any size on the provider's disk. */
static int add_volumes(const json_t *config, bool can_ignore, json_t *folders, struct error *err)
{
    const char *path;
    json_t *value;
    json_object_foreach (json_object_get(config, "Volumes"), path, value) {
        arena_auto arena = {0};
        size_t length = strlen(path);
        while (length > 1 && path[length - 1] == '/')
            length--;
        const char *folder = arena_copy(&arena, path, length);
        if (folder[0] != '/' || length == 1 || folder[strspn(folder, ALPHANUMERICS "._-/ ")])
            return fail_with(err, ERROR_REFUSED, "invalid_image",
                             "Each VOLUME must be a folder's full path, with a plain name.");
        bool is_kept = text_equal(folder, WORKSPACE_PATH) ||
                       (can_ignore && text_starts_with(folder, WORKSPACE_PATH "/"));
        if (!is_kept)
            json_object_set_new(folders, folder, json_true());
    }
    return 0;
}

int image_add_arguments(const json_t *image, const json_t *plan, json_t *words, struct error *err)
{
    const json_t *config = json_object_get(image, "Config");
    const char *id = json_get_text(image, "Id"), *folder;
    json_auto_t *folders = json_pack("{sb sb sb}", "/tmp", true, "/var/tmp", true, "/run", true);
    if (!id)
        return fail_system(err, "It does not describe the image.");
    if (check_variables(config, err) < 0 ||
        add_volumes(config, json_is_true(json_object_get(plan, "is_podman")), folders, err) < 0)
        return -1;
    /* Docker's default is noexec, and torch.compile loads what it builds in /tmp. */
    json_t *value;
    json_object_foreach (folders, folder, value)
        json_array_append_new(
            words,
            json_sprintf("--tmpfs=%s:rw,exec,nosuid,nodev,mode=1777,size=%" PRId64, folder,
                         json_get_integer(json_object_get(plan, "share"), "memory_bytes") / 2));
    /* By id, since another job's pull may move the name to an image that was not looked at. */
    ARGV_ADD(words, "--", id);
    return 0;
}
