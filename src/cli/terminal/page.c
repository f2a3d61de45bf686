#include "cli/terminal/page.h"

#include "base/file.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    WIDEST_PROSE = 110,
    ESCAPE = 0x1b,
};

static const char *const STYLE_CODES[] = {
    [STYLE_STRONG] = "1",     [STYLE_FAINT] = "2",  [STYLE_GOOD] = "1;32",
    [STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36",
};

Page *page_new(int fd, const Secrets *secrets)
{
    Page *page = g_new0(Page, 1);
    *page = (Page){.text = g_string_new(NULL), .fd = fd, .terminal = isatty(fd), .secrets = secrets};
    if (page->terminal) {
        const char *no_color = g_getenv("NO_COLOR");
        page->color = !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
        struct winsize window = {0};
        page->width = ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_WIDTH;
    }
    return page;
}

void page_free(Page *page)
{
    g_string_free(page->text, TRUE);
    g_free(page);
}

/* Separators and direction overrides rearrange a line as surely as an escape code does. */
static bool rearranges(gunichar character)
{
    return (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

/* The characters in `kept` are let through. */
static char *clean(const Page *page, const char *text, const char *kept)
{
    g_autofree char *redacted = page->secrets ? secrets_redact(page->secrets, text) : NULL;
    GString *out = g_string_new(NULL);
    for (const char *at = redacted ? redacted : text; *at;) {
        gunichar character = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(character)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*at++);
            continue;
        }
        if (rearranges(character))
            g_string_append_printf(out, "\\u%04x", character);
        else if (!g_unichar_iscntrl(character) || strchr(kept, *at))
            g_string_append_unichar(out, character);
        else if (strchr("\n\r\t", *at))
            g_string_append(out, *at == '\n' ? "\\n" : *at == '\r' ? "\\r" : "\\t");
        else
            g_string_append_printf(out, "\\x%02x", character);
        at = g_utf8_next_char(at);
    }
    return g_string_free(out, FALSE);
}

char *page_clean(const Page *page, const char *text)
{
    return clean(page, text, "");
}

void page_put(Page *page, Style style, const char *clean)
{
    if (page->color && style != STYLE_PLAIN && *clean)
        g_string_append_printf(page->text, "\x1b[%sm%s\x1b[0m", STYLE_CODES[style], clean);
    else
        g_string_append(page->text, clean);
}

void page_pad(Page *page, int columns)
{
    for (int i = 0; i < columns; i++)
        g_string_append_c(page->text, ' ');
}

G_GNUC_PRINTF(3, 0) static void add_formatted(Page *page, Style style, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    g_autofree char *shown = page_clean(page, text);
    page_put(page, style, shown);
}

void page_add(Page *page, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(page, style, format, args);
    va_end(args);
}

void page_line(Page *page, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(page, style, format, args);
    va_end(args);
    page_newline(page);
}

void page_newline(Page *page)
{
    g_string_append_c(page->text, '\n');
}

void page_heading(Page *page, const char *heading)
{
    page_newline(page);
    page_line(page, STYLE_STRONG, "%s", heading);
}

void page_block(Page *page, Style style, int indent, const char *text)
{
    g_autofree char *shown = clean(page, text, "\n\t");
    for (char *rest = shown; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        page_pad(page, *line ? indent : 0);
        page_put(page, style, line);
        page_newline(page);
    }
}

void page_wrap(Page *page, Style style, int indent, const char *text)
{
    g_autofree char *shown = page_clean(page, text);
    const char *line_end = memrchr(page->text->str, '\n', page->text->len);
    int column = text_width(line_end ? line_end + 1 : page->text->str);
    int width = page->width ? MIN(page->width, WIDEST_PROSE) : G_MAXINT;

    g_autoptr(GString) line = g_string_new(NULL);
    for (char *rest = shown; rest;) {
        bool first = rest == shown;
        const char *word = strsep(&rest, " ");
        int word_width = text_width(word);
        if (!first && column + 1 + word_width > width) {
            page_put(page, style, line->str);
            page_newline(page);
            page_pad(page, indent);
            g_string_truncate(line, 0);
            column = indent;
        } else if (!first) {
            g_string_append_c(line, ' ');
            column++;
        }
        g_string_append(line, word);
        column += word_width;
    }
    page_put(page, style, line->str);
    page_newline(page);
}

void page_flush(Page *page)
{
    g_autoptr(GError) dropped = NULL;
    stream_write(page->fd, page->text->str, page->text->len, &dropped);
    g_string_truncate(page->text, 0);
}

/* Steps over one character or one escape sequence, and returns its columns. */
static int advance(const char **at)
{
    if (**at == ESCAPE) {
        *at += 1 + strspn(*at + 1, "[;" G_CSET_DIGITS);
        *at += **at != '\0';
        return 0;
    }
    gunichar character = g_utf8_get_char(*at);
    *at = g_utf8_next_char(*at);
    if (character < 0x80)
        return character != '\r';
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += advance(&text);
    return width;
}

void text_clip(GString *text, int width)
{
    if (text_width(text->str) <= width)
        return;
    const char *end = text->str;
    int used = 0;
    for (const char *at = end; *at && (used += advance(&at)) < width;)
        end = at;
    bool styled = memchr(text->str, ESCAPE, (size_t)(end - text->str));
    g_string_truncate(text, (gsize)(end - text->str));
    g_string_append(text, styled ? "…\x1b[0m" : "…");
}

size_t text_break(const char *text, int width)
{
    const char *end = text, *word_end = NULL;
    for (int used = 0; *end;) {
        const char *next = end;
        if (*end == ' ' && end > text)
            word_end = end;
        if ((used += advance(&next)) > width && end > text)
            return (size_t)((word_end ? word_end : end) - text);
        end = next;
    }
    return (size_t)(end - text);
}
