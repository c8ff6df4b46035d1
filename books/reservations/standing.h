/* Idle time is billed only when a month ends, so what a reservation has been billed says little of
 * where it stands. These figures are of this moment, and are worked out when they are read. */
#pragma once

#include "books/core/request.h"

/* Adds them to a row of reservation_view. */
int reservation_add_standing(struct request *req, json_t *row);
/* Replies with the reservation and its standing. */
int reservation_reply(struct request *req, int status, const char *id);
