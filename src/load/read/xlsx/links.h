/* The links between the parts of a workbook, which the format calls relationships. */
#pragma once

#include "load/read/xlsx/package.h"

typedef struct {
    char *type; /* the last word of its URI: "worksheet", "styles" */
    char *part;
} PartLink;

/* A part's links, by their ids; the part "" is the package itself. */
GHashTable *links_read(XlsxPackage *package, const char *part, GError **error);

/* The part that one of the links of this type leads to, or NULL. */
const char *links_find(GHashTable *links, const char *type);
