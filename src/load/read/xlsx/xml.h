/* An XML part of a workbook as a stream of events. One that nests without end is refused. */
#pragma once

#include "load/read/xlsx/package.h"

/* Elements come without their prefix. A handler returns false to end the reading, with an error or without.
 * `close` and `text` may be NULL. */
typedef struct {
    bool (*open)(void *data, const char *element, Strings attributes, GError **error);
    bool (*close)(void *data, const char *element, GError **error);
    bool (*text)(void *data, const char *text, size_t length, GError **error);
} XmlHandlers;

bool xml_parse(XlsxPackage *package, const char *part, const XmlHandlers *handlers, void *data,
               GError **error);

/* The value of an attribute, whatever its prefix; NULL when there is none. */
const char *xml_attribute(Strings attributes, const char *name);
