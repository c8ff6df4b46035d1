/* `gpupoold serve`: opens the pool, puts the parts together, and on SIGTERM or SIGINT takes them
 * apart in an order that loses no accepted request. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/backups/backup.h"
#include "daemon/clock.h"
#include "daemon/commands.h"
#include "daemon/directory.h"
#include "daemon/dispatch.h"
#include "daemon/polls.h"
#include "daemon/rate_limit.h"
#include "daemon/readers.h"
#include "daemon/reads/memo.h"

static const int stop_signals[] = {SIGTERM, SIGINT};

struct daemon {
    const struct serve_options *options;
    struct arena *arena;
    struct directory directory;
    struct private_key ledger_key;
    struct batcher *batcher;

    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    struct dispatcher dispatcher;
    struct http_server *http;
};

static void on_http_stopped(void *context)
{
    struct daemon *daemon = context;

    writer_stop(daemon->dispatcher.writer);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
        signal(stop_signals[i], SIG_IGN); /* or a second one would spoil a clean exit */
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct daemon *daemon = handle->data;

    (void)number;
    if (daemon->dispatcher.stopping)
        return;
    dispatch_stop(&daemon->dispatcher);
    http_stop(daemon->http, on_http_stopped, daemon);
}

static void announce(const struct listen_address *address)
{
    bool is_ipv6 = strchr(address->host, ':');

    printf("listening on http://%s%s%s:%" PRId64 "\n", is_ipv6 ? "[" : "", address->host,
           is_ipv6 ? "]" : "", address->port);
    fflush(stdout);
}

static int run_loop(struct daemon *daemon, struct error *err)
{
    struct dispatcher *dispatcher = &daemon->dispatcher;
    struct listen_address address = daemon->options->address;
    const struct http_handler for_http = dispatch_http_handler(dispatcher);
    const struct writer_handler for_writer = dispatch_writer_handler(dispatcher);
    const struct http_settings settings = {listen_open(&address, err),
                                           daemon->options->request_timeout_s};

    if (settings.listener < 0)
        return -1;
    daemon->http = http_start(&daemon->loop, &settings, &for_http, err);
    if (!daemon->http)
        return -1;
    dispatcher->writer = writer_start(&daemon->loop, daemon->batcher, &for_writer);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, stop_signals[i]);
    }
    announce(&address);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    return 0;
}

static int run_with_hook(struct daemon *daemon, struct error *err)
{
    const struct hook_options *options = &daemon->options->hook;

    if (!options->command.line)
        return run_loop(daemon, err);

    struct hook *hook =
        hook_start(options, daemon->dispatcher.readers, daemon->directory.notice_cursor, err);
    if (!hook)
        return -1;
    int result = run_loop(daemon, err);
    hook_stop(hook);
    return result;
}

static int run_dispatcher(struct daemon *daemon, struct error *err)
{
    struct dispatcher *dispatcher = &daemon->dispatcher;
    int status = uv_loop_init(&daemon->loop);

    if (status < 0)
        return fail_system(err, "Cannot start: %s.", uv_strerror(status));
    dispatcher->loop = &daemon->loop;
    dispatcher->ledger_key = &daemon->ledger_key;
    dispatcher->readers = readers_create(daemon->directory.database);
    dispatcher->capacity = memo_create();
    dispatcher->polls = polls_create(&daemon->loop);
    if (daemon->options->requests_per_s != NONE)
        dispatcher->rate_limit = rate_limit_create(daemon->options->requests_per_s);

    int result = run_with_hook(daemon, err);

    rate_limit_destroy(dispatcher->rate_limit);
    polls_destroy(dispatcher->polls);
    memo_destroy(dispatcher->capacity);
    readers_destroy(dispatcher->readers);
    uv_loop_close(&daemon->loop);
    return result;
}

static int serve_books(struct daemon *daemon, struct books *books, struct error *err)
{
    struct tx tx;

    if (tx_begin(&tx, books, daemon->arena, clock_real_s(), err) < 0)
        return -1;
    daemon->dispatcher.pool = tx.pool;
    if (directory_load_key(&daemon->directory, tx.pool->ledger_key, &daemon->ledger_key, err) < 0)
        return -1;
    daemon->batcher = batcher_create(books, &daemon->ledger_key, clock_real_s(), err);
    if (!daemon->batcher)
        return -1;
    int result = run_dispatcher(daemon, err);
    batcher_destroy(daemon->batcher);
    return result;
}

static int serve_directory(struct daemon *daemon, struct error *err)
{
    const struct directory *directory = &daemon->directory;

    if (directory_require_pool(directory, err) < 0 || backup_before_migrating(directory, err) < 0)
        return -1;
    struct books *books = books_open(directory->database, DB_READ_WRITE, err);
    if (!books)
        return -1;
    int result = serve_books(daemon, books, err);
    books_close(books);
    return result;
}

int command_serve(const struct serve_options *options, struct error *err)
{
    arena_auto arena = {0};
    struct daemon daemon = {.options = options, .arena = &arena};

    if (directory_lock(&daemon.directory, options->data, &arena, err) < 0)
        return -1;
    int result = serve_directory(&daemon, err);
    key_wipe(&daemon.ledger_key);
    directory_unlock(&daemon.directory);
    return result;
}
