#include "load/read/xlsx/package.h"

#include "base/limits.h"
#include "load/read/input.h"
#include "load/read/xlsx/archive.h"

#include <expat.h>

enum {
    BLOCK_BYTES = 256 << 10,
    LONGEST_TAG_BYTES = 4 << 20, /* expat reads an unfinished one again with each block */
};

struct XlsxPackage {
    const char *name;
    const Cancel *cancel;
    GMappedFile *mapped;
    uint64_t bytes, parsed_bytes;
    GPtrArray *entries;
    GHashTable *parts; /* of ZipEntry, by part_key */
};

bool package_fail(const XlsxPackage *package, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *shown = g_utf8_make_valid(cause, -1);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is a damaged workbook: %s", package->name, shown);
    return problem_hint(*error, "Download or save it again.");
}

static bool fail_protected(const XlsxPackage *package, GError **error)
{
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is encrypted, and needs a password to open", package->name);
    return problem_hint(
        *error, "Open it in a spreadsheet, and save a copy without the password or sensitivity label.");
}

/* Writers differ in case, in the slash that they use, and in whether a name starts with one. */
static char *part_key(const char *name)
{
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(name, -1), "\\", '/');
    return g_canonicalize_filename(lower, "/");
}

static bool has_part(const XlsxPackage *package, const char *name)
{
    g_autofree char *key = part_key(name);
    return g_hash_table_contains(package->parts, key);
}

/* An encrypted workbook is wrapped in the container of an .xls, with a stream of this name. */
static bool refuse_other_file(const XlsxPackage *package, GError **error)
{
    static const char encrypted[] = "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e";
    const char *bytes = g_mapped_file_get_contents(package->mapped);
    if (package->bytes >= strlen(OLE_MAGIC) && memcmp(bytes, OLE_MAGIC, strlen(OLE_MAGIC)) == 0)
        return memmem(bytes, package->bytes, encrypted, sizeof encrypted)
                   ? fail_protected(package, error)
                   : fail_spreadsheet(error, package->name, "an .xls workbook");
    if (package->bytes == 0 || memcmp(bytes, ZIP_MAGIC, MIN(package->bytes, strlen(ZIP_MAGIC))) == 0)
        return package_fail(package, error, "it is %s",
                            package->bytes ? "cut short, or its list of parts is broken" : "empty");
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is not a workbook, whatever its name says", package->name);
    return problem_hint(
        *error,
        "If it is CSV, set `format: \"csv\"`. Otherwise open it in a spreadsheet, and save it as .xlsx.");
}

static bool check_kind(const XlsxPackage *package, GError **error)
{
    if (has_part(package, "mimetype") && has_part(package, "content.xml"))
        return fail_spreadsheet(error, package->name, "an .ods spreadsheet");
    if (has_part(package, "xl/workbook.bin"))
        return fail_spreadsheet(error, package->name, "an .xlsb workbook");
    if (has_part(package, "_rels/.rels"))
        return true;
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is a zip archive, but no workbook", package->name);
    return problem_hint(*error, "Unpack it and load what it holds, or save the sheet as .xlsx.");
}

XlsxPackage *package_open(const char *path, const char *name, const Cancel *cancel, GError **error)
{
    GMappedFile *mapped = g_mapped_file_new(path, FALSE, error);
    if (!mapped) {
        fail_as(error, PROBLEM_FILE_UNREADABLE);
        return NULL;
    }
    size_t bytes = g_mapped_file_get_length(mapped);
    g_autoptr(XlsxPackage) package = g_new(XlsxPackage, 1);
    *package = (XlsxPackage){name,
                             cancel,
                             mapped,
                             bytes,
                             0,
                             zip_entries((const uint8_t *)g_mapped_file_get_contents(mapped), bytes),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!package->entries) {
        refuse_other_file(package, error);
        return NULL;
    }
    FOR_EACH (ZipEntry, entry, package->entries)
        g_hash_table_insert(package->parts, part_key(entry->name), entry);
    return check_kind(package, error) ? g_steal_pointer(&package) : NULL;
}

void package_close(XlsxPackage *package)
{
    g_hash_table_unref(package->parts);
    g_clear_pointer(&package->entries, g_ptr_array_unref);
    g_mapped_file_unref(package->mapped);
    g_free(package);
}

const char *package_name(const XlsxPackage *package)
{
    return package->name;
}

bool package_check_expansion(const XlsxPackage *package, uint64_t bytes, GError **error)
{
    if (bytes <= LIMIT_EXPANSION_FREE_BYTES + package->bytes * LIMIT_EXPANSION)
        return true;
    fail(error, PROBLEM_LIMIT_EXCEEDED, "%s expands to over %d times its size", package->name,
         LIMIT_EXPANSION);
    return problem_hint(*error, "No ordinary workbook does. If you trust this one, export the sheet as CSV.");
}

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

/* Many sheets may be one part, so what was parsed before counts too. A sheet may be parsed twice. */
static bool open_part(XlsxPackage *package, const char *part, ZipStream *stream, GError **error)
{
    g_autofree char *key = part_key(part);
    const ZipEntry *entry = g_hash_table_lookup(package->parts, key);
    if (!entry)
        return package_fail(package, error, "it lacks %s", part);
    if (entry->encrypted)
        return fail_protected(package, error);
    return package_check_expansion(package, entry->bytes, error) &&
           package_check_expansion(package, package->parsed_bytes / 2, error) &&
           (zip_stream_open(stream, entry) ||
            package_fail(package, error, "%s is packed in an unknown way", part));
}

static bool feed(XmlReading *reading, ZipStream *stream, GError **error)
{
    XlsxPackage *package = reading->package;
    for (int64_t fed = 0;;) {
        void *block = XML_GetBuffer(reading->parser, BLOCK_BYTES);
        int length = block ? zip_stream_read(stream, block, BLOCK_BYTES) : -1;
        if (length < 0)
            return package_fail(package, error, "%s does not match its checksum", reading->part);
        package->parsed_bytes += (uint64_t)length;
        if (XML_ParseBuffer(reading->parser, length, length == 0) != XML_STATUS_OK)
            return reading->stopped ? !*error
                                    : package_fail(package, error, "%s is not XML (%s)", reading->part,
                                                   XML_ErrorString(XML_GetErrorCode(reading->parser)));
        if (length == 0)
            return true;
        fed += length;
        if (fed - XML_GetCurrentByteIndex(reading->parser) > LONGEST_TAG_BYTES)
            return package_fail(package, error, "%s has a tag without end", reading->part);
        if (!cancel_check(package->cancel, error))
            return false;
    }
}

bool package_parse(XlsxPackage *package, const char *part, const XmlHandlers *handlers, void *data,
                   GError **error)
{
    g_auto(ZipStream) stream = {0};
    if (!open_part(package, part, &stream, error))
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

typedef struct {
    GHashTable *links;
    const char *folder;
} LinkReading;

static void link_free(gpointer data)
{
    PartLink *link = data;
    g_free(link->type);
    g_free(link->part);
    g_free(link);
}

static bool on_link(void *data, const char *element, Strings attributes, GError **error)
{
    (void)error;
    LinkReading *reading = data;
    const char *id = xml_attribute(attributes, "Id");
    const char *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    if (!g_str_equal(element, "Relationship") || !id || !type || !target)
        return true;
    g_autofree char *path = g_canonicalize_filename(target, reading->folder);
    PartLink link = {g_path_get_basename(type), g_strdup(path + 1)};
    g_hash_table_insert(reading->links, g_strdup(id), g_memdup2(&link, sizeof link));
    return true;
}

GHashTable *package_links(XlsxPackage *package, const char *part, GError **error)
{
    const char *slash = strrchr(part, '/');
    const char *name = slash ? slash + 1 : part;
    g_autofree char *folder = g_strdup_printf("/%.*s", (int)(name - part), part);
    g_autofree char *list = g_strdup_printf("%s_rels/%s.rels", folder + 1, name);
    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, link_free);
    LinkReading reading = {links, folder};
    if (!package_parse(package, list, &(XmlHandlers){.open = on_link}, &reading, error))
        return NULL;

    /* Some writers link to styles or strings that they never write. */
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, links);
    for (const PartLink *link; g_hash_table_iter_next(&iter, NULL, (gpointer *)&link);)
        if (strings_contain(WORDS("styles", "sharedStrings"), link->type) && !has_part(package, link->part))
            g_hash_table_iter_remove(&iter);
    return g_steal_pointer(&links);
}

const char *links_find(GHashTable *links, const char *type)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, links);
    for (const PartLink *link; g_hash_table_iter_next(&iter, NULL, (gpointer *)&link);)
        if (g_str_equal(link->type, type))
            return link->part;
    return NULL;
}
