/* A category as people are shown it, and so write it: "Early startup" for early-startup. */
#pragma once

#include "policy/programme.h"

/* NULL unless `written` is one category's id, or can mean only one. */
const struct category *sheet_category(const struct programme *programme, const char *written);
