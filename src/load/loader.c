#include "load/loader.h"

#include "base/cancel.h"
#include "base/file.h"
#include "load/loader_private.h"
#include "load/names.h"
#include "load/read/input.h"
#include "load/read/parquet.h"
#include "load/read/partitions.h"
#include "load/read/profiler.h"
#include "load/read/unpack.h"
#include "load/read/xlsx/xlsx.h"

static void unpacked_free(gpointer data)
{
    Unpacked *unpacked = data;
    g_ptr_array_unref(unpacked->suspects);
    g_free(unpacked);
}

Loader *loader_new(Duck *duck, const char *scratch, const LoadOptions *options)
{
    duck_warm_up(duck);
    Loader *loader = g_new(Loader, 1);
    *loader = (Loader){
        .duck = duck,
        .scratch = g_strdup(scratch),
        .options = options,
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)source_file_free),
        .notes = problems_new(),
        .unpacked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unpacked_free),
        .file_columns = columns_new(),
        .pinned_fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    for (int i = 0; i < options->pin_count; i++)
        g_hash_table_add(loader->pinned_fields, g_strdup(options->pins[i].column));
    return loader;
}

void loader_free(Loader *loader)
{
    g_clear_pointer(&loader->db, db_close);
    g_ptr_array_unref(loader->files);
    g_ptr_array_unref(loader->notes);
    g_ptr_array_unref(loader->file_columns);
    g_hash_table_unref(loader->unpacked);
    g_hash_table_unref(loader->pinned_fields);
    g_free(loader->scratch);
    g_free(loader);
}

static Format format_of(const Loader *loader, const Source *source, GError **error)
{
    Format format = source->format ? source->format : loader->options->format;
    format = format ? format : format_of_name(source->label);
    if (format)
        return format;
    g_auto(GStrv) ending = g_regex_split_simple("(\\.(?:xlsb?|ods|numbers|zip))(?:[?#].*)?$", source->label,
                                                G_REGEX_CASELESS, 0);
    if (ending[0] && ending[1] && g_ascii_strcasecmp(ending[1], ".zip") == 0) {
        fail_archive(error, source->label);
    } else if (ending[0] && ending[1]) {
        g_autofree char *kind = g_strdup_printf("a spreadsheet in the %s format", ending[1]);
        fail_spreadsheet(error, source->label, kind);
    } else {
        fail(error, PROBLEM_FILE_UNREADABLE, "the name of %s does not tell its format", source->label);
        problem_hint(*error, "Set `format` to csv, tsv, json, ndjson, parquet, text or xlsx.");
    }
    problem_at(*error, source->label, 0, 0);
    return FORMAT_NONE;
}

static bool profile_parquet(Loader *loader, SourceFile *file, int64_t row_limit, Problems *notes,
                            GError **error)
{
    if (!loader->db && !(loader->db = db_connect(loader->duck, error)))
        return false;
    g_autofree char *copy = g_strdup_printf("%s/source-%d.parquet", loader->scratch, loader->copies++);
    return parquet_profile(file, loader->db, copy, row_limit, notes, error);
}

/* A time of day is text to the cells' reader, so the sheet has to say which columns hold nothing else. */
static bool profile_sheet(Loader *loader, SourceFile *file, int64_t row_limit, Problems *notes,
                          GError **error)
{
    g_autofree char *copy = g_strdup_printf("%s/source-%d.sheet", loader->scratch, loader->copies++);
    if (!xlsx_unpack(file, loader->options->sheet, copy, notes, error) ||
        !source_file_profile(file, row_limit, 1, notes, error))
        return false;
    FOR_EACH (const Field, field, file->fields) {
        g_autofree char *name = name_clean(field->name);
        int64_t times = file->sheet->times[sheet_column(file->sheet, field->index)];
        if (times > 0 && times >= field->profile.count && !columns_find(loader->file_columns, name))
            columns_add(loader->file_columns, name, "TIME");
    }
    return true;
}

static bool take_partitions(Loader *loader, SourceFile *file, Problems *notes, GError **error)
{
    if (loader->options->partitions == CHOICE_YES)
        return partitions_add(file, loader->options, error);
    if (loader->options->partitions == CHOICE_OPEN && !loader->partitions_noted)
        loader->partitions_noted = partitions_note(file, notes);
    return true;
}

static const Unpacked *unpacked_for(const Loader *loader, const Source *source)
{
    const Unpacked *unpacked = g_hash_table_lookup(loader->unpacked, source->label);
    g_assert(unpacked);
    return unpacked;
}

static void warn_of_emptiness(const SourceFile *file, Problems *notes)
{
    bool csv = file->format == FORMAT_CSV || file->format == FORMAT_TSV || file->sheet;
    if (csv ? file->fields->len > 0 : !file->blank || file->format == FORMAT_SPOOL)
        return;
    Problem *note = problems_add(
        notes, SEVERITY_WARNING, PROBLEM_FILE_UNREADABLE, "%s is empty%s: it has %sno rows", file->label,
        file->skip ? " below the lines that `csv.skip` leaves out" : "", csv ? "no header and " : "");
    problem_hint(note, "Check %s.",
                 file->skip ? "`csv.skip`, which counts no empty lines" : "that its export worked");
    problem_at(note, file->label, 0, 0);
}

/* {"data": [{…}, {…}]} */
static void warn_of_envelope(const SourceFile *file, Problems *notes)
{
    if (file->format != FORMAT_JSON || file->rows != 1 || file->partial || file->number > 0)
        return;
    FOR_EACH (const Field, field, file->fields) {
        const Example *value = profile_first_with(&field->profile, IS_NESTED);
        if (!value || !g_str_has_prefix(value->excerpt, "[{"))
            continue;
        Problem *note =
            problems_add(notes, SEVERITY_INFO, PROBLEM_SUSPECT_ROW,
                         "%s is one object, and so one row; its field `%s` holds a list of objects",
                         file->label, field->name);
        problem_hint(note, "If those are the rows, return them from `map`: `map: (file) => file[\"%s\"]`.",
                     field->name);
        problem_at(note, file->label, 0, 0);
        return;
    }
}

/* Reads a source through, without adding it. */
static SourceFile *profile_source(Loader *loader, const Source *source, Problems *notes, GError **error)
{
    Format format = format_of(loader, source, error);
    if (!format || (source->label && !cancel_check(duck_cancel(loader->duck), error)))
        return NULL;
    g_autoptr(SourceFile) file = source_file_new(source->path, source->label, format, &loader->options->csv);
    file->number = (int)loader->files->len;
    file->format_given = loader->options->format != FORMAT_NONE;
    file->cancel = duck_cancel(loader->duck);
    file->pinned_fields = loader->pinned_fields;
    file->declared = source->declared;
    file->sparse = source->sparse;
    file->first_row = loader->rows;
    file->rows_before = source->rows_before;
    if (source->ranged) {
        file->start = source->start;
        file->length = source->end - source->start;
    }
    if (source->mapped)
        file->delimiter = unpacked_for(loader, source)->delimiter;
    bool profiled = format == FORMAT_PARQUET ? profile_parquet(loader, file, source->row_limit, notes, error)
                    : format == FORMAT_XLSX  ? profile_sheet(loader, file, source->row_limit, notes, error)
                                             : source_file_profile(file, source->row_limit,
                                                                   duck_threads(loader->duck), notes, error);
    if (!profiled)
        return NULL;
    if (format == FORMAT_TEXT && !columns_find(loader->file_columns, source_file_field(file, 0)->name))
        columns_add(loader->file_columns, source_file_field(file, 0)->name, "VARCHAR");
    warn_of_emptiness(file, notes);
    return format_is_spooled(format) || take_partitions(loader, file, notes, error) ? g_steal_pointer(&file)
                                                                                    : NULL;
}

bool loader_add(Loader *loader, const Source *source, GError **error)
{
    SourceFile *file = profile_source(loader, source, loader->notes, error);
    if (!file)
        return false;
    g_ptr_array_add(loader->files, file);
    loader->rows += file->rows;
    warn_of_envelope(file, loader->notes);

    /* If `map` dropped any row, it has probably seen to the suspect ones. */
    const Unpacked *unpacked = source->mapped ? unpacked_for(loader, source) : NULL;
    if (unpacked && unpacked->rows == file->rows)
        problems_copy(loader->notes, unpacked->suspects);
    return true;
}

int64_t loader_rows(const Loader *loader)
{
    return loader->rows;
}

bool loader_is_partial(const Loader *loader)
{
    FOR_EACH (const SourceFile, file, loader->files)
        if (file->partial)
            return true;
    return loader->unpacked_partly;
}

/* The first file gives the type, but a FLOAT would take the DOUBLE of another by its digits, and round it. */
static void add_file_column(Columns *columns, const char *name, const char *type)
{
    Column *known = (Column *)columns_find(columns, name);
    if (!known)
        columns_add(columns, name, type);
    else if (g_str_equal(known->type, "FLOAT") && g_str_equal(type, "DOUBLE"))
        string_set(&known->type, type);
}

static bool unpack_parquet(Loader *loader, const SourceFile *file, const char *path, GError **error)
{
    FOR_EACH (const Field, field, file->fields) {
        g_autofree char *name = name_clean(field->name);
        add_file_column(loader->file_columns, name, parquet_column_type(field->type));
    }
    g_autofree char *exported = g_strconcat(file->path, ".ndjson", NULL);
    g_autoptr(SourceFile) rows =
        source_file_new(exported, file->label, FORMAT_NDJSON, &(const CsvOptions){0});
    bool written = parquet_to_ndjson(file, loader->db, exported, error) &&
                   source_file_profile(rows, 0, 1, NULL, error) && unpack_rows(rows, file, path, error);
    path_remove(exported);
    path_remove(file->path);
    return written;
}

bool loader_unpack(Loader *loader, const Source *source, const char *path, GError **error)
{
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(SourceFile) file = profile_source(loader, source, notes, error);
    if (!file)
        return false;
    loader->unpacked_partly |= file->partial;
    Unpacked *unpacked = g_new(Unpacked, 1);
    *unpacked = (Unpacked){file->delimiter, file->rows, problems_new()};
    g_hash_table_insert(loader->unpacked, g_strdup(source->label), unpacked);
    FOR_EACH (const Problem, note, notes)
        g_ptr_array_add(problem_is(note, PROBLEM_SUSPECT_ROW) ? unpacked->suspects : loader->notes,
                        g_error_copy(note));
    return file->format == FORMAT_PARQUET ? unpack_parquet(loader, file, path, error)
                                          : unpack_rows(file, file, path, error);
}
