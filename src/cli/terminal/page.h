/* Text on its way to a person. Whatever is added has its secrets hidden and its control characters spelt out
 * (as \n, \t or \x1b), so that the only escape codes on a page are those of its styles. */
#pragma once

#include "base/words.h"
#include "project/secrets.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG, /* names and headings */
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT, /* commands, and the frame around source lines */
} Style;

typedef struct {
    GString *text;
    int fd;
    bool terminal;
    bool color;             /* on a terminal, unless NO_COLOR is set or TERM is dumb */
    int width;              /* the window's columns; 0 off a terminal, where nothing is cut to fit */
    const Secrets *secrets; /* NULL outside a project */
} Page;

/* A page for standard output or standard error. */
Page *page_new(int fd, const Secrets *secrets);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

/* Adds to the current line. */
void page_add(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, and ends the line. */
void page_line(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_newline(Page *page);

/* An empty line, then the heading. */
void page_heading(Page *page, const char *heading);

/* Adds text of several lines, each indented. Line ends and tabs stay what they are. */
void page_block(Page *page, Style style, int indent, const char *text);

/* Goes on with the current line, breaks `text` between words to fit the window, indents the lines that
 * follow, and ends the line. */
void page_wrap(Page *page, Style style, int indent, const char *text);

/* Writes a page for standard error and empties it. A failure has nowhere to be told. */
void page_flush(Page *page);

/* Adds text that is clean already. */
void page_put(Page *page, Style style, const char *clean);
void page_pad(Page *page, int columns);

/* Text as page_add would show it. */
char *page_clean(const Page *page, const char *text);

/* The columns that clean text takes up: two for a wide character, none for a combining one. */
int text_width(const char *text);

/* Cuts clean text to `width` columns, of which the last is then an ellipsis. */
void text_clip(GString *text, int width);

/* The bytes of clean text that go on a line of `width` columns: whole words, unless the first is too wide. */
size_t text_break(const char *text, int width);
