/* How croft.json refuses a value. */
#pragma once

#include "base/problem.h"

/* `key` is the whole path, such as "serve.port". */
static inline bool fail_setting(GError **error, const char *key, const json_t *value, const char *wanted)
{
    g_autofree char *given = json_print(value);
    return fail(error, PROBLEM_CONFIG_INVALID, "`%s` must be %s, not %s", key, wanted, given);
}
