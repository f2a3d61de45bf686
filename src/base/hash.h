/* Fingerprints: 128 bits of XXH3, as hex. They tell edits apart; they are no defence against forgery. */
#pragma once

#include "base/problem.h"

char *hash_text(const char *text);
char *hash_file(const char *path, GError **error);
