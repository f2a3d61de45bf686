/* The options that every kind of TypeScript asset has. */
#pragma once

#include "project/code_options.h"

#define SHARED_OPTIONS                                                                                   \
    "description", "key", "checks", "warnings", "columns", "secrets", "timeout", "rateLimit", "retries", \
        "maxAge", "history"

void shared_options_read(const Options *options);

/* Adds INCREMENTAL_WITHOUT_KEY at that option. */
Problem *shared_options_lack_key(const Options *options, const char *path, const char *message);

/* An asset has either `rows`, or `other` with the options that belong to it. Returns whether the latter. */
bool shared_options_choose_form(const Options *options, const char *other, Strings which);
