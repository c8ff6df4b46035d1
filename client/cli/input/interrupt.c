#include "client/cli/input/interrupt.h"

#include <signal.h>

#define KILLED_BY_SIGNAL 128 /* plus its number, as shells have it */

static volatile sig_atomic_t caught;

static void note(int signal_number)
{
    caught = signal_number;
}

void interrupt_catch(int signal_number)
{
    struct sigaction action = {.sa_handler = note, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(signal_number, &action, NULL);
}

bool interrupt_has_come(struct cli *cli)
{
    if (!caught)
        return false;
    cli->failure_status = KILLED_BY_SIGNAL + caught;
    return true;
}
