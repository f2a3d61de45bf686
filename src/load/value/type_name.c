#include "load/value/type_name.h"

#include "load/value/infer.h"
#include "load/value/number.h"

enum {
    LONGEST_ARRAY = 100000
};

/* Each row is a type and then its other names. */
static const char *const NAMES[][6] = {
    {"VARCHAR", "TEXT", "STRING", "CHAR"},
    {"BIGINT", "INT8", "INT64", "LONG"},
    {"INTEGER", "INT", "INT4", "INT32"},
    {"SMALLINT", "INT2", "INT16"},
    {"TINYINT", "INT1"},
    {"HUGEINT", "INT128"},
    {"UBIGINT", "UINT64"},
    {"UINTEGER", "UINT32"},
    {"USMALLINT", "UINT16"},
    {"UTINYINT"},
    {"UHUGEINT"},
    {"BIGNUM", "VARINT"},
    {"DOUBLE", "FLOAT8", "DOUBLE PRECISION"},
    {"FLOAT", "REAL", "FLOAT4"},
    {"DECIMAL", "NUMERIC"},
    {"BOOLEAN", "BOOL"},
    {"DATE"},
    {"TIMESTAMP", "DATETIME", "TIMESTAMP WITHOUT TIME ZONE"},
    {TIMESTAMPTZ, "TIMESTAMPTZ"},
    {"TIMESTAMP_S"},
    {"TIMESTAMP_MS"},
    {"TIMESTAMP_NS"},
    {"TIME"},
    {"TIME WITH TIME ZONE", "TIMETZ"},
    {"INTERVAL"},
    {"JSON"},
    {"BLOB", "BYTEA"},
    {"UUID"},
    {"BIT"},
    {"STRUCT"},
    {"MAP"},
    {"ENUM"},
};

static const char *proper_name(const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        if (strings_contain(NAMES[i], name))
            return NAMES[i][0];
        g_ptr_array_add(known, (gpointer)type_name_short(NAMES[i][0]));
    }
    g_ptr_array_add(known, NULL);
    fail(error, PROBLEM_ASSET_INVALID, "there is no type `%s`", name);
    problem_hint(*error,
                 "Use a DuckDB type, such as VARCHAR, BIGINT, DOUBLE, DECIMAL(18,2), DATE or FLOAT[384].");
    problem_suggest(*error, name, STRINGS(known->pdata));
    return NULL;
}

bool type_name_is_compound(const char *type)
{
    return g_str_has_prefix(type, "STRUCT") || g_str_has_prefix(type, "MAP") ||
           g_str_has_prefix(type, "ENUM");
}

static bool spell_decimal(GString *type, const char *arguments, GError **error)
{
    char *end = NULL;
    gint64 precision = *arguments ? g_ascii_strtoll(arguments + 1, &end, 10) : 18;
    gint64 scale = !end ? 3 : *(end += strspn(end, " ")) == ',' ? g_ascii_strtoll(end + 1, &end, 10) : 0;
    if ((end && end[strspn(end, " ")] != ')') || precision < 1 || precision > NUMBER_DECIMAL_DIGITS ||
        scale < 0 || scale > precision) {
        fail(error, PROBLEM_ASSET_INVALID, "there is no type `DECIMAL%s`", arguments);
        return problem_hint(*error, "Write DECIMAL(digits, decimals), with at most %d digits.",
                            NUMBER_DECIMAL_DIGITS);
    }
    g_string_append_printf(type, "(%d,%d)", (int)precision, (int)scale);
    return true;
}

static bool spell_arguments(GString *type, const char *arguments, GError **error)
{
    if (g_str_equal(type->str, "DECIMAL"))
        return spell_decimal(type, arguments, error);
    bool compound = type_name_is_compound(type->str);
    if (compound != (*arguments != '\0') && !g_str_equal(type->str, "VARCHAR"))
        return fail(error, PROBLEM_ASSET_INVALID, "%s takes %s in parentheses", type->str,
                    compound ? "its members" : "nothing");
    g_string_append(type, compound ? arguments : "");
    return true;
}

static bool spell_lists(GString *type, const char *brackets, GError **error)
{
    for (const char *at = strchr(brackets, '['); at; at = strchr(at + 1, '[')) {
        char *end = NULL;
        gint64 size = g_ascii_strtoll(at + 1, &end, 10);
        if (end == at + 1)
            g_string_append(type, "[]");
        else if (size >= 1 && size <= LONGEST_ARRAY)
            g_string_append_printf(type, "[%d]", (int)size);
        else
            return fail(error, PROBLEM_ASSET_INVALID, "an array has from 1 to %d values", LONGEST_ARRAY);
    }
    return true;
}

char *type_name_spell(const char *text, GError **error)
{
    /* A name; words, quoted texts and more parentheses in parentheses; brackets. */
    g_autoptr(GRegex) shape = g_regex_new("^\\s*(\\w+(?: \\w+)*)\\s*"
                                          "(\\((?:[\\w\\s,\\[\\]]|'[^']*'|\"[^\"]*\"|(?2))*+\\))?"
                                          "((?:\\s*\\[\\s*\\d*\\s*\\])*)\\s*$",
                                          0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(shape, text, 0, &match)) {
        fail(error, PROBLEM_ASSET_INVALID, "`%s` is not the name of a type", text);
        problem_hint(*error, "Write it as in SQL: DECIMAL(18,2), VARCHAR[] or FLOAT[384].");
        return NULL;
    }
    g_auto(GStrv) pieces = g_match_info_fetch_all(match);
    g_autofree char *name = g_ascii_strup(pieces[1], -1);
    const char *proper = proper_name(name, error);
    if (!proper)
        return NULL;
    g_autoptr(GString) type = g_string_new(proper);
    if (!spell_arguments(type, pieces[2], error) || !spell_lists(type, pieces[3], error))
        return NULL;
    return g_string_free(g_steal_pointer(&type), FALSE);
}

const char *type_name_short(const char *type)
{
    return g_str_equal(type, TIMESTAMPTZ) ? "TIMESTAMPTZ" : type;
}
