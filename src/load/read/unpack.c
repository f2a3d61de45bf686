#include "load/read/unpack.h"

#include "base/file.h"
#include "load/read/reader.h"

#include <fcntl.h>

enum {
    FLUSH_BYTES = 256 << 10
};

/* Each field's name as JSON, with its colon. A name that the file repeats is numbered, as its column will be,
 * and that of a field which is not loaded is empty.
 */
static GStrv member_names(const SourceFile *file)
{
    g_autoptr(GHashTable) numbered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GStrv names = g_new0(char *, file->fields->len + 1);
    FOR_EACH (const Field, field, file->fields) {
        g_autofree char *name = g_strdup(field->name);
        for (int number = field->nth + 1; field->nth > 0 && (source_file_find_field(file, name, 0) ||
                                                             !g_hash_table_add(numbered, g_strdup(name)));
             number++) {
            g_free(name);
            name = g_strdup_printf("%s_%d", field->name, number);
        }
        GString *json = g_string_new(NULL);
        if (source_file_loads(file, field)) {
            append_json_string(json, name, strlen(name));
            g_string_append_c(json, ':');
        }
        names[field_index] = g_string_free(json, FALSE);
    }
    return names;
}

/* JSON.parse knows no NaN and no Infinity, so they travel as text. */
static void append_strict(GString *json, const Cell *cell)
{
    const char *at = cell->text;
    const char *end = at + cell->length;
    bool plain = !memchr(at, 'N', cell->length) && !memchr(at, 'I', cell->length);
    for (const char *start = at; !plain && at < end; start = at) {
        bool word = *at == 'N' || *at == 'I' || (*at == '-' && at[1] == 'I');
        if (*at == '"')
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        for (at++; word && at < end && g_ascii_isalpha(*at);)
            at++;
        if (word)
            append_json_string(json, start, (size_t)(at - start));
        else
            g_string_append_len(json, start, at - start);
    }
    g_string_append_len(json, at, end - at);
}

static void append_row(GString *json, const Reader *reader, Strings names, int width, const Cell **by_field)
{
    memset(by_field, 0, (size_t)width * sizeof *by_field);
    for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++)
        by_field[cell->field] = cell;
    g_string_append_c(json, '{');
    for (int i = 0, written = 0; i < width; i++) {
        const Cell *cell = by_field[i];
        if (!*names[i] ||
            (reader->file->sparse && !reader_has_field(reader, source_file_field(reader->file, i))))
            continue;
        g_string_append(written++ ? g_string_append_c(json, ',') : json, names[i]);
        if (!cell)
            g_string_append(json, "null");
        else if (cell->kind == CELL_STRING || cell->kind == CELL_CSV)
            append_json_string(json, cell->text, cell->length);
        else
            append_strict(json, cell);
    }
    g_string_append(json, "}\n");
}

bool unpack_rows(const SourceFile *file, const SourceFile *named, const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "write", path);
    g_autoptr(Reader) reader = reader_open(file, error);
    g_auto(GStrv) names = member_names(named);
    g_autofree const Cell **by_field = g_new(const Cell *, file->fields->len + 1);
    g_autoptr(GString) json = g_string_new(NULL);
    int width = (int)file->fields->len;
    while (reader && reader_next(reader, error)) {
        append_row(json, reader, STRINGS(names), width, by_field);
        if (json->len < FLUSH_BYTES)
            continue;
        if (!file_write_all(fd, json->str, json->len, path, error))
            return false;
        g_string_truncate(json, 0);
    }
    return !*error && file_write_all(fd, json->str, json->len, path, error);
}
