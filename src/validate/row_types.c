#include "validate/row_types.h"

#include "base/embedded.h"
#include "base/file.h"
#include "duck/type.h"

#define NOTICE "// Written by croft, which will write it again: do not edit.\n"
#define MODULE "declare module \"@zabaca/croft\" {\n"

enum {
    DIGITS_OF_A_DOUBLE = 15
};

/* Who reads the rows. */
typedef enum {
    FOR_ASSETS, /* what run/host/code_rows.c hands to asset code */
    FOR_APPS,   /* what export/value_sql.c writes */
} Audience;

/* By Audience. A type that is not here arrives as text. */
static const struct {
    const char *name;
    const char *typescript[2];
} SCALARS[] = {
    {"BOOLEAN", {"boolean", "boolean"}},
    {"TINYINT", {"number", "number"}},
    {"SMALLINT", {"number", "number"}},
    {"INTEGER", {"number", "number"}},
    {"UTINYINT", {"number", "number"}},
    {"USMALLINT", {"number", "number"}},
    {"UINTEGER", {"number", "number"}},
    {"BIGINT", {"number | bigint", "number | `${bigint}`"}},
    {"UBIGINT", {"number | bigint", "number | `${bigint}`"}},
    {"HUGEINT", {"bigint", "string"}},
    {"UHUGEINT", {"bigint", "string"}},
    {"BIGNUM", {"bigint", "string"}},
    {"FLOAT", {"number", "number"}},
    {"DOUBLE", {"number", "number"}},
    {"BLOB", {"Uint8Array", "string"}},
    {"JSON", {"unknown", "unknown"}},
    {"VARIANT", {"unknown", "unknown"}},
};

static const char *scalar_type(const Type *type, Audience audience)
{
    if (audience == FOR_ASSETS && g_str_equal(type->name, "DECIMAL") && type->precision <= DIGITS_OF_A_DOUBLE)
        return "number";
    for (size_t i = 0; i < G_N_ELEMENTS(SCALARS); i++)
        if (g_str_equal(type->name, SCALARS[i].name))
            return SCALARS[i].typescript[audience];
    return "string";
}

/* A JSON string is one in TypeScript too, but for the two line ends that only JavaScript knows. */
static void append_literal(GString *out, const char *text)
{
    g_autoptr(json_t) json = json_text(text);
    g_autofree char *printed = json_print(json);
    g_autoptr(GString) literal = g_string_new(printed);
    g_string_replace(literal, "\u2028", "\\u2028", 0);
    g_string_replace(literal, "\u2029", "\\u2029", 0);
    g_string_append(out, literal->str);
}

static void append_type(GString *out, const Type *type, Audience audience, bool nullable);

static void append_members(GString *out, const Type *type, Audience audience)
{
    g_string_append(out, type->shape == TYPE_TUPLE ? "[" : "{ ");
    FOR_EACH (const Type, member, type->members) {
        g_string_append(out, member_index ? ", " : "");
        if (member->label) {
            append_literal(out, member->label);
            g_string_append(out, type->shape == TYPE_UNION ? "?: " : ": ");
        }
        append_type(out, member, audience, true);
    }
    g_string_append(out, type->shape == TYPE_TUPLE ? "]" : " }");
}

static void append_type(GString *out, const Type *type, Audience audience, bool nullable)
{
    if (type->shape == TYPE_SCALAR) {
        g_string_append(out, scalar_type(type, audience));
        nullable = nullable && !g_str_equal(scalar_type(type, audience), "unknown");
    } else if (type->shape == TYPE_LIST || type->shape == TYPE_MAP) {
        /* An item can be NULL, but so seldom that `number[]` serves better than the whole truth. */
        g_string_append(out, type->shape == TYPE_LIST ? "Array<" : "Record<string, ");
        append_type(out, type->members->pdata[type->members->len - 1], audience, type->shape == TYPE_MAP);
        g_string_append(out, ">");
    } else {
        append_members(out, type, audience);
    }
    g_string_append(out, nullable ? " | null" : "");
}

static void append_column(GString *out, const Column *column, Audience audience, bool nullable)
{
    g_autoptr(Type) type = type_parse(column->type);
    g_string_append(out, "      ");
    append_literal(out, column->name);
    g_string_append(out, ": ");
    append_type(out, type, audience, nullable);
    g_string_append(out, ";\n");
}

static bool write_if_changed(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *present = NULL;
    if (g_file_get_contents(path, &present, NULL, NULL) && g_str_equal(present, text))
        return true;
    /* A new file is not flushed: one that a crash cuts short differs, and so is written again. */
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    return folder_make(folder, error) &&
           (g_file_set_contents_full(path, text, -1, flags, 0666, error) || fail_as(error, PROBLEM_IO_ERROR));
}

static bool write_types(const Project *project, const char *name, const char *text, GError **error)
{
    g_autofree char *path = project_shared_path(project, "types/%s.d.ts", name);
    return write_if_changed(path, text, error);
}

static void append_table(GString *out, const char *table, const Columns *columns, Strings key,
                         Audience audience)
{
    g_autoptr(GHashTable) key_columns = g_hash_table_new(NULL, NULL);
    FOR_EACH_STRING (name, key)
        g_hash_table_add(key_columns, (gpointer)columns_find(columns, name));

    g_string_append(out, "    ");
    append_literal(out, table);
    g_string_append(out, ": {\n");
    FOR_EACH (const Column, column, columns)
        append_column(out, column, audience, !g_hash_table_contains(key_columns, column));
    if (!columns_find(columns, STAMP_COLUMN))
        append_column(out, &(Column){STAMP_COLUMN, "TIMESTAMP WITH TIME ZONE"}, audience, false);
    g_string_append(out, "    };\n");
}

/* That for apps is global, since declaring their module here would hide the package's own types. */
bool row_types_write(const Project *project, const char *table, const Columns *columns, Strings key,
                     GError **error)
{
    g_autoptr(GString) out = g_string_new(NOTICE MODULE "  interface Tables {\n");
    append_table(out, table, columns, key, FOR_ASSETS);
    g_string_append(out, "  }\n}\n\n// For \"@zabaca/croft/read\".\ninterface CroftServedTables {\n");
    append_table(out, table, columns, key, FOR_APPS);
    g_string_append(out, "}\n");
    return write_types(project, table, out->str, error);
}

void row_types_remove(const Project *project, const char *table)
{
    g_autofree char *path = project_shared_path(project, "types/%s.d.ts", table);
    path_remove(path);
}

static bool install_api(const Project *project, const char *name, const char *opening, GError **error)
{
    g_autofree char *file = g_strdup_printf("runtime/%s.d.ts", name + 1);
    g_autofree char *path = installed_path(file);
    g_autofree char *declarations = NULL;
    if (!g_file_get_contents(path, &declarations, NULL, error))
        return fail_as(error, PROBLEM_INSTALL_INCOMPLETE);
    g_autofree char *text = g_strconcat(NOTICE, opening, declarations, "}\n", NULL);
    return write_types(project, name, text, error);
}

/* Two copies of Bun's types would clash, so the project's own come first. */
static bool install_bun(const Project *project, GError **error)
{
    g_autofree char *own = g_build_filename(project->root, "node_modules/@types/bun", NULL);
    g_autofree char *bundled = installed_path("typescript/node_modules/bun-types/index.d.ts");
    g_autofree char *text = file_exists(own)
                                ? g_strdup(NOTICE "/// <reference types=\"bun\" />\n")
                                : g_strdup_printf(NOTICE "/// <reference path=\"%s\" />\n", bundled);
    return write_types(project, "_bun", text, error);
}

bool row_types_install(const Project *project, GError **error)
{
    g_autofree char *schema = project_shared_path(project, "croft.schema.json");
    return install_api(project, "_croft", MODULE, error) &&
           install_api(project, "_test", "declare module \"@zabaca/croft/test\" {\n", error) &&
           install_bun(project, error) &&
           write_if_changed(schema, embedded_text("templates/croft.schema.json"), error);
}
