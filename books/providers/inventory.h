/* A cluster's inventory. An open attempt keeps its GPUs until it closes: it runs on through a
 * drain, and is told to stop if a node fails or goes. */
#pragma once

#include "books/core/request.h"

/* Replies with the cluster and its nodes. False if there is none. */
bool cluster_reply(struct request *req, const char *provider, const char *cluster);

/* Publishes the cluster with the `nodes` of `changes` laid over its own, and any `region` there. */
int cluster_amend(struct tx *tx, const char *provider, const char *id, json_t *changes,
                  struct error *err);
