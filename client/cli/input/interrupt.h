/* Lets a command finish what it must when it is told to stop. */
#pragma once

#include "client/cli/command.h"

/* From here on, the signal is only noted. A second one kills as usual, in case the pool keeps us
 * waiting. */
void interrupt_catch(int signal_number);
/* Whether one has come. If so, a failure will exit as that signal would have. */
bool interrupt_has_come(struct cli *cli);
