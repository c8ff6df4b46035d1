/* `gpupoold serve`: opens the pool, puts the parts together, and on SIGTERM or SIGINT takes them
 * apart in an order that loses no accepted request. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "books/core/rules.h"
#include "books/replay/upgrade.h"
#include "daemon/backups/backup.h"
#include "daemon/backups/restored.h"
#include "daemon/clock.h"
#include "daemon/commands/commands.h"
#include "daemon/directory.h"
#include "daemon/dispatch/callers.h"
#include "daemon/dispatch/dispatch.h"
#include "daemon/dispatch/polls.h"
#include "daemon/dispatch/read_queue.h"
#include "daemon/dispatch/threads.h"
#include "daemon/monitoring/metrics.h"
#include "daemon/monitoring/scrape.h"
#include "daemon/monitoring/systemd.h"
#include "daemon/reads/readers.h"
#include "daemon/reads/view_cache.h"

#define CONNECTIONS_MAX 10000
#define SCRAPE_CONNECTIONS_MAX 16

static const int stop_signals[] = {SIGTERM, SIGINT};

struct daemon {
    const struct serve_options *options;
    struct arena *arena;
    struct directory directory;
    struct private_key ledger_key;
    struct batcher *batcher;
    struct systemd *systemd;

    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    struct dispatcher dispatcher;
    struct scrape_sources scrape_sources;
    struct hook *hook;                       /* NULL if there is none */
    struct http_server *http, *metrics_http; /* the second may be NULL */
};

static void on_all_answered(void *context)
{
    struct daemon *daemon = context;

    systemd_stop_watching(daemon->systemd);
    writer_stop(daemon->dispatcher.writer);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
        signal(stop_signals[i], SIG_IGN); /* or a second one would spoil a clean exit */
    }
}

static void on_http_stopped(void *context)
{
    struct daemon *daemon = context;

    if (daemon->metrics_http)
        http_stop(daemon->metrics_http, on_all_answered, daemon);
    else
        on_all_answered(daemon);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct daemon *daemon = handle->data;

    (void)number;
    if (daemon->dispatcher.stopping)
        return;
    LOG(LOG_INFO, "stopping");
    systemd_stopping();
    dispatch_stop(&daemon->dispatcher);
    http_stop(daemon->http, on_http_stopped, daemon);
}

static const char *url_of(struct arena *arena, const struct listen_address *address)
{
    bool is_ipv6 = strchr(address->host, ':');

    return arena_printf(arena, "http://%s%s%s:%" PRId64, is_ipv6 ? "[" : "", address->host,
                        is_ipv6 ? "]" : "", address->port);
}

static void announce(struct daemon *daemon, const struct listen_address *address,
                     const struct listen_address *metrics_address)
{
    const char *url = url_of(daemon->arena, address);
    const char *metrics_url = daemon->metrics_http ? url_of(daemon->arena, metrics_address) : NULL;

    LOG(LOG_INFO, "serving", log_text("url", url), log_text("metrics_url", metrics_url),
        log_text("pool", daemon->dispatcher.pool->id), log_text("version", GPUPOOL_VERSION));
    printf("listening on %s\n", url);
    if (metrics_url)
        printf("metrics on %s/metrics\n", metrics_url);
    fflush(stdout);
    systemd_ready(daemon->systemd);
}

/* The loop has yet to run, so a server that started is left for the exit to close. */
static int start_servers(struct daemon *daemon, struct listen_address *address,
                         struct listen_address *metrics_address, struct error *err)
{
    const struct serve_options *options = daemon->options;
    const struct http_handler for_api = dispatch_http_handler(&daemon->dispatcher);
    const struct http_handler for_metrics = scrape_http_handler(&daemon->scrape_sources);
    struct http_settings api = {-1, options->request_timeout_s, CONNECTIONS_MAX,
                                options->limits.address_connections, options->trusted_proxy};
    struct http_settings metrics = {-1, options->request_timeout_s, SCRAPE_CONNECTIONS_MAX, NONE};
    bool anywhere = options->allows_plain_http, has_metrics = metrics_address->host[0];

    if ((api.listener = listen_open(address, "--listen", anywhere, err)) < 0)
        return -1;
    if (has_metrics &&
        (metrics.listener = listen_open(metrics_address, "--metrics-listen", anywhere, err)) < 0)
        return -1;
    daemon->http = http_start(&daemon->loop, &api, &for_api, err);
    if (!daemon->http || !has_metrics)
        return daemon->http ? 0 : -1;
    daemon->scrape_sources = (struct scrape_sources){&daemon->dispatcher, &daemon->directory,
                                                     clock_real_s(), daemon->hook};
    daemon->metrics_http = http_start(&daemon->loop, &metrics, &for_metrics, err);
    return daemon->metrics_http ? 0 : -1;
}

static int run_loop(struct daemon *daemon, struct error *err)
{
    struct dispatcher *dispatcher = &daemon->dispatcher;
    struct listen_address address = daemon->options->address;
    struct listen_address metrics_address = daemon->options->metrics_address;
    const struct writer_handler for_writer = dispatch_writer_handler(dispatcher);

    if (start_servers(daemon, &address, &metrics_address, err) < 0)
        return -1;
    const struct limit_settings *limits = &daemon->options->limits;
    batcher_limit_tenants(daemon->batcher, limits->tenant_queued_jobs, limits->tenant_daily_mib);
    dispatcher->writer =
        writer_start(&daemon->loop, daemon->batcher, dispatcher->metrics, &for_writer);
    systemd_watch(daemon->systemd, &daemon->loop, dispatcher->writer, dispatcher->metrics);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, stop_signals[i]);
    }
    announce(daemon, &address, &metrics_address);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    return 0;
}

static int run_with_hook(struct daemon *daemon, struct error *err)
{
    const struct hook_options *options = &daemon->options->hook;

    if (!options->command.line)
        return run_loop(daemon, err);

    daemon->hook =
        hook_start(options, daemon->dispatcher.readers, daemon->directory.notice_cursor, err);
    if (!daemon->hook)
        return -1;
    int result = run_loop(daemon, err);
    hook_stop(daemon->hook);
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
    dispatcher->capacity = view_cache_create();
    dispatcher->polls = polls_create(&daemon->loop);
    dispatcher->key_uses = batcher_key_uses(daemon->batcher);
    dispatcher->callers = callers_create(dispatcher->readers, dispatcher->key_uses);
    dispatcher->checks =
        signature_queue_create(&daemon->loop, threads_for_checks(), dispatch_check_handler());
    dispatcher->reads = read_queue_create(&daemon->loop);
    dispatcher->limits = limits_create(&daemon->options->limits);
    dispatcher->metrics = daemon->options->metrics_address.host[0] ? metrics_create() : NULL;

    int result = run_with_hook(daemon, err);

    metrics_destroy(dispatcher->metrics);
    limits_destroy(dispatcher->limits);
    read_queue_destroy(dispatcher->reads);
    signature_queue_destroy(dispatcher->checks);
    callers_destroy(dispatcher->callers);
    polls_destroy(dispatcher->polls);
    view_cache_destroy(dispatcher->capacity);
    readers_destroy(dispatcher->readers);
    uv_loop_close(&daemon->loop);
    return result;
}

static void give_up_on_disk(void)
{
    LOG(LOG_ERROR, "stopping, since the database cannot be synced; its log has every commit");
    log_stop();
    _exit(EXIT_FAILURE);
}

static int serve_books(struct daemon *daemon, struct books *books, struct error *err)
{
    struct tx tx;

    if (tx_begin(&tx, books, daemon->arena, clock_real_s(), err) < 0)
        return -1;
    daemon->dispatcher.pool = tx.pool;
    if (directory_load_key(&daemon->directory, tx.pool->ledger_key, &daemon->ledger_key, err) < 0 ||
        books_upgrade(books, err) < 0 || restored_take_mark(&daemon->directory, books, err) < 0 ||
        db_checkpoint_in_background(tx.db, give_up_on_disk, err) < 0)
        return -1;
    if (tx.rules != rules_latest)
        LOG(LOG_WARNING, "upgraded the rules", log_int("from_rules", tx.rules),
            log_int("to_rules", rules_latest));
    daemon->batcher = batcher_create(books, &daemon->ledger_key, clock_read(), err);
    if (!daemon->batcher)
        return -1;
    int result = run_dispatcher(daemon, err);
    if (result == 0)
        batcher_note_stop(daemon->batcher, clock_read());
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
    threads_size_pool();
    log_start(options->log_level);
    daemon.systemd = systemd_create();
    int result = serve_directory(&daemon, err);
    systemd_destroy(daemon.systemd);
    log_stop();
    key_wipe(&daemon.ledger_key);
    directory_unlock(&daemon.directory);
    return result;
}
