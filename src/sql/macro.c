#include "sql/macro.h"

#include "sql/place.h"
#include "sql/token.h"

#define FORM_HINT "Write `CREATE MACRO name(a, b) AS a + b;`, or `CREATE MACRO name() AS TABLE SELECT …;`."

typedef struct {
    Macro *macro;
    Token token;
} MacroReader;

static bool take(Token *token, const char *choices)
{
    bool found = token_is(*token, choices);
    if (found)
        *token = token_first(token->end);
    return found;
}

/* Moves past CREATE MACRO, in any of its spellings. */
static bool take_opening(Token *token, const char *kinds)
{
    if (!take(token, "create") || (take(token, "or") && !take(token, "replace")))
        return false;
    take(token, "temp temporary");
    return take(token, kinds) && (!take(token, "if") || (take(token, "not") && take(token, "exists")));
}

bool macros_are_defined_in(const char *source)
{
    Token token = token_first(source);
    return take_opening(&token, "macro");
}

static bool opens_macro(Token token)
{
    return take_opening(&token, "macro function");
}

static bool ends_statement(Token token)
{
    return token.kind == TOKEN_END || token_is(token, ";") || opens_macro(token);
}

static int here(const MacroReader *reader)
{
    return (int)(reader->token.start - reader->macro->source);
}

bool macro_blame(const Macro *macro, Problem *problem, int offset)
{
    problem_offset(problem, offset);
    problem_locate(problem, macro->file, macro->source);
    problem_offset(problem, -1);
    return problem_detail(problem, MACRO_DETAIL, json_text(macro->name));
}

static bool expected(MacroReader *reader, const char *what)
{
    Macro *macro = reader->macro;
    fail(&macro->problem, PROBLEM_SQL_SYNTAX, "the macro `%s` needs %s here", macro->name, what);
    problem_hint(macro->problem, FORM_HINT);
    return macro_blame(macro, macro->problem, here(reader));
}

/* Reads up to one of `stops` outside all brackets, or to the end of the statement. */
static MacroPart read_part(MacroReader *reader, const char *stops)
{
    MacroPart part = {here(reader), here(reader), NULL};
    Token *token = &reader->token;
    for (int depth = 0; !ends_statement(*token) && (depth > 0 || !token_is(*token, stops));
         *token = token_first(token->end)) {
        depth += token_is(*token, "( [ {") - token_is(*token, ") ] }");
        part.end = (int)(token->end - reader->macro->source);
    }
    return part;
}

static bool read_parameter(MacroReader *reader, MacroOverload *overload)
{
    char *name = token_name(reader->token);
    if (!name)
        return expected(reader, "the name of a parameter");
    MacroParameter *parameter = g_new0(MacroParameter, 1);
    parameter->name = name;
    g_ptr_array_add(overload->parameters, parameter);
    reader->token = token_first(reader->token.end);
    MacroPart type = read_part(reader, ", ) : =");
    parameter->typed = type.end > type.start;
    GString *signature = g_string_new(name);
    FOR_EACH_TOKEN (token, reader->macro->source + type.start) {
        if (token.start >= reader->token.start)
            break;
        g_string_append_len(g_string_append_c(signature, ' '), token.start, token.end - token.start);
    }
    parameter->signature = g_string_free(g_string_ascii_down(signature), FALSE);
    if (!token_is(reader->token, ": ="))
        return true;
    if (!(take(&reader->token, ":") ? take(&reader->token, "=")
                                    : take(&reader->token, "=") && take(&reader->token, ">")))
        return expected(reader, "`:=` and a default value");
    parameter->fallback = read_part(reader, ", )");
    return parameter->fallback.end > parameter->fallback.start || expected(reader, "a default value");
}

static void parameter_free(gpointer data)
{
    MacroParameter *parameter = data;
    g_free(parameter->name);
    g_free(parameter->signature);
    json_decref(parameter->fallback.tree);
    g_free(parameter);
}

/* A SELECT has commas of its own, so another overload can follow only one that is in parentheses. */
static const char *body_stops(const MacroReader *reader)
{
    MacroReader ahead = *reader;
    if (!reader->macro->gives_table)
        return ",";
    if (!take(&ahead.token, "("))
        return ";";
    read_part(&ahead, ")");
    return take(&ahead.token, ")") && token_is(ahead.token, ",") ? "," : ";";
}

static bool read_overload(MacroReader *reader)
{
    Macro *macro = reader->macro;
    MacroOverload *overload = g_new0(MacroOverload, 1);
    overload->parameters = g_ptr_array_new_with_free_func(parameter_free);
    g_ptr_array_add(macro->overloads, overload);
    if (!take(&reader->token, "("))
        return expected(reader, "its parameters in parentheses");
    while (!take(&reader->token, ")")) {
        if (!read_parameter(reader, overload))
            return false;
        if (!take(&reader->token, ",") && !token_is(reader->token, ")"))
            return expected(reader, "`)`");
    }
    if (!take(&reader->token, "as"))
        return expected(reader, "AS");
    bool table = take(&reader->token, "table");
    if (macro->overloads->len > 1 && table != macro->gives_table)
        return expected(reader, table ? "an expression" : "TABLE");
    macro->gives_table = table;
    if (!table && token_is(reader->token, "select from with"))
        return expected(reader, "TABLE, or parentheses around a SELECT of one value,");
    overload->body = read_part(reader, body_stops(reader));
    macro->end = overload->body.end;
    return overload->body.end > overload->body.start ||
           expected(reader, table ? "a SELECT" : "an expression");
}

static void overload_free(gpointer data)
{
    MacroOverload *overload = data;
    g_ptr_array_unref(overload->parameters);
    json_decref(overload->body.tree);
    g_free(overload);
}

/* `token` is at its name, and moves on as far as the statement makes sense. */
static Macro *read_macro(const char *file, const char *source, const char *name, Token *token)
{
    Macro *macro = g_new(Macro, 1);
    *macro = (Macro){.name = g_ascii_strdown(name, -1),
                     .file = g_strdup(file),
                     .source = source,
                     .start = (int)(token->start - source),
                     .overloads = g_ptr_array_new_with_free_func(overload_free)};
    MacroReader reader = {macro, token_first(token->end)};
    bool read = read_overload(&reader);
    while (read && take(&reader.token, ","))
        read = read_overload(&reader);
    if (read && opens_macro(reader.token))
        expected(&reader, "a `;` before the next one");
    *token = reader.token;
    return macro;
}

GPtrArray *macros_read(const char *file, const char *source, Problems *problems)
{
    GPtrArray *macros = g_ptr_array_new();
    for (Token token = token_first(source); token.kind != TOKEN_END;) {
        if (take(&token, ";"))
            continue;
        Token first = token;
        g_autofree char *name = take_opening(&token, "macro function") ? token_name(token) : NULL;
        if (name) {
            g_ptr_array_add(macros, read_macro(file, source, name, &token));
        } else {
            Problem *problem = problems_add(problems, SEVERITY_ERROR, PROBLEM_MACRO_INVALID,
                                            "this statement defines no macro, in a file of macros");
            problem_hint(problem, FORM_HINT);
            problem_offset(problem, (int)(first.start - source));
            problem_locate(problem, file, source);
            token = token_first(first.end);
        }
        while (!ends_statement(token))
            token = token_first(token.end);
    }
    return macros;
}

void macro_free(Macro *macro)
{
    g_free(macro->name);
    g_free(macro->file);
    g_ptr_array_unref(macro->overloads);
    g_clear_error(&macro->problem);
    g_free(macro);
}
