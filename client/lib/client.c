#include "client/lib/client.h"

#include <sodium.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/lib/ca_file.h"
#include "client/lib/http.h"
#include "common/memory.h"
#include "common/money.h"
#include "common/monotonic.h"

/* A pool that has never answered is most likely not running. One that has is worth waiting for,
 * as it may be restarting, and the nonce that makes a retry safe lives only in this call. */
#define FIRST_CONTACT_PATIENCE_MS 1000
#define PATIENCE_MS 30000
#define TRIES_MAX 12
#define FIRST_PAUSE_MS 50
#define PAUSE_MAX_MS 4000
#define PAGE_ITEMS 1000

struct client {
    struct http *http;
    json_t *info;
    bool has_answered, is_brief;
};

struct client *client_create(const char *url, const char *ca_file, struct error *err)
{
    struct http *http = http_create(url, ca_file, err);
    if (!http)
        return NULL;
    struct client *client = xcalloc(1, sizeof *client);
    client->http = http;
    return client;
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    http_destroy(client->http);
    json_decref(client->info);
    free(client);
}

void client_be_brief(struct client *client)
{
    client->is_brief = true;
}

const char *client_url(const struct client *client)
{
    return http_url(client->http);
}

const char *client_ca_file(const struct client *client)
{
    return http_ca_file(client->http);
}

bool client_is_exposed(const struct client *client)
{
    return http_is_exposed(client->http);
}

static int fail_not_a_pool(const struct client *client, struct error *err)
{
    return fail_with(err, ERROR_UNAVAILABLE, "bad_reply",
                     "%s does not answer as a pool does. Check the URL.", client_url(client));
}

static int fail_as_replied(const struct client *client, const struct http_reply *reply,
                           struct error *err)
{
    json_auto_t *problem = json_loadb(buf_text(&reply->body), reply->body.length, 0, NULL);
    const char *code = json_get_text(problem, "code"), *detail = json_get_text(problem, "detail");
    const char *field = json_get_text(problem, "field");
    if (code && detail)
        return fail_on(err, (enum error_kind)reply->status, code, field ? field : "", "%s", detail);
    if (reply->status / 100 == 3)
        return fail_with(err, ERROR_MALFORMED, "redirected",
                         "%s redirects elsewhere, and signed requests do not follow. Give the "
                         "pool's own URL, with https://.",
                         client_url(client));
    return fail_with(err, ERROR_UNAVAILABLE, "bad_reply",
                     "%s answered with HTTP status %ld, and not as a pool does. Check the URL, and "
                     "that the pool is running behind it.",
                     client_url(client), reply->status);
}

/* Sleeps before another try, or returns false if that would pass the deadline. The jitter keeps
 * clients that failed together from coming back together. */
static bool pause_before_retry(int tries, int64_t retry_after_s, int64_t deadline_ms)
{
    uint32_t half_ms = (uint32_t)min64((int64_t)FIRST_PAUSE_MS << tries, PAUSE_MAX_MS) / 2;
    int64_t pause_ms = half_ms + randombytes_uniform(half_ms);
    pause_ms += 1000 * min64(max64(retry_after_s, 0), PATIENCE_MS);
    if (tries >= TRIES_MAX || monotonic_ms() + pause_ms > deadline_ms)
        return false;
    sleep_ms(pause_ms);
    return true;
}

static bool empty_sink(struct http_reply *reply)
{
    if (reply->sunk.bytes == 0)
        return true;
    if (!reply->rewindable || fseek(reply->sink, 0, SEEK_SET) < 0)
        return false;
    reply->sunk = (struct download_size){0};
    return ftruncate(fileno(reply->sink), 0) == 0;
}

/* How one try went. Unless it is done, `err` says why not. */
enum try_result {
    TRY_DONE,
    TRY_REFUSED,
    TRY_FAILED, /* with no word from the pool, and another try would fail too */
    TRY_AGAIN,
    TRY_AGAIN_IN_DOUBT
};

static enum try_result judge_unanswered(const struct client *client, enum http_ending ending,
                                        const char *cause, struct error *err)
{
    const char *url = client_url(client), *ca_file = client_ca_file(client);
    if (ending == HTTP_UNTRUSTED) {
        error_set(err, ERROR_UNAUTHENTICATED, "bad_certificate", "",
                  "The certificate of %s is refused (%s). Check the URL and this machine's clock. "
                  "If the pool has a private authority, give its certificate with --ca-file%s%s.",
                  url, cause, ca_file ? "; this try used " : "", ca_file ? ca_file : "");
        return TRY_FAILED;
    }
    if (ending == HTTP_BAD_CA_FILE && ca_file) {
        (void)ca_file_fail_damaged(ca_file, err);
        return TRY_FAILED;
    }
    if (ending == HTTP_CUT) {
        error_set(err, ERROR_UNAVAILABLE, "unreachable", "",
                  "The reply from %s was cut short (%s).", url, cause);
        return TRY_AGAIN_IN_DOUBT;
    }
    error_set(err, ERROR_UNAVAILABLE, "unreachable", "",
              "Cannot reach the pool at %s (%s). Check the URL, and that the pool is running.", url,
              cause);
    return ending == HTTP_UNSENT ? TRY_AGAIN : TRY_FAILED;
}

static enum try_result judge(struct client *client, enum http_ending ending,
                             const struct http_reply *reply, struct error *err)
{
    if (ending != HTTP_ANSWERED)
        return judge_unanswered(client, ending, reply->cause, err);
    if (reply->status / 100 != 2)
        (void)fail_as_replied(client, reply, err);
    /* These two come from a proxy, which may have passed the request on. If it says when to come
     * back, there is a pool behind it to wait for. */
    if (reply->status == 502 || reply->status == 504) {
        client->has_answered |= reply->retry_after_s > 0;
        return TRY_AGAIN_IN_DOUBT;
    }
    client->has_answered = true;
    if (reply->status == ERROR_UNAVAILABLE && text_equal(err->code, "unfinished"))
        return TRY_AGAIN_IN_DOUBT;
    if (reply->status == ERROR_BUSY || reply->status == ERROR_UNAVAILABLE)
        return TRY_AGAIN;
    return reply->status / 100 == 2 ? TRY_DONE : TRY_REFUSED;
}

static enum try_result try_once(struct client *client, struct http_request request,
                                const struct private_key *key, const char *nonce,
                                struct http_reply *reply, struct error *err)
{
    arena_auto arena = {0};
    struct signature_headers headers = {0};
    if (key && signature_sign(&arena, &request, key, json_get_text(client->info, "pool"), nonce,
                              time(NULL), &headers, err) < 0)
        return TRY_REFUSED;
    request.headers = headers.lines;
    request.header_count = headers.count;
    return judge(client, http_exchange(client->http, &request, reply), reply, err);
}

static int try_until_settled(struct client *client, const struct http_request *request,
                             const struct private_key *key, struct http_reply *reply,
                             struct error *err)
{
    bool is_write = !text_equal(request->method, "GET"), in_doubt = false;
    struct text nonce = signature_new_nonce();
    int64_t first_failure_ms = 0;
    for (int tries = 1;; tries++) {
        enum try_result result =
            try_once(client, *request, key, is_write ? nonce.s : NULL, reply, err);
        if (result == TRY_DONE || result == TRY_REFUSED)
            return result == TRY_DONE ? 0 : -1;
        in_doubt |= is_write && result == TRY_AGAIN_IN_DOUBT;
        first_failure_ms = tries == 1 ? monotonic_ms() : first_failure_ms;
        int64_t patience_ms =
            client->has_answered && !client->is_brief ? PATIENCE_MS : FIRST_CONTACT_PATIENCE_MS;
        if (result == TRY_FAILED || !empty_sink(reply) ||
            !pause_before_retry(tries, reply->retry_after_s, first_failure_ms + patience_ms))
            break;
    }
    if (in_doubt)
        return fail_with(err, ERROR_UNAVAILABLE, "outcome_unknown",
                         "The request may have taken effect, so look before you repeat it. %s",
                         err->detail);
    return -1;
}

static int parse_reply(const struct client *client, const struct buf *text, json_t **reply,
                       struct error *err)
{
    *reply = json_loadb(buf_text(text), text->length, 0, NULL);
    return *reply ? 0 : fail_not_a_pool(client, err);
}

int client_greet(struct client *client, int64_t old_size, const json_t **info, struct error *err)
{
    if (!client->info) {
        buf_auto target = {0};
        buf_puts(&target, "/v1/info");
        if (old_size != NONE)
            buf_printf(&target, "?old_size=%" PRId64, old_size);
        const struct http_request request = {.method = "GET", .target = target.data, .body = ""};
        struct http_reply reply = {0};
        int status = try_until_settled(client, &request, NULL, &reply, err);
        buf_auto text = reply.body;
        json_auto_t *parsed = NULL;
        if (status < 0 || parse_reply(client, &text, &parsed, err) < 0)
            return -1;
        if (!json_get_text(parsed, "pool"))
            return fail_not_a_pool(client, err);
        client->info = json_incref(parsed);
    }
    *info = client->info;
    return 0;
}

int client_perform(struct client *client, const struct call *call, struct http_reply *reply,
                   struct error *err)
{
    const json_t *info;
    if (call->key && client_greet(client, NONE, &info, err) < 0)
        return -1;
    /* Fifteen digits print a percent such as 12.34 as it was typed. */
    char *body = call->body ? json_dumps(call->body, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    if (call->body && !body)
        return fail_with(err, ERROR_MALFORMED, "malformed_json", "The request is not UTF-8 text.");
    const struct http_request request = {
        .method = call->method ? call->method : "GET",
        .target = call->target,
        .body = body ? body : "",
        .body_length = body ? strlen(body) : 0,
    };
    int status = try_until_settled(client, &request, call->key, reply, err);
    free(body);
    return status;
}

int client_text(struct client *client, const struct call *call, struct buf *text, struct error *err)
{
    struct http_reply reply = {.body = *text};
    int status = client_perform(client, call, &reply, err);
    *text = reply.body;
    return status;
}

int client_call(struct client *client, const struct call *call, json_t **reply, struct error *err)
{
    buf_auto text = {0};
    if (client_text(client, call, &text, err) < 0)
        return -1;
    return reply ? parse_reply(client, &text, reply, err) : 0;
}

static int get_page(struct client *client, struct call call, const char *after, int64_t most,
                    json_t **page, struct error *err)
{
    buf_auto target = {0};
    buf_puts(&target, call.target);
    target_append_query(&target, "limit", integer_text(min64(most, PAGE_ITEMS)).s);
    if (after)
        target_append_query(&target, "after", after);
    call.target = target.data;
    if (client_call(client, &call, page, err) < 0)
        return -1;
    bool goes_in_circles = after && text_equal(after, json_get_text(*page, "next"));
    if (!json_is_array(json_object_get(*page, "items")) || goes_in_circles)
        return fail_not_a_pool(client, err);
    return 0;
}

int client_pages(struct client *client, const struct call *call, int64_t most, page_taker *take,
                 void *context, struct error *err)
{
    buf_auto after = {0};
    for (bool is_last = false; !is_last;) {
        json_auto_t *page = NULL;
        if (get_page(client, *call, after.data, most, &page, err) < 0)
            return -1;
        most -= (int64_t)json_array_size(json_object_get(page, "items"));
        is_last = most <= 0 || !json_get_text(page, "next");
        buf_clear(&after);
        buf_puts(&after, json_get_text_or(page, "next", ""));
        if (take(context, page, is_last, err) < 0)
            return -1;
    }
    return 0;
}

static int gather_page(void *context, json_t *page, bool is_last, struct error *err)
{
    json_t **list = context;
    (void)err;
    if (*list)
        json_array_extend(json_object_get(*list, "items"), json_object_get(page, "items"));
    else
        *list = json_incref(page);
    if (is_last)
        json_object_set_new(*list, "next", json_null());
    return 0;
}

int client_list(struct client *client, const struct call *call, json_t **reply, struct error *err)
{
    json_auto_t *list = NULL;
    if (client_pages(client, call, INT64_MAX, gather_page, (void *)&list, err) < 0)
        return -1;
    *reply = json_incref(list);
    return 0;
}
