#include "client/cli/connection/profile.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/command_line/values.h"
#include "common/file.h"

#define NAME_MAX_LENGTH 63

/* A profile's name becomes a file's name. */
static bool is_plain_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-");
    return length > 0 && length <= NAME_MAX_LENGTH && !name[length] && name[0] != '.';
}

const char *profile_config_path(struct arena *arena, const char *name)
{
    const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (config && *config)
        return arena_printf(arena, "%s/gpupool/%s", config, name);
    if (!home || !*home) {
        const struct passwd *account = getpwuid(getuid());
        home = account ? account->pw_dir : "";
    }
    return arena_printf(arena, "%s/.config/gpupool/%s", home, name);
}

static const char *profile_path(struct arena *arena, const char *name)
{
    return profile_config_path(arena, arena_printf(arena, "profiles/%s.json", name));
}

bool profile_exists(struct arena *arena, const char *name)
{
    return is_plain_name(name) && access(profile_path(arena, name), F_OK) == 0;
}

static int check_exists(struct arena *arena, const char *name, struct error *err)
{
    if (profile_exists(arena, name))
        return 0;
    return fail_with(err, ERROR_REFUSED, "no_profile",
                     "There is no profile \"%.80s\". `gpupool profile list` shows yours.", name);
}

int profile_check_name(const char *name, struct error *err)
{
    if (is_plain_name(name))
        return 0;
    return fail_usage(err, "\"%.80s\" cannot name a profile. Use a-z, 0-9, '.', '_' and '-'.",
                      name);
}

int profile_load(struct arena *arena, const char *name, struct profile *profile, struct error *err)
{
    json_auto_t *saved = NULL;
    const char *path = profile_path(arena, name), *url, *key_path, *ca_file = NULL;
    if (check_exists(arena, name, err) < 0 || values_read_json(path, NULL, &saved, err) < 0)
        return -1;
    if (json_unpack(saved, "{ss ss s?s}", "url", &url, "key", &key_path, "ca_file", &ca_file) < 0)
        return fail_system(err, "%s needs a \"url\" and a \"key\". Mend it, or remove it.", path);
    *profile = (struct profile){arena_strdup(arena, name), arena_strdup(arena, url),
                                arena_strdup(arena, key_path), arena_strdup(arena, ca_file)};
    return 0;
}

static int make_absolute(struct arena *arena, const char **path, struct error *err)
{
    char absolute[PATH_MAX];
    if (!realpath(*path, absolute))
        return fail_system(err, "Cannot find %s: %s.", *path, strerror(errno));
    json_auto_t *as_json = json_string(absolute);
    if (!as_json)
        return fail_system(err, "The path %s is not UTF-8. Move the file elsewhere.", absolute);
    *path = arena_strdup(arena, absolute);
    return 0;
}

int profile_save(struct arena *arena, struct profile *profile, struct error *err)
{
    if (profile_check_name(profile->name, err) < 0 ||
        file_make_directory(profile_config_path(arena, "profiles"), 0700, err) < 0 ||
        make_absolute(arena, &profile->key_path, err) < 0 ||
        (profile->ca_file && make_absolute(arena, &profile->ca_file, err) < 0))
        return -1;

    json_auto_t *saved = json_pack("{ss ss ss*}", "url", profile->url, "key", profile->key_path,
                                   "ca_file", profile->ca_file);
    if (!saved)
        return fail_system(err, "The URL %s is not UTF-8. Type it again.", profile->url);
    char *dumped = json_dumps(saved, JSON_INDENT(2));
    const char *text = arena_printf(arena, "%s\n", dumped);
    free(dumped);
    return file_replace(profile_path(arena, profile->name), 0600, text, strlen(text), err);
}

int profile_remove(struct arena *arena, const char *name, struct error *err)
{
    if (check_exists(arena, name, err) < 0)
        return -1;
    if (text_equal(profile_current(arena), name))
        unlink(profile_config_path(arena, "current"));
    if (unlink(profile_path(arena, name)) < 0)
        return fail_system(err, "Cannot remove %s: %s.", profile_path(arena, name),
                           strerror(errno));
    return 0;
}

static int is_profile_file(const struct dirent *entry)
{
    return text_equal(strrchr(entry->d_name, '.'), ".json");
}

int profile_load_all(struct arena *arena, struct profile **profiles, struct error *err)
{
    struct dirent **entries = NULL;
    int count =
        scandir(profile_config_path(arena, "profiles"), &entries, is_profile_file, alphasort);
    int status = 0;
    struct profile *next = *profiles =
        ARENA_NEW(arena, struct profile, (size_t)max64(count, 0) + 1);
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        const char *name = arena_copy(arena, file, strlen(file) - strlen(".json"));
        if (status == 0 && is_plain_name(name))
            status = profile_load(arena, name, next++, err);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

const char *profile_current(struct arena *arena)
{
    buf_auto text = {0};
    struct error absent;
    if (file_read(profile_config_path(arena, "current"), NAME_MAX_LENGTH + 2, &text, &absent) < 0)
        return NULL;
    return arena_copy(arena, buf_text(&text), strcspn(buf_text(&text), "\r\n"));
}

int profile_use(struct arena *arena, const char *name, struct error *err)
{
    if (check_exists(arena, name, err) < 0)
        return -1;
    const char *line = arena_printf(arena, "%s\n", name);
    return file_replace(profile_config_path(arena, "current"), 0600, line, strlen(line), err);
}

int profile_key_path(struct arena *arena, const char *name, const char **path, struct error *err)
{
    *path = profile_config_path(arena, arena_printf(arena, "keys/%s.pem", name));
    return file_make_directory(profile_config_path(arena, "keys"), 0700, err);
}

bool profile_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* `wanted`, or wanted-2 and so on if that is another pool's or another key's profile. */
static const char *free_name(struct arena *arena, const char *wanted, const struct profile *mine)
{
    const char *name = wanted;
    for (int suffix = 2; profile_exists(arena, name); suffix++) {
        struct profile other;
        struct error unreadable;
        if (profile_load(arena, name, &other, &unreadable) == 0 &&
            text_equal(other.url, mine->url) && profile_same_file(other.key_path, mine->key_path))
            break;
        name = arena_printf(arena, "%.56s-%d", wanted, suffix);
    }
    return name;
}

int profile_adopt(struct arena *arena, const char *wanted, struct profile *profile,
                  struct error *err)
{
    profile->name = free_name(arena, wanted, profile);
    return profile_save(arena, profile, err) < 0 ? -1 : profile_use(arena, profile->name, err);
}
