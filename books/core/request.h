/* A request on its way through a route: who asks, what they sent, and the reply or the error. */
#pragma once

#include "api/json/fields.h"
#include "api/signing/signature.h"
#include "books/core/actor.h"

/* A request may wait its turn after its signature is checked, but the ledger keeps none whose time
 * is further than this from its signer's. */
#define REQUEST_AGE_MAX_S (INT64_C(2) * SIGNATURE_SKEW_MAX_S)

struct registration;
struct signed_request;
struct request;

#define ROUTE_PARAMS_MAX 3

struct route {
    const char *method;
    const char *pattern; /* "/v1/jobs/{job}" */
    unsigned roles;      /* a row without a role admits nobody */
    int (*handler)(struct request *req);
    size_t body_max_bytes; /* 0 for the usual bound */
    bool has_dry_run;      /* a write that DRY_RUN_QUERY runs and then rolls back */
};

/* Guards that only the live daemon runs, because only it has the facts. A hook can refuse a
 * request, which leaves no entry, but never shapes one that is accepted, so a replay does without
 * them. A rule that refuses more than an earlier release did belongs here too. Each fails in
 * req->err. */
struct admission_hooks {
    /* Runs the request's handler, unless what its signer has `seen` is no longer so. */
    int (*run_as_seen)(struct request *req, json_t *seen);
    /* The tenant may queue so many more jobs. */
    int (*require_queue_room)(struct request *req, const char *tenant, int64_t count);
    /* The job can run so much longer without delaying a booking or a promised start. */
    int (*require_extendable)(struct request *req, int64_t job, int64_t more_s);
    /* The caller has a secret of each name, and `env` is not used for one. Either may be NULL. */
    int (*require_secrets)(struct request *req, const json_t *names, json_t *env);
    /* The evidence that a registration names is at hand. The first also wants it to meet the test
     * with ids of its own, and attaches it to the registration. The second marks it verified. */
    int (*attach_evidence)(struct request *req, const struct registration *registration);
    int (*confirm_evidence)(struct request *req, const struct registration *registration);
};

struct named_cluster {
    const char *id;
    struct named_cluster *next;
};

struct request {
    const struct admission_hooks *hooks; /* NULL in a replay */
    /* What the daemon keeps beside a request, which the books never look into. One on the writer's
     * thread has the first, and a read the second. */
    struct writer_context *writer;
    struct read *read;

    struct tx *tx;
    const struct route *route;
    const char *params[ROUTE_PARAMS_MAX]; /* what stood in the pattern's braces */
    const char *query;                    /* raw, without the '?'; may be NULL */
    struct actor actor;
    json_t *parsed_body; /* borrowed, if the daemon has parsed a long one beforehand */
    json_t *body;
    int status;
    struct buf reply;               /* JSON */
    json_t *warnings;               /* may be NULL */
    struct named_cluster *clusters; /* of the attempts that it reported on, with or without news */
    struct error err;
};

/* A set of routes: arrays that each end with a zeroed row, and a NULL after the last array. */
typedef const struct route *const route_table[];

/* Every write. The ledger's requests are replayed through this same table. */
extern route_table write_routes;

/* The route for this method and raw path, or NULL; with a NULL method, any route for the path.
 * Fills `params`, in the arena. */
const struct route *route_find(route_table table, const char *method, const char *path,
                               struct arena *arena, const char *params[ROUTE_PARAMS_MAX]);
size_t route_body_max_bytes(const struct route *route);

/* Sets req->actor from the key, which must be valid now and have one of the route's roles.
 * Only a route for strangers takes a key that the pool does not know. */
int request_admit(struct request *req, const char *key);

/* Sets req->body from a request that may have a body but no query. */
int request_read_body(struct request *req, const struct signed_request *signed_request);

/* The input that a signed write is: admits it, appends its entry and runs its route. The caller
 * has set tx, route and params, and has checked the signature. Its entry is req->tx->cause. */
int request_apply(struct request *req, const struct signed_request *signed_request);

/* For a handler: runs another write's handler as part of this request, for the same actor, and
 * drops its reply. The route must exist, and admit the actor's role. */
int request_forward(struct request *req, const char *method, const char *path, json_t *body);

/* Frees the body and the reply. */
void request_release(struct request *req);

/* For handlers. Each replaces any earlier reply, and takes over `value`. */
int reply(struct request *req, int status, json_t *value);
/* With the view's row that has this key. */
int reply_view(struct request *req, int status, const struct view *view, struct db_value key);
/* Adds a member to the reply, which is an object that has some. */
int reply_add(struct request *req, const char *name, json_t *value);
/* The same, for a caller that goes on to append the value's text and a '}'. */
void reply_open_member(struct request *req, const char *name);

/* For what is allowed, but is likely to be a slip. A write's reply then has `warnings`, which
 * clients get from a dry run and ask about. */
void request_warn(struct request *req, const char *format, ...) PRINTF_LIKE(2, 3);

/* The refusal of a write whose signer saw something else. */
#define fail_changed(err, field, ...) fail_on(err, ERROR_CONFLICT, "changed", field, __VA_ARGS__)

#define READ_BODY(req, ...) READ_FIELDS((req)->body, &(req)->err, __VA_ARGS__)
int read_no_body(struct request *req);
