#include "base/cancel.h"

bool cancel_request(Cancel *cancel)
{
    return atomic_exchange(&cancel->requested, true);
}

bool cancel_requested(const Cancel *cancel)
{
    return cancel && atomic_load(&cancel->requested);
}

bool cancel_check(const Cancel *cancel, GError **error)
{
    return !cancel_requested(cancel) || fail(error, PROBLEM_INTERRUPTED, "interrupted");
}
