#include "sql/library.h"

#include "base/hash.h"
#include "base/suggest.h"
#include "duck/columns.h"
#include "sql/explain.h"
#include "sql/place.h"
#include "sql/token.h"

#define DEFINITION_OPENING "CREATE OR REPLACE TEMP MACRO "

enum {
    MARGIN_BYTES = 100 /* more than db_describe puts before a SELECT */
};

Library *library_new(Duck *duck, json_t *variables)
{
    Library *library = g_new(Library, 1);
    *library = (Library){
        .duck = duck,
        .variables = json_incref(variables),
        .macros = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)macro_free),
        .sources = g_ptr_array_new_with_free_func(g_free),
        .problems = problems_new(),
    };
    g_rec_mutex_init(&library->judging);
    return library;
}

void library_free(Library *library)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, library->macros);
    for (Macro *macro; g_hash_table_iter_next(&iter, NULL, (gpointer *)&macro);)
        if (macro->judged)
            library->free_judged(macro->judged);
    json_decref(library->variables);
    g_hash_table_unref(library->macros);
    g_ptr_array_unref(library->sources);
    g_ptr_array_unref(library->problems);
    g_rec_mutex_clear(&library->judging);
    g_free(library);
}

void library_add(Library *library, const char *file, char *source)
{
    g_ptr_array_add(library->sources, g_strdup(file));
    g_ptr_array_add(library->sources, source);
    g_autoptr(GPtrArray) macros = macros_read(file, source, library->problems);
    FOR_EACH (Macro, macro, macros) {
        const Macro *earlier = g_hash_table_lookup(library->macros, macro->name);
        if (earlier && !macro->problem) {
            fail(&macro->problem, PROBLEM_MACRO_INVALID, "the macro `%s` is also defined at %s:%d",
                 macro->name, earlier->file, place_of(earlier->source, (size_t)earlier->start).line);
            problem_hint(macro->problem,
                         "Rename one. Overloads go in one statement: `(a) AS …, (a, b) AS …`.");
            macro_blame(macro, macro->problem, macro->start);
        }
        g_hash_table_replace(library->macros, macro->name, macro);
    }
}

char *library_identity(const Library *library)
{
    g_autofree char *variables = library->variables ? json_print(library->variables) : NULL;
    g_autoptr(GString) all = g_string_new(variables);
    FOR_EACH (const char, text, library->sources)
        g_string_append_printf(all, "%zu:%s", strlen(text), text);
    return all->len ? hash_text(all->str) : g_strdup("");
}

Macro *library_macro(const Library *library, const char *name)
{
    if (!library || !name || !g_hash_table_size(library->macros))
        return NULL;
    g_autofree char *folded = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(library->macros, folded);
}

const char *library_variable(const Library *library, const char *name)
{
    FOR_EACH_MEMBER (key, value, library ? library->variables : NULL)
        if (g_ascii_strcasecmp(key, name) == 0)
            return key;
    return NULL;
}

bool library_refuse_variable(const Library *library, const char *name, GError **error)
{
    g_auto(GStrv) names = NULL;
    FOR_EACH_MEMBER (key, value, library->variables)
        strings_add(&names, key);
    fail(error, PROBLEM_UNKNOWN_VARIABLE, "there is no variable `%s`", name);
    problem_detail(*error, "variable", json_text(name));
    return problem_suggest(*error, name, STRINGS(names));
}

/* Offers the macro whose name is near `name`, if there is one. */
static void suggest_macro(const Library *library, Problem *problem, const char *name)
{
    g_auto(GStrv) names = library && name ? sorted_keys(library->macros) : NULL;
    if (strings_count(STRINGS(names)) && !library_macro(library, name) && suggest(name, STRINGS(names)))
        problem_detail(problem, "candidates", json_pack("[s]", suggest(name, STRINGS(names))));
}

void prelude_clear(Prelude *prelude)
{
    g_clear_pointer(&prelude->macros, g_strfreev);
    g_clear_pointer(&prelude->variables, g_strfreev);
}

void prelude_merge(Prelude *prelude, const Prelude *other)
{
    FOR_EACH_STRING (name, other->macros)
        strings_add(&prelude->macros, name);
    FOR_EACH_STRING (name, other->variables)
        strings_add(&prelude->variables, name);
}

bool prelude_is_empty(const Prelude *prelude)
{
    return !strings_count(STRINGS(prelude->macros)) && !strings_count(STRINGS(prelude->variables));
}

void prelude_save(const Prelude *prelude, json_t *object)
{
    if (strings_count(STRINGS(prelude->macros)))
        json_object_set_new(object, "macros", json_from_strings(STRINGS(prelude->macros)));
    if (strings_count(STRINGS(prelude->variables)))
        json_object_set_new(object, "variables", json_from_strings(STRINGS(prelude->variables)));
}

Prelude prelude_load(const Library *library, const json_t *object)
{
    return (Prelude){library, json_get_strings(object, "macros"), json_get_strings(object, "variables")};
}

/* As a person would write it, so that 0.19 is a DECIMAL. */
static void append_real(GString *sql, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    FOR_EACH_STRING (format, WORDS("%.15g", "%.16g", "%.17g"))
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL) == value)
            break;
    sql_append(sql, strpbrk(text, ".e") ? "%s" : "%s.0", text);
}

static void append_value(GString *sql, json_t *value)
{
    if (json_is_string(value)) {
        sql_append(sql, "%L", json_string_value(value));
    } else if (json_is_real(value)) {
        append_real(sql, json_real_value(value));
    } else if (json_is_array(value)) {
        g_string_append_c(sql, '[');
        FOR_EACH_JSON (item, value)
            append_value(g_string_append(sql, item_index ? ", " : ""), item);
        g_string_append_c(sql, ']');
    } else if (json_object_size(value)) {
        const char *before = "{";
        FOR_EACH_MEMBER (name, item, value) {
            sql_append(sql, "%s%L: ", before, name);
            append_value(sql, item);
            before = ", ";
        }
        g_string_append_c(sql, '}');
    } else if (json_is_integer(value)) {
        sql_append(sql, "%D", (int64_t)json_integer_value(value));
    } else {
        g_string_append(sql, json_is_object(value) ? "MAP {}"
                             : json_is_null(value) ? "NULL"
                             : json_is_true(value) ? "true"
                                                   : "false");
    }
}

static char *assignment(const Library *library, const char *name)
{
    GString *sql = g_string_new(NULL);
    sql_append(sql, "SET VARIABLE %I = ", name);
    append_value(sql, json_object_get(library->variables, name));
    return g_string_free(sql, FALSE);
}

void prelude_stamp_variables(const Prelude *prelude, char **fingerprint)
{
    if (!*fingerprint || !strings_count(STRINGS(prelude->variables)))
        return;
    g_autoptr(json_t) values = json_pack("{s:s}", "", *fingerprint);
    FOR_EACH_STRING (name, prelude->variables)
        json_object_set(values, name, json_object_get(prelude->library->variables, name));
    g_autofree char *text = json_dumps(values, JSON_SORT_KEYS | JSON_COMPACT);
    g_free(*fingerprint);
    *fingerprint = hash_text(text);
}

static bool blame(const Macro *macro, Problem *problem, int offset)
{
    if (problem_is(problem, PROBLEM_INTERRUPTED))
        return false;
    problem_offset(problem, offset >= macro->start && offset < macro->end ? offset : macro->start);
    explain_binding(problem, macro->source);
    return macro_blame(macro, problem, problem_fields(problem)->offset);
}

/* The statement has the macro's name at the offset `at`. */
static bool define(const Macro *macro, Db *db, int at, GError **error)
{
    g_autofree char *written = g_strndup(macro->source + macro->start, (size_t)(macro->end - macro->start));
    g_autofree char *text = tokens_as_statement(written);
    g_autofree char *statement = g_strdup_printf("%-*s%s", at, DEFINITION_OPENING, text);
    return db_run(db, error, "%s", statement) ||
           blame(macro, *error, problem_fields(*error)->offset - at + macro->start);
}

bool prelude_run(const Prelude *prelude, Db *db, GError **error)
{
    FOR_EACH_STRING (name, prelude->variables) {
        g_autofree char *sql = assignment(prelude->library, name);
        if (db_run(db, error, "%s", sql))
            continue;
        problem_offset(*error, -1);
        problem_hint(*error, "In croft.json, give the items of a list one type.");
        return problem_reword(*error, "the variable `%s` is no value of SQL: %s", name, (*error)->message);
    }
    FOR_EACH_STRING (name, prelude->macros)
        if (!define(library_macro(prelude->library, name), db, (int)strlen(DEFINITION_OPENING), error))
            return false;
    return true;
}

/* Each macro is defined again, behind so many spaces that it has a range of offsets to itself. */
void prelude_locate(const Prelude *prelude, Db *db, const char *select, Problem *problem)
{
    if (strstr(problem->message, "Function with name"))
        suggest_macro(prelude->library, problem, json_get_text(problem_fields(problem)->details, "name"));
    if (!strings_count(STRINGS(prelude->macros)) || problem_fields(problem)->offset < 0)
        return;
    g_autoptr(GError) again = NULL;
    int first = (int)strlen(select) + MARGIN_BYTES;
    int at = first;
    FOR_EACH_STRING (name, prelude->macros) {
        const Macro *macro = library_macro(prelude->library, name);
        if (!define(macro, db, at, &again))
            return;
        at += macro->end - macro->start;
    }
    if (db_run(db, &again, "DESCRIBE %s", select) || !g_str_equal(again->message, problem->message))
        return;
    int offset = problem_fields(again)->offset - first;
    FOR_EACH_STRING (name, prelude->macros) {
        const Macro *macro = library_macro(prelude->library, name);
        if (offset >= 0 && offset < macro->end - macro->start)
            blame(macro, problem, macro->start + offset);
        offset -= macro->end - macro->start;
    }
}
