/* A cluster's nodes, and their counts by kind. A machine with GPUs of two models is two rows. */
#pragma once

#include "books/core/books.h"

struct node_totals {
    int64_t machines, gpus;
};

/* Makes the cluster's nodes those of the list, with any others that it has if `keeps_others`. */
int nodes_store(struct tx *tx, const char *provider, const char *cluster, json_t *list,
                bool keeps_others, struct node_totals *totals, struct error *err);
