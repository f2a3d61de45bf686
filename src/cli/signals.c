#include "cli/signals.h"

#include <signal.h>
#include <unistd.h>

static Cancel cancel;

static void on_signal(int number)
{
    /* A closing terminal may send two hangups, one of them by way of the shell. */
    if (cancel_request(&cancel) && number != SIGHUP)
        _exit(EXIT_INTERRUPTED);
}

const Cancel *signals_install(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, NULL);

    struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
    return &cancel;
}
