/* Takes each request to its route. Signatures are checked and reads are run on the thread pool,
 * writes and writer reads go to the writer, and the loop only counts them and passes them along. */
#pragma once

#include "daemon/dispatch/signature_queue.h"
#include "daemon/http/http.h"
#include "daemon/writer/writer.h"

struct dispatcher {
    /* Fixed before the first request, so the thread pool may read them. */
    uv_loop_t *loop;
    const struct pool_identity *pool;
    const struct private_key *ledger_key;
    struct limits *limits;
    struct metrics *metrics; /* NULL if nobody asks for them */
    struct callers *callers;
    struct key_uses *key_uses;
    struct signature_queue *checks;
    struct read_queue *reads;
    struct readers *readers;
    struct view_cache *capacity;
    struct writer *writer;
    struct polls *polls;

    bool stopping;
};

struct http_handler dispatch_http_handler(struct dispatcher *dispatcher);
struct check_handler dispatch_check_handler(void);
struct writer_handler dispatch_writer_handler(struct dispatcher *dispatcher);

/* Answers the long polls, and holds no more. */
void dispatch_stop(struct dispatcher *dispatcher);
