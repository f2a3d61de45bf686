#include "cli/terminal/markdown.h"

#include "cli/terminal/grid.h"

static bool is_fence(const char *line)
{
    return g_str_has_prefix(line + strspn(line, " "), "```");
}

/* 0 for a line that is no heading. */
static size_t heading_rank(const char *line)
{
    size_t rank = strspn(line, "#");
    return line[rank] == ' ' ? rank : 0;
}

char *markdown_title(const char *text)
{
    const char *title = text + heading_rank(text) + 1;
    return heading_rank(text) ? g_strndup(title, strcspn(title, "\n")) : g_strdup("");
}

/* As Git hosts make it: in lower case, with hyphens for spaces, and without punctuation. */
static bool has_anchor(const char *heading, const char *anchor)
{
    for (; *heading; heading++) {
        int letter = *heading == ' ' ? '-' : g_ascii_tolower(*heading);
        if ((g_ascii_isalnum(letter) || letter == '-' || letter == '_') && letter != *anchor++)
            return false;
    }
    return !*anchor;
}

char *markdown_section(const char *text, const char *anchor)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) section = g_string_new(NULL);
    size_t section_rank = 0;
    bool in_code = false;
    FOR_EACH_STRING (line, lines) {
        in_code ^= is_fence(line);
        size_t rank = in_code ? 0 : heading_rank(line);
        if (rank && rank <= section_rank)
            break;
        if (rank && !section_rank && has_anchor(line + rank + 1, anchor))
            section_rank = rank;
        if (section_rank)
            g_string_append_printf(section, "%s\n", line);
    }
    return section_rank ? g_strconcat(g_strchomp(section->str), "\n", NULL) : NULL;
}

/* Without the marks of emphasis. */
static char *prose(const char *text)
{
    g_autoptr(GRegex) marks = g_regex_new("(`[^`]*`)|\\*\\*", 0, 0, NULL);
    return g_regex_replace(marks, text, -1, 0, "\\1", 0, NULL);
}

/* Of the "- " or "2. " that opens a list item, with the spaces before it; 0 for any other line. */
static int marker_width(const char *line)
{
    const char *at = line + strspn(line, " ");
    size_t digits = strspn(at, "0123456789");
    bool item = g_str_has_prefix(at + digits, digits ? ". " : "- ");
    return item ? (int)(at + digits + 2 - line) : 0;
}

/* Each of these draws the block that starts at `lines`, and returns the line after it. */

static char **draw_code(Page *page, char **lines)
{
    for (lines++; *lines && !is_fence(*lines); lines++)
        page_block(page, STYLE_ACCENT, 4, **lines ? *lines : "\n");
    return *lines ? lines + 1 : lines;
}

static char **draw_paragraph(Page *page, char **lines)
{
    int indent = marker_width(*lines);
    g_autoptr(GString) joined = g_string_new(*lines);
    for (lines++; *lines && **lines && **lines != '|' && !is_fence(*lines) && !marker_width(*lines); lines++)
        g_string_append_printf(joined, " %s", g_strchug(*lines));
    g_autofree char *text = prose(joined->str);
    page_wrap(page, STYLE_PLAIN, indent, text);
    return lines;
}

static GStrv table_cells(const char *line)
{
    g_autofree char *text = prose(line + 1);
    GStrv cells = g_regex_split_simple("(?<!\\\\)\\|", text, 0, 0);
    for (char **cell = cells; *cell; cell++) {
        GString *plain = g_string_new(g_strstrip(*cell));
        g_string_replace(plain, "\\|", "|", 0);
        g_string_replace(plain, "`", "", 0);
        g_free(*cell);
        *cell = g_string_free(plain, FALSE);
    }
    return cells;
}

static char **draw_table(Page *page, char **lines)
{
    g_autoptr(Grid) grid = grid_new(page, GRID_PLAIN, 2);
    g_auto(GStrv) headings = table_cells(*lines);
    int count = MAX(strings_count(STRINGS(headings)) - 1, 1);
    for (int i = 0; i < count; i++)
        grid_column(grid, headings[i], NULL, ALIGN_WRAP);

    for (lines++; *lines && **lines == '|'; lines++) {
        if ((*lines)[strspn(*lines, "|-: ")] == '\0')
            continue;
        g_auto(GStrv) cells = table_cells(*lines);
        for (int i = 0; i < count; i++)
            grid_cell(grid, i ? STYLE_PLAIN : STYLE_ACCENT, "%s",
                      i < strings_count(STRINGS(cells)) ? cells[i] : "");
    }
    grid_draw(grid);
    return lines;
}

void markdown_draw(Page *page, const char *text)
{
    if (!page->terminal) {
        page_block(page, STYLE_PLAIN, 0, text);
        return;
    }
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) all = g_strsplit(trimmed, "\n", -1);
    for (char **lines = all; *lines;) {
        size_t rank = heading_rank(*lines);
        if (is_fence(*lines))
            lines = draw_code(page, lines);
        else if (**lines == '|')
            lines = draw_table(page, lines);
        else if (rank || !**lines)
            page_line(page, STYLE_STRONG, "%s", *lines++ + (rank ? rank + 1 : 0));
        else
            lines = draw_paragraph(page, lines);
    }
}
