#include "export/workbook.h"

#include "base/fault.h"
#include "base/words.h"
#include "export/workbook_columns.h"

#include <zip.h>

enum {
    FLUSH_BYTES = 256 << 10,
    MOST_CELL_UNITS = 32767, /* of UTF-16 */
    MOST_NAME_BYTES = 31,
    WIDEST_COLUMN = 60,
    FIRST_OWN_FORMAT = 164,
    HEADER_STYLE = 1, /* then comes one for each column */
};

#define XML_HEAD "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org"
#define MAIN_NAMESPACE "xmlns=\"" SCHEMAS "/spreadsheetml/2006/main\""
#define RELATIONSHIP SCHEMAS "/officeDocument/2006/relationships"
#define RELATIONSHIPS(list) \
    "<Relationships xmlns=\"" SCHEMAS "/package/2006/relationships\">" list "</Relationships>"
#define SPREADSHEET "application/vnd.openxmlformats-officedocument.spreadsheetml"

static const struct {
    const char *name, *xml;
} FIXED_PARTS[] = {
    {"[Content_Types].xml",
     "<Types xmlns=\"" SCHEMAS "/package/2006/content-types\">"
     "<Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
     "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
     "<Override PartName=\"/xl/workbook.xml\" ContentType=\"" SPREADSHEET ".sheet.main+xml\"/>"
     "<Override PartName=\"/xl/worksheets/sheet1.xml\" ContentType=\"" SPREADSHEET ".worksheet+xml\"/>"
     "<Override PartName=\"/xl/styles.xml\" ContentType=\"" SPREADSHEET ".styles+xml\"/></Types>"},
    {"_rels/.rels", RELATIONSHIPS("<Relationship Id=\"rId1\" Type=\"" RELATIONSHIP
                                  "/officeDocument\" Target=\"xl/workbook.xml\"/>")},
    {"xl/_rels/workbook.xml.rels",
     RELATIONSHIPS("<Relationship Id=\"rId1\" Type=\"" RELATIONSHIP
                   "/worksheet\" Target=\"worksheets/sheet1.xml\"/>"
                   "<Relationship Id=\"rId2\" Type=\"" RELATIONSHIP "/styles\" Target=\"styles.xml\"/>")},
};

typedef struct {
    const char *path;
    zipFile zip;
    GString *xml; /* of the open part, and not written yet */
    const Columns *columns;
    GPtrArray *forms; /* of SheetColumn */
    GStrv letters;    /* of each column: A, B, … AA */
} WorkbookWriter;

static void writer_clear(WorkbookWriter *writer)
{
    if (writer->zip)
        zipClose(writer->zip, NULL);
    g_string_free(writer->xml, TRUE);
    g_clear_pointer(&writer->forms, g_ptr_array_unref);
    g_strfreev(writer->letters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkbookWriter, writer_clear)

static bool check_zip(const WorkbookWriter *writer, int result, GError **error)
{
    return result == ZIP_OK || fail_errno(error, "write", writer->path);
}

static bool flush(WorkbookWriter *writer, GError **error)
{
    int result = zipWriteInFileInZip(writer->zip, writer->xml->str, (unsigned)writer->xml->len);
    g_string_truncate(writer->xml, 0);
    return check_zip(writer, result, error);
}

/* Every part has the same date, so that the same rows make the same file. */
static bool open_part(WorkbookWriter *writer, const char *name, bool large, GError **error)
{
    zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    g_string_assign(writer->xml, XML_HEAD);
    return check_zip(writer,
                     zipOpenNewFileInZip64(writer->zip, name, &info, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                                           Z_BEST_SPEED, large),
                     error);
}

static bool close_part(WorkbookWriter *writer, GError **error)
{
    return flush(writer, error) && check_zip(writer, zipCloseFileInZip(writer->zip), error);
}

static bool write_part(WorkbookWriter *writer, const char *name, const char *xml, GError **error)
{
    if (!open_part(writer, name, false, error))
        return false;
    g_string_append(writer->xml, xml);
    return close_part(writer, error);
}

/* An asset's name has nothing to escape. Excel keeps the name "history" for itself. */
static char *workbook_xml(const char *sheet)
{
    return g_strdup_printf("<workbook " MAIN_NAMESPACE " xmlns:r=\"" RELATIONSHIP "\"><sheets>"
                           "<sheet name=\"%.*s%s\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>",
                           MOST_NAME_BYTES, sheet, g_str_equal(sheet, "history") ? "_" : "");
}

/* Excel takes some 200 formats at most, so columns share them. */
static char *styles_xml(const GPtrArray *forms)
{
    g_auto(GStrv) formats = strings_copy(NULL);
    g_autoptr(GString) styles = g_string_new(NULL);
    FOR_EACH (const SheetColumn, form, forms) {
        strings_add(&formats, form->format);
        g_string_append_printf(
            styles,
            "<xf numFmtId=\"%d\" fontId=\"0\" fillId=\"0\" borderId=\"0\" xfId=\"0\" applyNumberFormat=\"1\"/>",
            FIRST_OWN_FORMAT + strings_index(STRINGS(formats), form->format));
    }
    g_autoptr(GString) listed = g_string_new(NULL);
    for (int i = 0; formats[i]; i++)
        g_string_append_printf(listed, "<numFmt numFmtId=\"%d\" formatCode=\"%s\"/>", FIRST_OWN_FORMAT + i,
                               formats[i]);
    return g_strdup_printf(
        "<styleSheet " MAIN_NAMESPACE "><numFmts>%s</numFmts>"
        "<fonts><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
        "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
        "<fills><fill><patternFill patternType=\"none\"/></fill><fill><patternFill patternType=\"gray125\"/></fill></fills>"
        "<borders><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
        "<cellStyleXfs><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/></cellStyleXfs>"
        "<cellXfs><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\" xfId=\"0\"/>"
        "<xf numFmtId=\"49\" fontId=\"1\" fillId=\"0\" borderId=\"0\" xfId=\"0\" applyNumberFormat=\"1\" applyFont=\"1\"/>%s</cellXfs>"
        "<cellStyles><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>",
        listed->str, styles->str);
}

static bool needs_escape(gunichar code)
{
    return (code < ' ' && code != '\t' && code != '\n' && code != '\r') || code == 0xFFFE || code == 0xFFFF;
}

/* The underscore that ends it may be the start of the next character's escape. */
static bool starts_escape(const char *at, const char *end)
{
    bool hex = end - at >= (ptrdiff_t)strlen("_x0000_") && at[1] == 'x';
    for (int i = 2; hex && i < 6; i++)
        hex = g_ascii_isxdigit(at[i]);
    return hex && (at[6] == '_' || needs_escape(g_utf8_get_char(at + 6)));
}

/* What XML cannot hold is written _xHHHH_, and so is an underscore that would read as the start of that.
 * Returns the text's length as a spreadsheet counts it. */
static int64_t append_text(GString *xml, const char *text, size_t length)
{
    int64_t units = 0;
    const char *end = text + length;
    for (const char *at = text; at < end; at = g_utf8_next_char(at)) {
        gunichar code = g_utf8_get_char(at);
        units += 1 + (code > 0xFFFF);
        if (code == '<' || code == '>' || code == '&' || code == '\r')
            g_string_append_printf(xml, "&#%u;", code);
        else if (needs_escape(code) || (code == '_' && starts_escape(at, end)))
            g_string_append_printf(xml, "_x%04X_", code);
        else if (code < 0x80)
            g_string_append_c(xml, *at);
        else
            g_string_append_unichar(xml, code);
    }
    return units;
}

static bool refuse_long_text(const Column *column, int64_t units, const char *row, GError **error)
{
    g_autofree char *length = count_of(units, "character");
    g_autofree char *most = count_text(MOST_CELL_UNITS);
    fail(error, PROBLEM_PUBLISH_VALUE_UNFIT,
         "a value of the column `%s` has %s, and a cell holds %s (row %s of the sheet)", column->name, length,
         most, row);
    return problem_detail(*error, "column", json_text(column->name));
}

static bool append_cell(WorkbookWriter *writer, guint index, const char *row, const GString *value,
                        bool header, GError **error)
{
    SheetCellKind kind = header ? SHEET_TEXT : ((const SheetColumn *)writer->forms->pdata[index])->kind;
    GString *xml = writer->xml;
    g_string_append_printf(xml, "<c r=\"%s%s\" s=\"%u\"", writer->letters[index], row,
                           HEADER_STYLE + (header ? 0 : 1 + index));
    if (kind != SHEET_TEXT) {
        g_string_append(xml, kind == SHEET_BOOLEAN ? " t=\"b\"><v>" : "><v>");
        g_string_append(g_string_append(xml, value->str), "</v></c>");
        return true;
    }
    g_string_append(xml, " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
    int64_t units = append_text(xml, value->str, value->len);
    g_string_append(xml, "</t></is></c>");
    return units <= MOST_CELL_UNITS || refuse_long_text(writer->columns->pdata[index], units, row, error);
}

/* The header stays in sight, and each column is wide enough for a date not to show as ####. */
static bool append_head(WorkbookWriter *writer, GError **error)
{
    GString *xml = writer->xml;
    g_string_append(xml, "<worksheet " MAIN_NAMESPACE "><sheetViews><sheetView workbookViewId=\"0\">"
                         "<pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/>"
                         "</sheetView></sheetViews><cols>");
    FOR_EACH (const Column, column, writer->columns) {
        const SheetColumn *form = writer->forms->pdata[column_index];
        int width = MIN(MAX(form->width, (int)g_utf8_strlen(column->name, -1)), WIDEST_COLUMN);
        g_string_append_printf(xml, "<col min=\"%u\" max=\"%u\" width=\"%d\" customWidth=\"1\"/>",
                               column_index + 1, column_index + 1, width + 3);
    }
    g_string_append(xml, "</cols><sheetData><row r=\"1\">");
    FOR_EACH (const Column, column, writer->columns) {
        g_autoptr(GString) name = g_string_new(column->name);
        if (!append_cell(writer, column_index, "1", name, true, error))
            return false;
    }
    g_string_append(xml, "</row>");
    return true;
}

static bool append_rows(WorkbookWriter *writer, RowCursor *cursor, GError **error)
{
    for (int number = 2; row_cursor_next(cursor); number++) {
        g_autofree char *row = g_strdup_printf("%d", number);
        g_string_append_printf(writer->xml, "<row r=\"%s\">", row);
        for (guint i = 0; i < writer->columns->len; i++) {
            const GString *value = row_cursor_cell(cursor, (int)i);
            if (value && !append_cell(writer, i, row, value, false, error))
                return false;
        }
        g_string_append(writer->xml, "</row>");
        if (writer->xml->len >= FLUSH_BYTES && !flush(writer, error))
            return false;
    }
    g_string_append(writer->xml, "</sheetData></worksheet>");
    return row_cursor_finish(cursor, error);
}

/* Some readers know no Zip64, so a sheet has it only if it may pass 4 GB. */
static bool may_be_large(const GPtrArray *forms, int64_t rows)
{
    enum {
        CELL_BYTES = 100,
        CHARACTER_BYTES = 7
    };
    int64_t row_bytes = 0;
    FOR_EACH (const SheetColumn, form, forms)
        row_bytes += CELL_BYTES + (int64_t)form->width * CHARACTER_BYTES;
    return row_bytes * rows > G_MAXUINT32;
}

static bool write_sheet(WorkbookWriter *writer, const Query *query, int64_t rows, GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(Columns) typed = columns_new();
    FOR_EACH (const SheetColumn, form, writer->forms) {
        sql_item(values, ", ", "%s", form->value);
        columns_add(typed, "", form->type);
    }
    g_autofree char *select = sql_format("SELECT %s FROM (%s)", values->str, query->select);
    Query cells = {.db = query->db, .select = select};
    g_autoptr(RowCursor) cursor = row_cursor_open(&cells, typed, CELLS_TEXT, error);
    return cursor &&
           open_part(writer, "xl/worksheets/sheet1.xml", may_be_large(writer->forms, rows), error) &&
           append_head(writer, error) && append_rows(writer, cursor, error) && close_part(writer, error);
}

static GStrv column_letters(guint count)
{
    GStrv letters = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        letters[i] = g_strdup_printf("%s%c", i < 26 ? "" : letters[i / 26 - 1], 'A' + i % 26);
    return letters;
}

bool workbook_write(const Query *query, const Columns *columns, const char *sheet, const char *path,
                    GStrv *as_text, GError **error)
{
    int64_t rows = 0;
    g_auto(WorkbookWriter) writer = {.path = path,
                                     .xml = g_string_new(NULL),
                                     .columns = columns,
                                     .forms = sheet_columns_choose(query, columns, &rows, error),
                                     .letters = column_letters(columns->len)};
    if (!writer.forms || !fault_point("workbook.write", error))
        return false;
    if (!(writer.zip = zipOpen64(path, APPEND_STATUS_CREATE)))
        return fail_errno(error, "create", path);
    FOR_EACH (const Column, column, columns)
        if (((const SheetColumn *)writer.forms->pdata[column_index])->demoted)
            strings_add(as_text, column->name);
    for (size_t i = 0; i < G_N_ELEMENTS(FIXED_PARTS); i++)
        if (!write_part(&writer, FIXED_PARTS[i].name, FIXED_PARTS[i].xml, error))
            return false;
    g_autofree char *workbook = workbook_xml(sheet);
    g_autofree char *styles = styles_xml(writer.forms);
    return write_part(&writer, "xl/workbook.xml", workbook, error) &&
           write_part(&writer, "xl/styles.xml", styles, error) && write_sheet(&writer, query, rows, error) &&
           check_zip(&writer, zipClose(g_steal_pointer(&writer.zip), NULL), error);
}
