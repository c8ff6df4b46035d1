/* What counts as UTF-8: RFC 3629, as JSON needs it. */
#pragma once

#include "common/base.h"

/* The length of the well-formed character that `text` starts with, or 0. */
size_t utf8_character_length(const char *text);
