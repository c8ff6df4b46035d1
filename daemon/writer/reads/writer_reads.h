/* Writer reads: the routes that need the writer thread but leave no entry. One is answered between
 * two batches, from the scheduler's memory and the write connection, so it sees every write that
 * was answered before it. Whatever it writes is rolled back. It is signed as a read is, and its
 * reply is not stored. A GET has a query and a POST a body. The dry run of a write is one too.
 *
 * Writes wait meanwhile, so a handler's work must be small and bounded. */
#pragma once

#include "daemon/writer/batch.h"
#include "daemon/writer/context.h"
#include "daemon/writer/scheduling.h"

extern route_table writer_read_routes;
extern const struct route dry_run_reads[], share_reads[], why_reads[];

static inline struct scheduler *request_scheduler(struct request *req)
{
    return scheduling_scheduler(req->writer->scheduling);
}

/* Runs the route and leaves the reply, or the refusal, in `asked`. Call it outside any
 * transaction. `real_s` is as for tx_begin. */
void writer_read_answer(struct write *asked, struct books *books, struct writer_context context,
                        int64_t real_s);
