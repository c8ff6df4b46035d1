/* Which column a heading names, or may have been meant to. */
#pragma once

#include "common/base.h"

/* Case, spaces and punctuation do not count: "On-demand" is on_demand, and "Subsidy (%)" is
 * subsidy_percent. */
bool csv_heading_names(const char *heading, const char *name);

/* True of a slip, and of "Start date", "Cap" or "Subsidy cap (₹)" for starts_at and subsidy_cap. */
bool csv_heading_resembles(const char *heading, const char *name);
