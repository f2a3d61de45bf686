#include "load/read/xlsx/xml.h"

#include "base/limits.h"

#include <expat.h>

enum {
    BLOCK_BYTES = 256 << 10,
    LONGEST_TAG_BYTES = 4 << 20, /* expat reads an unfinished one again with each block */
};

typedef struct {
    XlsxPackage *package;
    const char *part;
    XML_Parser parser;
    const XmlHandlers *handlers;
    void *data;
    GError **error;
    int depth;
    bool stopped;
} XmlReading;

static inline const char *without_prefix(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *xml_attribute(Strings attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        const char *given = without_prefix(*attributes);
        if (*given == *name && g_str_equal(given, name))
            return attributes[1];
    }
    return NULL;
}

/* Expat may still call a handler or two after it was stopped. */
static inline void stop_unless(XmlReading *reading, bool going)
{
    if (G_LIKELY(going))
        return;
    reading->stopped = true;
    XML_StopParser(reading->parser, XML_FALSE);
}

static void on_open(void *data, const char *element, const char **attributes)
{
    XmlReading *reading = data;
    if (!reading->stopped)
        stop_unless(
            reading,
            ++reading->depth <= LIMIT_NESTING
                ? reading->handlers->open(reading->data, without_prefix(element), attributes, reading->error)
                : package_fail(reading->package, reading->error, "%s nests without end", reading->part));
}

static void on_close(void *data, const char *element)
{
    XmlReading *reading = data;
    reading->depth--;
    if (!reading->stopped && reading->handlers->close)
        stop_unless(reading,
                    reading->handlers->close(reading->data, without_prefix(element), reading->error));
}

static void on_text(void *data, const char *text, int length)
{
    XmlReading *reading = data;
    if (!reading->stopped && reading->handlers->text)
        stop_unless(reading, reading->handlers->text(reading->data, text, (size_t)length, reading->error));
}

/* The format forbids one, and its entities could expand without bound. */
static void on_doctype(void *data, const char *name, const char *system, const char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XmlReading *reading = data;
    stop_unless(reading, package_fail(reading->package, reading->error, "%s has a DOCTYPE", reading->part));
}

static bool feed(XmlReading *reading, ZipStream *stream, GError **error)
{
    XlsxPackage *package = reading->package;
    for (int64_t fed = 0;;) {
        void *block = XML_GetBuffer(reading->parser, BLOCK_BYTES);
        if (!block)
            return package_fail(package, error, "%s needs more memory than there is", reading->part);
        int length = package_read_part(package, stream, block, BLOCK_BYTES, error);
        if (length < 0)
            return false;
        if (XML_ParseBuffer(reading->parser, length, length == 0) != XML_STATUS_OK)
            return reading->stopped ? !*error
                                    : package_fail(package, error, "%s is not XML (%s)", reading->part,
                                                   XML_ErrorString(XML_GetErrorCode(reading->parser)));
        if (length == 0)
            return true;
        fed += length;
        if (fed - XML_GetCurrentByteIndex(reading->parser) > LONGEST_TAG_BYTES)
            return package_fail(package, error, "%s has a tag without end", reading->part);
    }
}

bool xml_parse(XlsxPackage *package, const char *part, const XmlHandlers *handlers, void *data,
               GError **error)
{
    g_auto(ZipStream) stream = {0};
    if (!package_open_part(package, part, &stream, error))
        return false;
    XmlReading reading = {.package = package,
                          .part = part,
                          .parser = XML_ParserCreate(NULL),
                          .handlers = handlers,
                          .data = data,
                          .error = error};
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, on_open, on_close);
    XML_SetCharacterDataHandler(reading.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reading.parser, on_doctype);
    bool parsed = feed(&reading, &stream, error);
    XML_ParserFree(reading.parser);
    return parsed;
}
