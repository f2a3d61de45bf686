/* A source that holds given bytes, for tests and fuzzers of src/load. */
#pragma once

#include "base/file.h"
#include "load/read/profiler.h"
#include "load/read/reader.h"

#include <sys/mman.h>

/* A file in memory, which lasts until the descriptor is closed. */
static inline Fd memory_file(const void *bytes, size_t length)
{
    Fd fd = memfd_create("source", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    g_assert(fd >= 0 && file_write_all(fd, bytes, length, "memory", &error));
    return fd;
}

/* The file, read once; NULL on an error. */
static inline SourceFile *memory_source_file(Fd fd, Format format, const CsvOptions *csv, Problems *notes,
                                             GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(SourceFile) file = source_file_new(path, format == FORMAT_SPOOL ? NULL : "in", format, csv);
    return source_file_profile(file, 0, 1, notes, error) ? g_steal_pointer(&file) : NULL;
}
