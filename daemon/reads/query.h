/* What the GET handlers share: the query string, paging, and keeping to the caller's reach. */
#pragma once

#include "books/core/subjects.h"
#include "daemon/reads/reads.h"

extern const struct route application_reads[];
extern const struct route award_reads[];
extern const struct route capacity_reads[];
extern const struct route cluster_reads[];
extern const struct route charge_reads[];
extern const struct route document_reads[];
extern const struct route correction_reads[];
extern const struct route estimate_reads[];
extern const struct route export_reads[];
extern const struct route oversight_reads[];
extern const struct route job_reads[];
extern const struct route ledger_reads[];
extern const struct route ledger_search_reads[];
extern const struct route notice_reads[];
extern const struct route output_reads[];
extern const struct route people_reads[];
extern const struct route pool_reads[];
extern const struct route proof_reads[];
extern const struct route provider_reads[];
extern const struct route quota_reads[];
extern const struct route registration_reads[];
extern const struct route reservation_reads[];
extern const struct route sheet_reads[];
extern const struct route secret_reads[];
extern const struct route telemetry_reads[];

#define READ_QUERY(req, ...)                                                                       \
    fields_read_query((req)->query, FIELD_LIST(__VA_ARGS__), &(req)->body, &(req)->err)

struct page {
    int64_t limit; /* 0 for the usual number */
    const char *after, *search, *order;
};

#define PAGE_LIMIT 100
#define PAGE_LIMIT_MAX 1000
#define PAGE_FIELDS(page)                                                                          \
    optional(field_int("limit", &(page)->limit, 1, PAGE_LIMIT_MAX)),                               \
        optional(field_name("after", &(page)->after))

extern const char *const page_orders[];

/* For a list that people browse, whose view says what is searched. */
#define BROWSE_FIELDS(page)                                                                        \
    PAGE_FIELDS(page), optional(field_name("search", &(page)->search)),                            \
        optional(field_choice("order", &(page)->order, page_orders))

static inline int64_t page_limit(const struct page *page)
{
    return page->limit ? page->limit : PAGE_LIMIT;
}

/* The number of the job that the query's `job` names, or NONE if that is NULL. */
int read_job_filter(struct request *req, const char *id, int64_t *job);

/* Keeps the rows of the tenants that the actor reaches and, unless it is NULL, of `tenant` alone.
 */
void select_of_tenant(struct request *req, struct selection *selection, const char *tenant);
/* The same for rows that a provider sees too, if they are its own. */
void select_of_party(struct request *req, struct selection *selection, const char *tenant);

/* A page that was not made by a view. Takes over `items`; `next` is NULL on the last. */
int reply_items(struct request *req, json_t *items, const char *next);
int reply_page(struct request *req, struct selection *selection, const struct page *page);
/* Reads the page from the query too, for a list that has no filters. */
int reply_list(struct request *req, struct selection *selection);
/* After either, changes each item in ways that SQL cannot. */
int reply_edit_items(struct request *req, int (*edit)(struct request *req, json_t *item));
/* As reply_page and then that, where `complete` adds amounts that a search must find too. Such a
 * search reads only a page's worth of rows. */
int reply_completed_page(struct request *req, struct selection *selection, const struct page *page,
                         int (*complete)(struct request *req, json_t *item));

/* Replies with the row whose key is the route's first parameter, if the selection has it. */
int reply_one(struct request *req, struct selection *selection, const char *noun);

int reply_text(struct request *req, const char *content_type, const char *text);
int reply_stream(struct request *req, const char *content_type, struct stream stream);
