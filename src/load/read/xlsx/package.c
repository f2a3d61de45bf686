#include "load/read/xlsx/package.h"

#include "base/limits.h"
#include "load/read/input.h"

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

bool package_has_part(const XlsxPackage *package, const char *name)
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
    if (package_has_part(package, "mimetype") && package_has_part(package, "content.xml"))
        return fail_spreadsheet(error, package->name, "an .ods spreadsheet");
    if (package_has_part(package, "xl/workbook.bin"))
        return fail_spreadsheet(error, package->name, "an .xlsb workbook");
    if (package_has_part(package, "_rels/.rels"))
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

/* Many sheets may be one part, so what was parsed before counts too. A sheet may be parsed twice. */
bool package_open_part(XlsxPackage *package, const char *part, ZipStream *stream, GError **error)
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

int package_read_part(XlsxPackage *package, ZipStream *stream, void *to, int room, GError **error)
{
    if (!cancel_check(package->cancel, error))
        return -1;
    int length = zip_stream_read(stream, to, room);
    if (length < 0)
        package_fail(package, error, "%s does not match its checksum", stream->entry->name);
    else
        package->parsed_bytes += (uint64_t)length;
    return length;
}
