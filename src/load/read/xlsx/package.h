/* The zip archive that a workbook is, and its XML parts as streams of events.
 *
 * Nothing in it is trusted: a part that is damaged, nests without end or expands out of all proportion is
 * refused before it has cost much. Errors name the file, and have no place. */
#pragma once

#include "base/cancel.h"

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

/* Elements come without their prefix. A handler returns false to end the reading, with an error or without.
 * `close` and `text` may be NULL. */
typedef struct {
    bool (*open)(void *data, const char *element, Strings attributes, GError **error);
    bool (*close)(void *data, const char *element, GError **error);
    bool (*text)(void *data, const char *text, size_t length, GError **error);
} XmlHandlers;

bool package_parse(XlsxPackage *package, const char *part, const XmlHandlers *handlers, void *data,
                   GError **error);

/* The value of an attribute, whatever its prefix; NULL when there is none. */
const char *xml_attribute(Strings attributes, const char *name);

/* A link from one part to another. */
typedef struct {
    char *type; /* the last word of its URI: "worksheet", "styles" */
    char *part;
} PartLink;

/* A part's links, by their ids; the part "" is the package itself. */
GHashTable *package_links(XlsxPackage *package, const char *part, GError **error);

/* The part that one of the links of this type leads to, or NULL. */
const char *links_find(GHashTable *links, const char *type);
