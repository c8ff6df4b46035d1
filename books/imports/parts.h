/* An import's route. A short sheet is applied at once. A long one, which the daemon has tried whole
 * beforehand, is applied in parts, a step for each. A part is refused only if another write has got
 * in its way since, and the import then stops there. */
#pragma once

#include "books/imports/import.h"

int import_run(struct request *req, const struct import_kind *kind);

/* What a kind's `steps` are made of. */
enum step_outcome import_take_step(struct request *req, const struct import_kind *kind,
                                   json_t *state);
void import_give_up(struct request *req, const json_t *state);

/* Makes a tx that only reads into one in which a whole import can be tried. */
void import_begin_trial(struct tx *tx);
