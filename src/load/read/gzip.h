/* Reading gzip. zlib's own gzread passes over whatever follows the last member, which may be rows. */
#pragma once

#include "base/problem.h"

#include <stdio.h>

#define GZIP_MAGIC "\x1F\x8B"

typedef struct Gzip Gzip;

/* Reads on from where `file` stands. The file and its name must outlive it. */
Gzip *gzip_new(FILE *file, const char *name);
void gzip_free(Gzip *gzip);

/* Unzips up to so many bytes, and returns how many: fewer only at the end of the file, and on an error. */
size_t gzip_read(Gzip *gzip, guint8 *to, size_t wanted, GError **error);
