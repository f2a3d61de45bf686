/* A workbook. An input that starts as an archive does is one. Any other is the XML of its sheet, styles,
 * texts and list of sheets, parted by form feeds, which is zipped here: a mutation of an archive seldom gets
 * past its checksums. */
#include "load/read/xlsx/xlsx.h"
#include "fuzz.h"

#include <zip.h>

#define LINK(id, type, target) "<Relationship Id='" id "' Type='x/" type "' Target='" target "'/>"

static void add_part(zipFile zip, const char *name, const char *xml)
{
    g_assert(zipOpenNewFileInZip(zip, name, NULL, NULL, 0, NULL, 0, NULL, 0, 0) == ZIP_OK &&
             zipWriteInFileInZip(zip, xml, (unsigned)strlen(xml)) == ZIP_OK &&
             zipCloseFileInZip(zip) == ZIP_OK);
}

static void write_archive(const char *path, const uint8_t *data, size_t size)
{
    static const char *const parts[][2] = {{"sheet", "<worksheet/>"},
                                           {"styles", "<styleSheet/>"},
                                           {"texts", "<sst/>"},
                                           {"book", "<workbook><sheet name='a' id='1'/></workbook>"}};
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) given = g_strsplit(text ? text : "", "\f", G_N_ELEMENTS(parts));
    zipFile zip = zipOpen64(path, APPEND_STATUS_CREATE);
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        add_part(zip, parts[i][0], i < g_strv_length(given) ? given[i] : parts[i][1]);
    add_part(zip, "_rels/.rels", LINK("1", "officeDocument", "book"));
    add_part(zip, "_rels/book.rels",
             "<Relationships>" LINK("1", "worksheet", "sheet") LINK("2", "styles", "styles")
                 LINK("3", "sharedStrings", "texts") "</Relationships>");
    g_assert(zipClose(zip, NULL) == ZIP_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Fd) fd = memory_file(data, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    if (size == 0 || data[0] != 'P')
        write_archive(path, data, size);

    g_autofree char *copy = g_strdup_printf("%s/croft-fuzz-%d", g_get_tmp_dir(), (int)getpid());
    CsvOptions options = {.header = size % 2 ? CHOICE_YES : CHOICE_OPEN};
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(SourceFile) file = source_file_new(path, "in", FORMAT_XLSX, &options);
    bool read =
        xlsx_unpack(file, NULL, copy, notes, &error) && source_file_profile(file, 0, 1, notes, &error);
    check_outcome(read ? file : NULL, error, (CsvLocale){0});
    path_remove(copy);
    return 0;
}
