#include "api/sheets/category.h"

#include "common/csv_heading.h"

const struct category *sheet_category(const struct programme *programme, const char *written)
{
    const struct category *found = programme_category(programme, written);
    if (found || !written)
        return found;
    for (size_t i = 0; i < programme->category_count; i++) {
        if (!csv_heading_names(written, programme->categories[i].id))
            continue;
        if (found)
            return NULL;
        found = &programme->categories[i];
    }
    return found;
}
