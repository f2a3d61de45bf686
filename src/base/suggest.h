/* Finds the known name that a misspelt one was meant to be. */
#pragma once

#include "base/collections.h"

/* The candidate that `word` is most likely a slip for, or NULL when none is near. */
const char *suggest(const char *word, Strings candidates);
