#include "load/read/xlsx/xlsx.h"

#include "base/file.h"
#include "base/words.h"
#include "load/read/xlsx/cells.h"

enum {
    SHEETS_SHOWN = 20,
    SHEETS_SEARCHED = 1000, /* for a value; any later one is taken to have some */
};

static char *list_sheets(const GPtrArray *sheets)
{
    GString *list = g_string_new(NULL);
    FOR_EACH (const BookSheet, sheet, sheets)
        if (sheet_index < SHEETS_SHOWN)
            text_item(list, ", ", "`%s`%s", sheet->name, sheet->hidden ? " (hidden)" : "");
    if (sheets->len > SHEETS_SHOWN)
        g_string_append_printf(list, " and %u more", sheets->len - SHEETS_SHOWN);
    return g_string_free(list, FALSE);
}

static json_t *names_to_json(const GPtrArray *sheets)
{
    json_t *names = json_array();
    FOR_EACH (const BookSheet, sheet, sheets)
        json_array_append_new(names, json_text(sheet->name));
    return names;
}

/* A spreadsheet does not tell names apart by case, and a tab does not show the spaces around its name. */
static char *fold_name(const char *name)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_utf8_normalize(g_strstrip(folded), -1, G_NORMALIZE_NFC);
}

static const BookSheet *find_named(const Book *book, const char *wanted, GError **error)
{
    g_autofree char *folded = fold_name(wanted);
    const BookSheet *alike = NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const BookSheet, sheet, book->sheets) {
        g_autofree char *own = fold_name(sheet->name);
        if (g_str_equal(sheet->name, wanted))
            return sheet;
        if (!alike && g_str_equal(own, folded))
            alike = sheet;
        g_strv_builder_add(builder, sheet->name);
    }
    if (alike)
        return alike;
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *list = list_sheets(book->sheets);
    fail(error, PROBLEM_FILE_UNREADABLE, "%s has no sheet `%s`", package_name(book->package), wanted);
    problem_hint(*error, "Its sheets are %s.", *list ? list : "charts");
    problem_suggest(*error, wanted, STRINGS(names));
    return NULL;
}

/* NULL without an error if no visible sheet has a value. A damaged sheet that is not loaded stops nothing. */
static const BookSheet *find_first_filled(const Book *book, Problems *notes, GError **error)
{
    const BookSheet *first = NULL;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH (BookSheet, sheet, book->sheets) {
        bool filled = true;
        g_autoptr(GError) unread = NULL;
        if (sheet_index < SHEETS_SEARCHED && !cells_find_any(book, sheet, &filled, &unread))
            filled = true;
        if (problem_is(unread, PROBLEM_INTERRUPTED)) {
            *error = g_steal_pointer(&unread);
            return NULL;
        }
        if (filled && !first && !sheet->hidden)
            first = sheet;
        else if (filled)
            g_ptr_array_add(others, sheet);
    }
    if (!others->len)
        return first;
    const char *name = package_name(book->package);
    g_autofree char *list = list_sheets(others);
    g_autofree char *loaded = first ? g_strdup_printf("the sheet `%s`", first->name) : g_strdup("no sheet");
    Problem *warning = problems_add(notes, SEVERITY_WARNING, PROBLEM_SHEETS_SKIPPED,
                                    "loaded %s of %s, and not %s", loaded, name, list);
    problem_detail(warning, "skipped", names_to_json(others));
    problem_at(warning, name, 0, 0);
    return first;
}

static void warn_of_cells(const SourceFile *file, const CellCount *cells, const char *noun,
                          const char *saying, const char *hint, Problems *notes)
{
    if (!cells->count)
        return;
    g_autofree char *count = count_of(cells->count, noun);
    g_autofree char *first = cell_reference(cells->row, cells->column);
    Problem *warning =
        problems_add(notes, SEVERITY_WARNING, PROBLEM_CELL_WITHOUT_VALUE, "%s has %s %s (%s%s)", file->label,
                     count, saying, cells->count > 1 ? "first in " : "", first);
    problem_hint(warning, "%s", hint);
    problem_detail(warning, "cell", json_text(first));
    problem_detail(warning, "count", json_integer(cells->count));
    problem_at(warning, file->label, 0, 0);
}

static void warn_of_gaps(const SourceFile *file, const Book *book, const SheetGaps *gaps, Problems *notes)
{
    const char *recalculate =
        "A program wrote it without working them out. Recalculate it in a spreadsheet, and save it.";
    warn_of_cells(file, &gaps->errors, "cell", "with an error such as #N/A or #DIV/0!, loaded as NULL",
                  "Correct the formulas, or have IFERROR give empty text.", notes);
    warn_of_cells(file, &gaps->unsaved, "formula", "with no saved value, loaded as NULL", recalculate, notes);
    if (book->uncalculated && gaps->zeros.count == gaps->formulas)
        warn_of_cells(file, &gaps->zeros, "formula", "whose saved value, 0, may only be a placeholder",
                      recalculate, notes);
}

static bool unpack(SourceFile *file, const char *archive, const char *wanted, const char *copy,
                   Problems *notes, GError **error)
{
    XlsxPackage *package = package_open(archive, file->label, file->cancel, error);
    g_autoptr(Book) book = package ? book_read(package, error) : NULL;
    if (!book)
        return false;
    const BookSheet *sheet = wanted ? find_named(book, wanted, error) : find_first_filled(book, notes, error);
    g_autoptr(SheetWriter) writer = *error ? NULL : sheet_writer_new(copy, file->label, error);
    SheetGaps gaps = {0};
    if (!writer || (sheet && !cells_read(book, sheet, writer, &gaps, error)))
        return false;
    warn_of_gaps(file, book, &gaps, notes);
    file->sheet = sheet_writer_finish(writer, error);
    return file->sheet != NULL;
}

/* The archive is read from a copy, which no spreadsheet saves over meanwhile. */
bool xlsx_unpack(SourceFile *file, const char *wanted, const char *copy, Problems *notes, GError **error)
{
    g_autofree char *archive = g_strconcat(copy, ".zip", NULL);
    InputFile original = {.path = file->path, .name = file->label, .length = -1, .cancel = file->cancel};
    bool unpacked =
        input_copy(&original, archive, error) && unpack(file, archive, wanted, copy, notes, error);
    path_remove(archive);
    string_set(&file->path, copy);
    return unpacked || source_file_locate_error(file, error);
}
