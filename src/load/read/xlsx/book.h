/* What the sheets of a workbook share: their list, the date system, the formats of cells, and the table of
 * texts. */
#pragma once

#include "load/read/xlsx/package.h"
#include "load/read/xlsx/values.h"

typedef struct {
    char *name;
    char *part;
    bool hidden;
} BookSheet;

typedef struct {
    XlsxPackage *package;
    GPtrArray *sheets; /* of BookSheet, in the order of their tabs; no charts */
    bool from_1904;
    bool uncalculated;  /* its writer left the formulas for a spreadsheet to work out */
    GByteArray *styles; /* a NumberStyle for each index that a cell can give */
    GString *texts;
    GArray *text_ends; /* of uint32_t: where each of them ends */
} Book;

/* Takes the package. */
Book *book_read(XlsxPackage *package, GError **error);
void book_free(Book *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Book, book_free)

/* Text is made of runs, <t>, beside which Japanese has its reading in <rPh>. This follows one text's
 * elements. */
typedef struct {
    bool in_run, in_reading;
} RichText;

static inline void rich_text_follow(RichText *text, const char *element, bool opens)
{
    if (element[0] == 't' && !element[1])
        text->in_run = opens && !text->in_reading;
    else if (g_str_equal(element, "rPh"))
        text->in_reading = opens;
}
