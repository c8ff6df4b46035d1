/* What each subject of the books shows to the outside: its writes and its views. */
#pragma once

#include "books/core/request.h"
#include "store/view.h"

extern const struct route accelerator_writes[];
extern const struct route application_writes[];
extern const struct route array_writes[];
extern const struct route award_writes[];
extern const struct route bid_writes[];
extern const struct route clock_writes[];
extern const struct route cluster_writes[];
extern const struct route dispute_writes[];
extern const struct route extension_writes[];
extern const struct route flag_writes[];
extern const struct route fund_writes[];
extern const struct route group_writes[];
extern const struct route inventory_import_writes[], quota_import_writes[];
extern const struct route rate_import_writes[], tenant_import_writes[];
extern const struct route job_writes[];
extern const struct route key_writes[];
extern const struct route month_writes[];
extern const struct route passing_writes[];
extern const struct route payment_writes[];
extern const struct route policy_writes[];
extern const struct route provider_writes[];
extern const struct route quota_writes[];
extern const struct route rate_writes[];
extern const struct route recall_writes[];
extern const struct route refund_writes[];
extern const struct route registration_writes[];
extern const struct route reservation_writes[];
extern const struct route submission_writes[];
extern const struct route tenant_writes[];
extern const struct route usage_writes[];
extern const struct route user_job_writes[];
extern const struct route user_writes[];
extern const struct route verification_writes[];
extern const struct route vote_writes[];

extern const struct view application_view, bill_line_view, interest_view, vote_view;
extern const struct view bid_view, lowest_bid_view;
extern const struct view claim_view, payment_view, statement_view;
extern const struct view cluster_view;
extern const struct view dispute_view;
extern const struct view flag_view;
extern const struct view fund_view;
extern const struct view job_view, job_detail_view; /* the second has its attempts */
extern const struct view key_view;
extern const struct view notice_view;
extern const struct view order_view;
extern const struct view provider_view;
extern const struct view quota_view;
extern const struct view rate_view;
extern const struct view registration_view;
extern const struct view reservation_view;
extern const struct view tenant_view;
extern const struct view user_view;
