#include "client/agent/image_refusal.h"

/* Runtimes give one exit status for every failure. A bare "denied" or "not found" is no verdict: a
 * node says those of its own files and programs too. */
static const char *const verdicts[] = {
    "manifest unknown",         "name unknown",
    "invalid reference format", "repository name must be lowercase",
    "no match for platform",    "requested access to the resource is denied",
    "pull access denied",       ": denied",
    ": unauthorized",           "unauthorized: ",
    "401 Unauthorized",
};

bool image_is_unobtainable(const char *complaint)
{
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (strcasestr(complaint, verdicts[i]))
            return true;
    return false;
}
