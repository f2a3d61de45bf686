#include "base/words.h"

#include <inttypes.h>
#include <math.h>

char *count_text(int64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64, count);
    for (gssize at = (gssize)text->len - 3; at > (count < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *count_of(int64_t count, const char *noun)
{
    g_autofree char *number = count_text(count);
    return g_strdup_printf("%s %s%s", number, noun, count == 1 ? "" : "s");
}

void text_item(GString *list, const char *separator, const char *format, ...)
{
    if (list->len)
        g_string_append(list, separator);
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(list, format, args);
    va_end(args);
}

char *dollars_text(double dollars)
{
    if (dollars > 0 && dollars < 0.1)
        return g_strdup_printf("$%.*f", (int)MIN(1 - floor(log10(dollars)), 9), dollars);
    int64_t cents = llround(dollars * 100);
    g_autofree char *whole = count_text(cents / 100);
    return g_strdup_printf("$%s.%02d", whole, (int)(cents % 100));
}

char *shell_word(const char *word)
{
    return g_regex_match_simple("^[\\w+./-]+\\z", word, 0, 0) ? g_strdup(word) : g_shell_quote(word);
}

const char *skip_byte_order_mark(const char *text)
{
    return text + (g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0);
}
