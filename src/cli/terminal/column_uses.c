#include "cli/terminal/column_uses.h"

enum {
    LABEL_COLUMNS = 24
};

static const struct {
    const char *field, *label, *ending;
} PARTS[] = {
    {"columns", "feeds", ""},
    {"filters", "decides the rows of", ""},
    {"publishes", "is published by", ""},
    {"unknown", "may be used by", " (croft cannot follow it there)"},
};

void column_uses_draw(Page *page, const json_t *uses, const char *note)
{
    page_add(page, STYLE_STRONG, "%s", json_get_text(uses, "column"));
    page_line(page, STYLE_PLAIN, "%s", note);
    bool any = false;
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++) {
        g_auto(GStrv) names = json_get_strings(uses, PARTS[i].field);
        if (!names[0])
            continue;
        g_autofree char *listed = strings_join(STRINGS(names), ", ");
        g_autofree char *text = g_strconcat(listed, PARTS[i].ending, NULL);
        page_add(page, STYLE_FAINT, "  %-*s", LABEL_COLUMNS - 2, PARTS[i].label);
        page_wrap(page, STYLE_PLAIN, LABEL_COLUMNS, text);
        any = true;
    }
    if (!any)
        page_line(page, STYLE_FAINT, "  feeds no other asset");
}

void column_uses_draw_edits(Page *page, const json_t *edits)
{
    FOR_EACH_JSON (edit, edits) {
        g_autofree char *note = g_strdup_printf(" is %s, and", json_get_text(edit, "change"));
        column_uses_draw(page, edit, note);
    }
}
