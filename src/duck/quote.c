#include "duck/quote.h"

#include <inttypes.h>

static void append_quoted(GString *sql, char quote, const char *text)
{
    g_string_append_c(sql, quote);
    for (const char *at = text; *at; at++) {
        if (*at == quote)
            g_string_append_c(sql, quote);
        g_string_append_c(sql, *at);
    }
    g_string_append_c(sql, quote);
}

static void append_literal(GString *sql, const char *text)
{
    if (text)
        append_quoted(sql, '\'', text);
    else
        g_string_append(sql, "NULL");
}

static void append_names(GString *sql, Strings names)
{
    for (int i = 0; names && names[i]; i++) {
        g_string_append(sql, i ? ", " : "");
        append_quoted(sql, '"', names[i]);
    }
}

void sql_append_va(GString *sql, const char *format, va_list args)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            g_string_append_c(sql, *at);
            continue;
        }
        switch (*++at) {
        case 'I':
            append_quoted(sql, '"', va_arg(args, const char *));
            break;
        case 'L':
            append_literal(sql, va_arg(args, const char *));
            break;
        case 'N':
            append_names(sql, va_arg(args, Strings));
            break;
        case 's':
            g_string_append(sql, va_arg(args, const char *));
            break;
        case 'd':
            g_string_append_printf(sql, "%d", va_arg(args, int));
            break;
        case 'D':
            g_string_append_printf(sql, "%" PRId64, va_arg(args, int64_t));
            break;
        default:
            g_assert(*at == '%');
            g_string_append_c(sql, '%');
        }
    }
}

char *sql_format(const char *format, ...)
{
    GString *sql = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    sql_append_va(sql, format, args);
    va_end(args);
    return g_string_free(sql, FALSE);
}

void sql_append(GString *sql, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sql_append_va(sql, format, args);
    va_end(args);
}

void sql_item(GString *sql, const char *separator, const char *format, ...)
{
    if (sql->len)
        g_string_append(sql, separator);
    va_list args;
    va_start(args, format);
    sql_append_va(sql, format, args);
    va_end(args);
}
