/* Whose fault it is that an image could not be fetched. */
#pragma once

#include "common/base.h"

/* Whether a runtime's words say that the tenant named an image which nobody could fetch. Any others
 * are taken for the cluster's fault, since the pool bounds how often a job is declined. */
bool image_is_unobtainable(const char *complaint);
