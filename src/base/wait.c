#include "base/wait.h"

Wait wait_begin(const WaitPolicy *policy)
{
    return (Wait){.policy = policy, .start_us = g_get_monotonic_time()};
}

bool wait_is_over(const Wait *wait, int64_t patience_us)
{
    return g_get_monotonic_time() - wait->start_us > patience_us;
}

bool wait_sleep(Wait *wait, int64_t sleep_us, const char *what, GError **error)
{
    if (wait->policy->notice && !wait->noticed && wait_is_over(wait, G_USEC_PER_SEC)) {
        wait->policy->notice(wait->policy->listener, what);
        wait->noticed = true;
    }
    g_usleep((gulong)sleep_us);
    return cancel_check(wait->policy->cancel, error);
}
