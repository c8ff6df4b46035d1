/* Only a directory with a name of exactly our making counts as a backup, so whatever else is in the
 * folder is neither restored nor pruned. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "daemon/backups/backup.h"

/* The start of the pool's id, then the time: pool-3f9c0e1d22ab-20260302T031500.250Z */
#define POOL_FORMAT "pool-%.12s-"
#define ANY_POOL "????????????"
#define POOL_LENGTH (sizeof "pool-" ANY_POOL - 1)
#define DIGITS_3 "[0-9][0-9][0-9]"
#define ANY_TIME "[0-9][0-9]" DIGITS_3 DIGITS_3 "T" DIGITS_3 DIGITS_3 "." DIGITS_3 "Z"

const char *folder_new_path(struct arena *arena, const char *folder, const char *pool)
{
    struct timespec now;
    struct text second;

    clock_gettime(CLOCK_REALTIME, &now);
    strftime(second.s, sizeof second.s, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &(struct tm){0}));
    return arena_printf(arena, "%s/" POOL_FORMAT "%s.%03ldZ", folder, pool, second.s,
                        now.tv_nsec / 1000000);
}

static bool is_directory(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int folder_list(struct arena *arena, const char *folder, const char *pool, struct backups *backups,
                struct error *err)
{
    const char *pattern = arena_printf(arena, POOL_FORMAT ANY_TIME, pool ? pool : ANY_POOL);
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);

    if (count < 0)
        return fail_system(err, "Cannot read %s: %s.", folder, strerror(errno));
    *backups = (struct backups){ARENA_NEW(arena, const char *, (size_t)count), 0, true};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *path = arena_printf(arena, "%s/%s", folder, name);
        if (fnmatch(pattern, name, 0) == 0 && is_directory(path)) {
            backups->paths[backups->count++] = path;
            if (strncmp(name, basename(backups->paths[0]), POOL_LENGTH) != 0)
                backups->are_of_one_pool = false;
        }
        free(entries[i]);
    }
    free((void *)entries);
    return 0;
}
