/* The zip archive that a workbook is, and the bytes of its parts.
 *
 * Nothing in it is trusted: a part that is damaged or expands out of all proportion is
 * refused before it has cost much. Errors name the file, and have no place. */
#pragma once

#include "base/cancel.h"
#include "load/read/xlsx/archive.h"

typedef struct XlsxPackage XlsxPackage;

/* Says what the file is instead, if it is no workbook. `name` is for messages, and must outlive the package.
 */
XlsxPackage *package_open(const char *path, const char *name, const Cancel *cancel, GError **error);
void package_close(XlsxPackage *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XlsxPackage, package_close)

const char *package_name(const XlsxPackage *package);

/* Fails with LIMIT_EXCEEDED if so many bytes are more than a file of this size may expand to. */
bool package_check_expansion(const XlsxPackage *package, uint64_t bytes, GError **error);

/* Raises FILE_UNREADABLE for a damaged workbook. Returns false. */
bool package_fail(const XlsxPackage *package, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool package_has_part(const XlsxPackage *package, const char *part);
bool package_open_part(XlsxPackage *package, const char *part, ZipStream *stream, GError **error);

/* Returns how many bytes it gave: 0 at the end, and -1 on an error. */
int package_read_part(XlsxPackage *package, ZipStream *stream, void *to, int room, GError **error);
