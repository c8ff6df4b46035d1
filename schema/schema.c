#include "schema/schema.h"

#include "common/base.h"

const char *const schema_migrations[] = {SCHEMA_MIGRATIONS};
const int schema_version = COUNT_OF(schema_migrations);
