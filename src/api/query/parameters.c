#include "api/query/parameters.h"

#include "duck/parameter.h"
#include "duck/quote.h"
#include "sql/token.h"

enum {
    INTEGER_DIGITS = 9,
    BIGINT_DIGITS = 18,
    DECIMAL_DIGITS = 38,
};

/* One place where a parameter stands. */
typedef struct {
    const char *start, *end;
    const char *value; /* NULL unless it is text */
    bool cast;
} ParameterUse;

static bool is_number(const char *value)
{
    return value &&
           g_regex_match_simple("^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?\\z", value, 0, 0);
}

/* The type that the number would have as a literal. */
static char *number_type(const char *number)
{
    const char *digits = number + strspn(number, "+-");
    const char *point = strchr(digits, '.');
    int precision = (int)strlen(digits) - (point != NULL);
    if (strpbrk(digits, "eE") || precision > DECIMAL_DIGITS)
        return g_strdup("DOUBLE");
    if (point)
        return g_strdup_printf("DECIMAL(%d,%d)", precision, (int)strlen(point + 1));
    return g_strdup(precision <= INTEGER_DIGITS  ? "INTEGER"
                    : precision <= BIGINT_DIGITS ? "BIGINT"
                                                 : "HUGEINT");
}

/* Of ParameterUse: each $1 and ? that has a value. Numbers in arithmetic are marked for a cast. */
static GArray *find_uses(const char *select, const json_t *values)
{
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(ParameterUse));
    guint64 count = json_array_size(values), highest = 0;
    bool after_operator = false;
    FOR_EACH_TOKEN (token, select) {
        char *end = NULL;
        guint64 number = token_is(token, "?") ? highest + 1 : 0;
        if (token_is(token, "$") && g_ascii_isdigit(*token.end))
            number = g_ascii_strtoull(token.end, &end, 10);
        highest = MAX(highest, number);
        if (number >= 1 && number <= count) {
            const json_t *value = json_array_get(values, number - 1);
            ParameterUse use = {token.start, end ? end : token.end, .value = json_string_value(value)};
            Token next = token_first(use.end);
            use.cast = (after_operator || token_is(next, "+ - * / %")) && !token_is(next, ":") &&
                       is_number(use.value);
            g_array_append_val(uses, use);
        }
        after_operator = token_is(token, "+ - * / %");
    }
    return uses;
}

/* With `probed`, that use is the only parameter left, since DuckDB infers no type once any is ambiguous. */
static char *spell(const char *select, const GArray *uses, const ParameterUse *probed)
{
    GString *sql = g_string_new(NULL);
    const char *rest = select;
    for (guint i = 0; i < uses->len; i++) {
        const ParameterUse *use = &g_array_index(uses, ParameterUse, i);
        g_string_append_len(sql, rest, (probed ? use->start : use->end) - rest);
        if (probed)
            sql_append(sql, use == probed ? " $1 " : use->value ? " %L " : " NULL ", use->value);
        g_autofree char *type = use->value && use->cast ? number_type(use->value) : NULL;
        if (type)
            sql_append(sql, "::%s", type);
        rest = use->end;
    }
    return g_string_free(g_string_append(sql, rest), FALSE);
}

bool parameters_check(const json_t *values, GError **error)
{
    if (values && !json_is_array(values)) {
        fail(error, PROBLEM_USAGE_ERROR, "the parameters are not a JSON array");
        return problem_hint(*error, "Write them as [7, \"north\", null], for $1, $2 and $3.");
    }
    FOR_EACH_JSON (value, values) {
        if (json_is_array(value) || json_is_object(value)) {
            fail(error, PROBLEM_USAGE_ERROR, "$%zu is not text, a number, a boolean or null",
                 value_index + 1);
            return problem_hint(*error, "Pass its JSON as text, and cast it: `id IN $%zu::JSON::BIGINT[]`.",
                                value_index + 1);
        }
    }
    return true;
}

char *parameters_cast_numbers(Db *db, const char *select, const json_t *values)
{
    g_autoptr(GArray) uses = find_uses(select, values);
    for (guint i = 0; i < uses->len; i++) {
        ParameterUse *use = &g_array_index(uses, ParameterUse, i);
        if (use->cast || !use->value || !strpbrk(use->value, ".eE") || !is_number(use->value))
            continue;
        g_autofree char *probe = spell(select, uses, use);
        use->cast = db_parameter_is_rounded(db, probe);
    }
    return spell(select, uses, NULL);
}
