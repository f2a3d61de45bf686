#include "cli/terminal/diagnostic.h"

#include "base/limits.h"
#include "base/words.h"

#include <sys/stat.h>

enum {
    WIDEST_SOURCE = 160
};

static const struct {
    const char *word;
    Style style;
} SEVERITY_LOOKS[] = {
    [SEVERITY_ERROR] = {"error", STYLE_BAD},
    [SEVERITY_WARNING] = {"warning", STYLE_WARNING},
    [SEVERITY_INFO] = {"note", STYLE_ACCENT},
};

typedef struct {
    Page *page;
    const ProblemFields *fields;
    const char *root, *source;
    int gutter; /* the columns of the line number */
} Diagnostic;

/* NULL unless the file is small. Hidden files stay hidden: .env is one. */
static char *read_source(const char *root, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, root);
    char *contents = NULL;
    struct stat info;
    if (strrchr(path, '/')[1] != '.' && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        info.st_size <= LIMIT_SOURCE_BYTES)
        g_file_get_contents(path, &contents, NULL, NULL);
    return contents;
}

/* NULL when there is no such line, or it is not text. */
static char *source_line(const Diagnostic *diagnostic)
{
    const ProblemFields *fields = diagnostic->fields;
    if (!fields->line || (fields->file && !diagnostic->root))
        return NULL;
    g_autofree char *contents =
        fields->file ? read_source(diagnostic->root, fields->file) : g_strdup(diagnostic->source);
    if (!contents)
        return NULL;
    char *rest = (char *)skip_byte_order_mark(contents);
    char *line = NULL;
    for (int i = 0; i < fields->line; i++)
        line = strsep(&rest, "\n");
    return line && g_utf8_validate(line, -1, NULL) ? g_strdup(g_strchomp(line)) : NULL;
}

/* The first `characters` of a source line, as they are shown. */
static GString *shown_source(const Page *page, const char *line, glong characters)
{
    g_autoptr(GString) text = g_string_new_len(line, g_utf8_offset_to_pointer(line, characters) - line);
    g_string_replace(text, "\t", "    ", 0);
    g_autofree char *clean = page_clean(page, text->str);
    return g_string_new(clean);
}

/* The characters to underline: what is in quotes, or a name with the dot before it. */
static glong word_length(const char *text)
{
    const char *closing = *text && strchr("\"'", *text) ? strchr(text + 1, *text) : NULL;
    if (closing)
        return g_utf8_strlen(text, closing + 1 - text);
    const char *end = text + (*text == '.');
    while (*end == '_' || g_unichar_isalnum(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    return g_utf8_strlen(text, end - text);
}

static int source_width(const Page *page, const char *line, glong characters)
{
    g_autoptr(GString) text = shown_source(page, line, characters);
    return text_width(text->str);
}

/* Puts an ellipsis in place of at least the first `columns` columns; returns how far the rest moved. */
static int scroll(GString *text, int columns)
{
    int before = text_width(text->str);
    g_autoptr(GString) head = g_string_new(text->str);
    text_clip(head, columns);
    g_string_erase(text, 0, (gssize)(head->len - strlen("…")));
    g_string_prepend(text, "…");
    return before - text_width(text->str);
}

static void draw_source(const Diagnostic *diagnostic, const char *line)
{
    Page *page = diagnostic->page;
    const ProblemFields *fields = diagnostic->fields;
    int room = MAX((page->width ? page->width : WIDEST_SOURCE) - diagnostic->gutter - 3, 20);

    glong length = g_utf8_strlen(line, -1);
    glong start = CLAMP(fields->column - 1, 0, length);
    int caret = source_width(page, line, start);
    int span = source_width(page, line, start + word_length(g_utf8_offset_to_pointer(line, start))) - caret;
    g_autoptr(GString) text = shown_source(page, line, length);
    if (caret + span >= room && caret > room / 2 && caret <= text_width(text->str))
        caret -= scroll(text, caret - room / 3);
    text_clip(text, room);

    page_line(page, STYLE_ACCENT, "%*s |", diagnostic->gutter, "");
    page_add(page, STYLE_ACCENT, "%d | ", fields->line);
    page_put(page, STYLE_PLAIN, text->str);
    page_newline(page);
    page_add(page, STYLE_ACCENT, "%*s |", diagnostic->gutter, "");
    if (fields->column) {
        g_autofree char *carets = g_strnfill((gsize)MAX(MIN(span, room - caret), 1), '^');
        page_pad(page, 1 + caret);
        page_put(page, SEVERITY_LOOKS[fields->severity].style, carets);
    }
    page_newline(page);
}

static void draw_place(const Diagnostic *diagnostic)
{
    Page *page = diagnostic->page;
    const ProblemFields *fields = diagnostic->fields;
    if (!fields->file && !fields->asset)
        return;
    page_add(page, STYLE_ACCENT, "%*s--> ", diagnostic->gutter, "");
    page_add(page, STYLE_PLAIN, "%s", fields->file ? fields->file : fields->asset);
    if (fields->line)
        page_add(page, STYLE_PLAIN, ":%d", fields->line);
    if (fields->line && fields->column)
        page_add(page, STYLE_PLAIN, ":%d", fields->column);
    if (fields->file && fields->asset && !g_str_has_prefix(fields->file, "assets/"))
        page_add(page, STYLE_FAINT, " (in %s)", fields->asset);
    page_newline(page);
}

static void draw_label(const Diagnostic *diagnostic, const char *label)
{
    page_add(diagnostic->page, STYLE_ACCENT, "%*s = ", diagnostic->gutter, "");
    page_add(diagnostic->page, STYLE_STRONG, "%s:", label);
}

static void draw_note(const Diagnostic *diagnostic, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    draw_label(diagnostic, label);
    page_pad(diagnostic->page, 1);
    page_wrap(diagnostic->page, STYLE_PLAIN, diagnostic->gutter + 5, text);
}

static void draw_failures(const Diagnostic *diagnostic, const json_t *failures)
{
    FOR_EACH_JSON (failure, failures) {
        g_auto(GStrv) samples = json_get_strings(failure, "samples");
        if (!samples[0])
            continue;
        g_autofree char *count = count_of(json_get_int(failure, "count"), "row");
        g_autofree char *text =
            g_strdup_printf("`%s` fails for %s, such as", json_get_text(failure, "rule"), count);
        draw_note(diagnostic, "rows", text);
        FOR_EACH_STRING (sample, samples) {
            page_pad(diagnostic->page, diagnostic->gutter + 5);
            page_wrap(diagnostic->page, STYLE_PLAIN, diagnostic->gutter + 7, sample);
        }
    }
}

/* DuckDB's own advice, such as the signatures that a function has, unless the hint has made use of it. */
static void draw_advice(const Diagnostic *diagnostic, const Problem *problem)
{
    const char *hint = diagnostic->fields->hint;
    const char *advice = json_get_text(diagnostic->fields->details, "duckdb");
    if (!advice || strstr(hint, advice) || g_str_has_prefix(hint, "Did you mean") ||
        problem_is(problem, PROBLEM_UNKNOWN_COLUMN) || problem_is(problem, PROBLEM_UNKNOWN_TABLE))
        return;
    g_autoptr(GString) text = g_string_new(advice);
    g_string_replace(text, "\t", "  ", 0);
    draw_label(diagnostic, "duckdb");
    page_newline(diagnostic->page);
    page_block(diagnostic->page, STYLE_FAINT, diagnostic->gutter + 5, text->str);
}

/* What a failed test said, in which a diff marks its lines with - and +. */
static void draw_output(const Diagnostic *diagnostic)
{
    g_autofree char *output = g_strdup(json_get_text(diagnostic->fields->details, "output"));
    for (char *rest = output; rest;) {
        const char *line = strsep(&rest, "\n");
        Style style = *line == '-' ? STYLE_GOOD : *line == '+' ? STYLE_BAD : STYLE_PLAIN;
        page_line(diagnostic->page, style, "%*s%s", *line ? diagnostic->gutter + 3 : 0, "", line);
    }
}

static void draw_problem(Page *page, const Problem *problem, const char *root, const char *source,
                         bool with_docs)
{
    const ProblemFields *fields = problem_fields(problem);
    Diagnostic diagnostic = {page, fields, root, source, .gutter = g_snprintf(NULL, 0, "%d", fields->line)};

    page_add(page, SEVERITY_LOOKS[fields->severity].style, "%s[%s]", SEVERITY_LOOKS[fields->severity].word,
             problem_code(problem));
    page_add(page, STYLE_STRONG, ": ");
    page_wrap(page, STYLE_STRONG, diagnostic.gutter + 5, problem->message);
    draw_place(&diagnostic);
    g_autofree char *line = source_line(&diagnostic);
    if (line)
        draw_source(&diagnostic, line);
    draw_failures(&diagnostic, json_object_get(fields->details, "failures"));
    draw_output(&diagnostic);
    draw_advice(&diagnostic, problem);
    draw_note(&diagnostic, "effect", fields->effect);
    draw_note(&diagnostic, "hint", fields->hint);
    if (with_docs) {
        g_autofree char *docs =
            g_strconcat("croft docs ", problem_code_name((ProblemCode)problem->code), NULL);
        draw_note(&diagnostic, "docs", docs);
    }
}

void diagnostics_draw(Page *page, const Problems *problems, const char *root, const char *source)
{
    /* One pointer to the manual for each code is enough, and these two need none. */
    bool pointed[PROBLEM_CODE_COUNT] = {[PROBLEM_USAGE_ERROR] = true, [PROBLEM_INTERRUPTED] = true};
    for (guint i = 0; i < problems->len; i++) {
        const Problem *problem = problems->pdata[i];
        if (i)
            page_newline(page);
        draw_problem(page, problem, root, source, !pointed[problem->code]);
        pointed[problem->code] = true;
    }
}
