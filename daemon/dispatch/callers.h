/* Whose a key is, for the log and for taking turns. It is remembered for a minute, so it must never
 * decide what a key may do. Any thread but the loop may call it. */
#pragma once

#include "daemon/dispatch/party.h"
#include "daemon/reads/readers.h"

struct key_uses;

struct caller {
    char user[ID_MAX_BYTES + 1]; /* "" if the key is unknown */
    struct party party;
};

struct callers *callers_create(struct readers *readers, struct key_uses *uses);
void callers_destroy(struct callers *callers);

/* Leaves `caller` as it was unless the key is enrolled and active. Notes its use, once a minute. */
void callers_find(struct callers *callers, const char *key, struct caller *caller);
