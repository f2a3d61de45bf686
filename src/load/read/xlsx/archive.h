/* A zip archive in memory: its list of entries, and their bytes.
 *
 * Debian's minizip misreads the Zip64 fields that Java's writers use even in small files, and libzip brings
 * OpenSSL into every start of the program. */
#pragma once

#include "base/collections.h"

#include <zlib.h>

typedef struct {
    char *name;
    const uint8_t *packed;
    uint64_t packed_bytes, bytes;
    uint32_t checksum;
    int method;
    bool encrypted;
} ZipEntry;

/* The ZipEntry list, which points into `bytes`; NULL if they are no whole archive. */
GPtrArray *zip_entries(const uint8_t *bytes, size_t length);

typedef struct {
    const ZipEntry *entry;
    z_stream inflater;
    uint64_t taken, given;
    uint32_t checksum;
} ZipStream;

/* False for a compression other than none and deflate. */
bool zip_stream_open(ZipStream *stream, const ZipEntry *entry);
void zip_stream_clear(ZipStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ZipStream, zip_stream_clear)

/* Returns how many bytes it gave: 0 at the end, and -1 if the entry is not what it declares. It never gives
 * more than the declared size. */
int zip_stream_read(ZipStream *stream, void *to, int room);
