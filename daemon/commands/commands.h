/* The commands of gpupoold, and the options that main has read for them. */
#pragma once

#include "api/crypto/key.h"
#include "daemon/dispatch/request_limits.h"
#include "daemon/http/address.h"
#include "daemon/http/listen.h"
#include "daemon/monitoring/log.h"
#include "daemon/notices/hook.h"

#define ADMIN_KEYS_MAX 16

struct init_options {
    const char *data;
    const char *policy_file; /* NULL for the default policy */
    const char *encoding;    /* of that file */
    int64_t rehearsal_s;     /* where a rehearsal's clock starts; NONE for a real pool */
    const char *admin_keys[ADMIN_KEYS_MAX];
    size_t admin_key_count;
};

struct serve_options {
    const char *data;
    struct listen_address address;
    struct listen_address metrics_address; /* its host is "" if there is none */
    bool allows_plain_http;                /* beyond loopback */
    struct address trusted_proxy;          /* zeroed for all of loopback */
    enum log_level log_level;
    struct limit_settings limits;
    int64_t request_timeout_s;
    struct hook_options hook; /* its command's line is NULL if there is none */
};

struct backup_options {
    const char *data, *folder;
    int64_t keep; /* NONE for all */
};

struct restore_options {
    const char *data;
    const char *from;     /* a backup, a folder of them, or a database */
    const char *key_file; /* NULL for the backup's own */
    bool replaces;
};

int command_init(const struct init_options *options, struct error *err);
/* Returns once a signal has stopped it and all that it accepted is answered. */
int command_serve(const struct serve_options *options, struct error *err);
/* Compares the books with a replay of their ledger. */
int command_check(const char *data, struct error *err);
int command_backup(const struct backup_options *options, struct error *err);
int command_restore(const struct restore_options *options, struct error *err);
/* A line for each route: its method, its pattern and its roles. The help leaves it out. */
void command_routes(void);
