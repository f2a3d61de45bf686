#include "load/read/xlsx/book.h"

#include "base/limits.h"
#include "load/read/xlsx/links.h"
#include "load/read/xlsx/xml.h"

typedef struct {
    Book *book;
    GHashTable *links;
    bool is_workbook;

    GHashTable *own_formats; /* a NumberStyle, plus one, by id */
    bool in_formats, in_cell_styles;

    RichText text;
    size_t text_start;
} BookReading;

static bool is_true(const char *value)
{
    return strings_contain(WORDS("1", "true"), value ? value : "");
}

static void sheet_free(gpointer data)
{
    BookSheet *sheet = data;
    g_free(sheet->name);
    g_free(sheet->part);
    g_free(sheet);
}

static bool add_sheet(BookReading *reading, Strings attributes, GError **error)
{
    const char *name = xml_attribute(attributes, "name");
    const char *id = xml_attribute(attributes, "id");
    const char *state = xml_attribute(attributes, "state");
    bool hidden = state && !g_str_equal(state, "visible");
    const PartLink *link = id ? g_hash_table_lookup(reading->links, id) : NULL;
    /* Old macros are listed as hidden sheets without a part. */
    if (!name || !link)
        return hidden ||
               package_fail(reading->book->package, error, "it lacks the sheet `%s`", name ? name : "");
    if (!g_str_equal(link->type, "worksheet"))
        return true;
    GString *plain = g_string_new(name);
    unescape_text(plain, 0);
    BookSheet sheet = {g_string_free(plain, FALSE), g_strdup(link->part), hidden};
    g_ptr_array_add(reading->book->sheets, g_memdup2(&sheet, sizeof sheet));
    return true;
}

static bool open_in_workbook(void *data, const char *element, Strings attributes, GError **error)
{
    BookReading *reading = data;
    reading->is_workbook |= g_str_equal(element, "workbook");
    if (g_str_equal(element, "workbookPr"))
        reading->book->from_1904 |= is_true(xml_attribute(attributes, "date1904"));
    else if (g_str_equal(element, "calcPr"))
        reading->book->uncalculated = is_true(xml_attribute(attributes, "fullCalcOnLoad"));
    return !g_str_equal(element, "sheet") || add_sheet(reading, attributes, error);
}

/* Formats and styles also stand in other lists, which no cell refers to. */
static void follow_lists(BookReading *reading, const char *element, bool opens)
{
    if (g_str_equal(element, "numFmts"))
        reading->in_formats = opens;
    else if (g_str_equal(element, "cellXfs"))
        reading->in_cell_styles = opens;
}

static bool open_in_styles(void *data, const char *element, Strings attributes, GError **error)
{
    (void)error;
    BookReading *reading = data;
    follow_lists(reading, element, true);
    const char *given = xml_attribute(attributes, "numFmtId");
    const char *code = xml_attribute(attributes, "formatCode");
    int id = given ? (int)g_ascii_strtoll(given, NULL, 10) : 0;
    if (reading->in_formats && code) {
        g_hash_table_insert(reading->own_formats, GINT_TO_POINTER(id),
                            GINT_TO_POINTER(number_style_of(code) + 1));
    } else if (reading->in_cell_styles && g_str_equal(element, "xf")) {
        int own = GPOINTER_TO_INT(g_hash_table_lookup(reading->own_formats, GINT_TO_POINTER(id)));
        guint8 style = (guint8)(own ? own - 1 : (int)number_style_builtin(id));
        g_byte_array_append(reading->book->styles, &style, 1);
    }
    return true;
}

static bool close_in_styles(void *data, const char *element, GError **error)
{
    (void)error;
    follow_lists(data, element, false);
    return true;
}

static bool check_room(const Book *book, GError **error)
{
    if (book->texts->len + book->text_ends->len * sizeof(uint32_t) <= LIMIT_SHARED_TEXT_BYTES)
        return true;
    fail(error, PROBLEM_LIMIT_EXCEEDED, "%s has over %d MB of distinct texts", package_name(book->package),
         LIMIT_SHARED_TEXT_BYTES >> 20);
    return problem_hint(*error, "Export the sheet as CSV.");
}

static bool open_in_texts(void *data, const char *element, Strings attributes, GError **error)
{
    (void)attributes, (void)error;
    rich_text_follow(&((BookReading *)data)->text, element, true);
    return true;
}

static bool close_in_texts(void *data, const char *element, GError **error)
{
    BookReading *reading = data;
    Book *book = reading->book;
    rich_text_follow(&reading->text, element, false);
    if (!g_str_equal(element, "si"))
        return true;
    unescape_text(book->texts, reading->text_start);
    uint32_t end = (uint32_t)(reading->text_start = book->texts->len);
    g_array_append_val(book->text_ends, end);
    return check_room(book, error);
}

static bool add_text(void *data, const char *text, size_t length, GError **error)
{
    BookReading *reading = data;
    if (reading->text.in_run)
        g_string_append_len(reading->book->texts, text, (gssize)length);
    return check_room(reading->book, error);
}

static bool read_parts(BookReading *reading, const char *workbook, GError **error)
{
    static const XmlHandlers of_workbook = {.open = open_in_workbook};
    static const XmlHandlers of_styles = {.open = open_in_styles, .close = close_in_styles};
    static const XmlHandlers of_texts = {open_in_texts, close_in_texts, add_text};
    XlsxPackage *package = reading->book->package;
    const char *styles = links_find(reading->links, "styles");
    const char *texts = links_find(reading->links, "sharedStrings");
    if (!xml_parse(package, workbook, &of_workbook, reading, error))
        return false;
    if (!reading->is_workbook) {
        fail(error, PROBLEM_FILE_UNREADABLE, "%s is an Office document, but no workbook",
             package_name(package));
        return problem_hint(*error, "Copy its table into a spreadsheet, and save that as .xlsx.");
    }
    return (!styles || xml_parse(package, styles, &of_styles, reading, error)) &&
           (!texts || xml_parse(package, texts, &of_texts, reading, error));
}

Book *book_read(XlsxPackage *package, GError **error)
{
    g_autoptr(Book) book = g_new(Book, 1);
    *book = (Book){.package = package,
                   .sheets = g_ptr_array_new_with_free_func(sheet_free),
                   .styles = g_byte_array_new(),
                   .texts = g_string_new(NULL),
                   .text_ends = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_autoptr(GHashTable) top = links_read(package, "", error);
    const char *workbook = top ? links_find(top, "officeDocument") : NULL;
    if (top && !workbook)
        package_fail(package, error, "it has no list of sheets");
    g_autoptr(GHashTable) links = workbook ? links_read(package, workbook, error) : NULL;
    g_autoptr(GHashTable) own_formats = g_hash_table_new(NULL, NULL);
    BookReading reading = {.book = book, .links = links, .own_formats = own_formats};
    return links && read_parts(&reading, workbook, error) ? g_steal_pointer(&book) : NULL;
}

void book_free(Book *book)
{
    package_close(book->package);
    g_ptr_array_unref(book->sheets);
    g_byte_array_unref(book->styles);
    g_string_free(book->texts, TRUE);
    g_array_unref(book->text_ends);
    g_free(book);
}
