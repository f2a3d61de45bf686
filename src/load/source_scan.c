#include "load/source_scan.h"

#include "duck/parallel_scan.h"
#include "duck/statement.h"
#include "load/cast.h"
#include "load/loader.h"
#include "load/read/parquet.h"
#include "load/read/reader.h"

enum {
    COLUMN_SOURCE,
    COLUMN_ROW,
    COLUMN_LINE,
    COLUMN_RAW,
    COLUMN_FIRST,

    CHUNK_BYTES = 8 << 20, /* of text, after which a chunk ends early */

    /* With fewer rows, DuckDB has too few row groups to share out. With longer ones, a chunk that cannot end
     * early would be too large. */
    PARALLEL_ROWS_MIN = 2 * ROW_GROUP_ROWS,
    PARALLEL_ROW_BYTES_MAX = 64 << 10,
};

struct SourceScan {
    GPtrArray *files;
    GPtrArray *plans;
    const ColumnPlan *raw;
    GTimeZone *zone;
    GPtrArray *targets; /* for each file, a FieldTarget for each field */
    guint presence;     /* its column, which is the last; 0 for none */
    ScanTable table;
    Scan *serial;
    ParallelScan *parallel; /* stands in for the serial one; may be NULL */
};

typedef struct {
    const SourceScan *scan;
    guint next_file;
    int64_t first_row; /* to read of the next file */
    Reader *reader;
} SourceCursor;

static int64_t rows_of_cells(const SourceFile *file)
{
    return file->format == FORMAT_PARQUET ? 0 : file->rows;
}

static void *cursor_open(void *scan, int64_t row)
{
    SourceCursor *cursor = g_new(SourceCursor, 1);
    *cursor = (SourceCursor){.scan = scan, .first_row = row};
    FOR_EACH (const SourceFile, file, cursor->scan->files) {
        if (cursor->first_row < rows_of_cells(file))
            break;
        cursor->first_row -= rows_of_cells(file);
        cursor->next_file++;
    }
    return cursor;
}

static void cursor_close(void *data)
{
    SourceCursor *cursor = data;
    g_clear_pointer(&cursor->reader, reader_free);
    g_free(cursor);
}

static inline bool cursor_next(SourceCursor *cursor, GError **error)
{
    while (!cursor->reader || G_UNLIKELY(!reader_next(cursor->reader, error))) {
        g_clear_pointer(&cursor->reader, reader_free);
        if (*error || cursor->next_file == cursor->scan->files->len)
            return false;
        const SourceFile *file = cursor->scan->files->pdata[cursor->next_file++];
        if (rows_of_cells(file) > 0 && !(cursor->reader = reader_open_at(file, cursor->first_row, error)))
            return false;
        cursor->first_row = 0;
    }
    return true;
}

/* Only a pinned type is not known beforehand to hold all values. The search for the first that it does not
 * hold starts at the top, since other threads may not have come to theirs yet. */
static bool refuse_cell(const SourceScan *scan, const SourceFile *file, GError **error)
{
    g_auto(BadValue) bad = {0};
    const FieldTarget *target = NULL;
    FOR_EACH (const SourceFile, each, scan->files)
        if (!target && !*error && rows_of_cells(each) > 0)
            target = bad_value_find(each, scan->targets->pdata[each_index], &bad, error);
    if (!target || !target->plan->pin)
        return !*error && fail_changed(file, error);
    return source_file_check_unchanged(bad.file, error) && fail_pin(error, target->plan, &bad);
}

static void store_raw(const Cell *cell, Vector *vector, size_t row)
{
    Cell sent = *cell;
    sent.kind = cell->kind == CELL_CSV ? CELL_STRING : cell->kind;
    cell_store(&sent, &(Conversion){.fit = FIT_STORED}, vector->storage, vector, row);
}

static void store_presence(const SourceScan *scan, const Reader *reader, Vector *vector, size_t row)
{
    const FieldTarget *targets = scan->targets->pdata[reader->file->number];
    size_t first = vector_set_list(vector, row, scan->plans->len);
    FOR_EACH (const Field, field, reader->file->fields)
        if (targets[field_index].plan && reader_has_field(reader, field))
            vector_set_whole(vector->members, first + targets[field_index].column - COLUMN_FIRST, true);
}

static inline bool store_row(const SourceCursor *cursor, Vector *const *vectors, size_t row, size_t *bytes,
                             GError **error)
{
    const Reader *reader = cursor->reader;
    const FieldTarget *targets = cursor->scan->targets->pdata[cursor->next_file - 1];
    for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
        const FieldTarget *target = &targets[cell->field];
        Vector *vector = target->plan ? vectors[target->column] : NULL;
        if (vector && G_UNLIKELY(!cell_store(cell, &target->conversion, vector->storage, vector, row)))
            return refuse_cell(cursor->scan, reader->file, error);
        if (vectors[COLUMN_RAW] && target->plan && target->plan == cursor->scan->raw)
            store_raw(cell, vectors[COLUMN_RAW], row);
        *bytes += cell->length;
    }
    if (vectors[COLUMN_SOURCE])
        vector_set_whole(vectors[COLUMN_SOURCE], row, reader->file->number);
    if (vectors[COLUMN_ROW])
        vector_set_whole(vectors[COLUMN_ROW], row, reader->file->first_row + reader->place.row);
    if (vectors[COLUMN_LINE])
        vector_set_whole(vectors[COLUMN_LINE], row, reader->place.line);
    if (cursor->scan->presence && vectors[cursor->scan->presence])
        store_presence(cursor->scan, reader, vectors[cursor->scan->presence], row);
    return true;
}

static bool cursor_fill(void *data, Vector *const *vectors, size_t *rows, GError **error)
{
    SourceCursor *cursor = data;
    size_t most_bytes = cursor->scan->parallel ? SIZE_MAX : CHUNK_BYTES;
    size_t row = 0;
    for (size_t bytes = 0; row < *rows && bytes < most_bytes && cursor_next(cursor, error); row++)
        if (!store_row(cursor, vectors, row, &bytes, error))
            return false;
    *rows = row;
    /* This cursor may never come to the end of the file, where its reader would check. */
    return !*error && (!cursor->reader || source_file_check_unchanged(cursor->reader->file, error));
}

static void add_column(SourceScan *scan, const char *type)
{
    Storage *storage = storage_of(type);
    storage->label = g_strdup_printf("c%u", scan->table.storages->len);
    g_ptr_array_add(scan->table.storages, storage);
}

static void add_targets(SourceScan *scan, const ColumnPlan *plan)
{
    guint column = scan->table.storages->len;
    add_column(scan, column_plan_format(plan) ? "VARCHAR" : plan->type);
    FOR_EACH (const MappedField, mapped, plan->fields) {
        FieldTarget *targets = scan->targets->pdata[mapped->file->number];
        targets[mapped->field->index] =
            (FieldTarget){plan, column, scan->table.storages->pdata[column],
                          column_plan_conversion(plan, mapped, plan->fit, scan->zone)};
    }
}

SourceScan *source_scan_new(Db *db, GPtrArray *files, GPtrArray *plans, const ColumnPlan *raw,
                            GTimeZone *zone)
{
    SourceScan *scan = g_new(SourceScan, 1);
    *scan = (SourceScan){
        .files = g_ptr_array_copy(files, NULL, NULL),
        .plans = g_ptr_array_ref(plans),
        .raw = raw,
        .zone = zone ? g_time_zone_ref(zone) : NULL,
        .targets = g_ptr_array_new_with_free_func(g_free),
        .table = {g_ptr_array_new_with_free_func((GDestroyNotify)storage_free), .data = scan,
                  .open = cursor_open, .close = cursor_close, .fill = cursor_fill},
    };
    g_ptr_array_set_free_func(scan->files, NULL);
    FOR_EACH (const SourceFile, file, files) {
        g_ptr_array_add(scan->targets, g_new0(FieldTarget, file->fields->len));
        scan->table.rows += rows_of_cells(file);
    }
    for (int column = 0; column < COLUMN_FIRST; column++)
        add_column(scan, column == COLUMN_RAW ? "JSON" : "BIGINT");
    FOR_EACH (const ColumnPlan, plan, plans)
        add_targets(scan, plan);
    scan->serial = scan_new(db, &scan->table);
    return scan;
}

void source_scan_free(SourceScan *scan)
{
    scan_free(scan->serial);
    g_clear_pointer(&scan->parallel, parallel_scan_free);
    g_ptr_array_unref(scan->table.storages);
    g_ptr_array_unref(scan->targets);
    g_ptr_array_unref(scan->plans);
    g_ptr_array_unref(scan->files);
    g_clear_pointer(&scan->zone, g_time_zone_unref);
    g_free(scan);
}

const GPtrArray *source_scan_plans(const SourceScan *scan)
{
    return scan->plans;
}

const GPtrArray *source_scan_files(const SourceScan *scan)
{
    return scan->files;
}

const char *source_scan_cells_sql(const SourceScan *scan)
{
    return scan_sql(scan->serial);
}

void source_scan_add_presence(SourceScan *scan)
{
    scan->presence = scan->table.storages->len;
    add_column(scan, "BOOLEAN[]");
}

bool source_scan_parallelize(SourceScan *scan, Db *db, GError **error)
{
    if (scan->table.rows < PARALLEL_ROWS_MIN)
        return true;
    FOR_EACH (const SourceFile, file, scan->files)
        if (file->longest_row > PARALLEL_ROW_BYTES_MAX ||
            (rows_of_cells(file) > SEEK_POINT_ROWS && !file->seek_points->len))
            return true;
    scan->parallel = parallel_scan_new(db, &scan->table, error);
    return scan->parallel != NULL;
}

/* `index` is SQL that counts the files from 0. */
static char *label_sql(const SourceFile *const *files, guint count, const char *index)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        sql_item(labels, ", ", "%L", files[i]->label);
    return count == 1 ? g_strdup(labels->str) : sql_format("[%s][%s + 1]", labels->str, index);
}

static char *cells_select(const SourceScan *scan, bool labelled)
{
    GString *sql = g_string_new("SELECT ");
    FOR_EACH (const ColumnPlan, plan, scan->plans) {
        const Storage *storage = scan->table.storages->pdata[COLUMN_FIRST + plan_index];
        bool as_text = storage->kind == STORAGE_TEXT_TO_CAST || column_plan_format(plan);
        g_autofree char *column = g_strdup_printf("c%u", COLUMN_FIRST + plan_index);
        g_autofree char *value = cast_sql(
            &(Cast){as_text ? "VARCHAR" : plan->type, plan->type, .format = column_plan_format(plan)},
            column);
        sql_append(sql, "%s AS %I, ", value, plan->name);
    }
    if (scan->presence)
        sql_append(sql, "s.c%d AS " PRESENCE_SQL ", ", (int)scan->presence);
    if (labelled) {
        g_autofree char *label =
            label_sql((const SourceFile *const *)scan->files->pdata, scan->files->len, CELLS_SOURCE);
        sql_append(sql, "%s AS %I, ", label, FILE_COLUMN);
    }
    sql_append(sql, "s.c%d AS %s, s.c%d AS %s, s.c%d::VARCHAR AS %s FROM %s AS s", COLUMN_SOURCE, SOURCE_SQL,
               COLUMN_ROW, ROW_SQL, COLUMN_RAW, RAW_SQL,
               scan->parallel ? parallel_scan_sql(scan->parallel) : scan_sql(scan->serial));
    return g_string_free(sql, FALSE);
}

/* Every row of a Parquet file has all of its fields. */
static void append_presence(GString *sql, const SourceScan *scan, const Field *const *fields)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint column = COLUMN_FIRST; column < scan->presence; column++)
        sql_item(list, ", ", fields[column] ? "true" : "NULL");
    sql_append(sql, "[%s]::BOOLEAN[] AS " PRESENCE_SQL ", ", list->str);
}

static char *parquet_select(const SourceScan *scan, const SourceFile *const *files, guint count)
{
    const SourceFile *file = files[0];
    g_autofree const Field **fields = g_new0(const Field *, scan->table.storages->len);
    const FieldTarget *targets = scan->targets->pdata[file->number];
    g_autofree char *raw = g_strdup("NULL");
    FOR_EACH (const Field, field, file->fields) {
        fields[targets[field_index].column] = field;
        if (scan->raw && targets[field_index].plan == scan->raw) {
            g_free(raw);
            raw = sql_format("to_json(f%d)", field->index);
        }
    }

    GString *sql = g_string_new("SELECT ");
    FOR_EACH (const ColumnPlan, plan, scan->plans) {
        const Field *field = fields[COLUMN_FIRST + plan_index];
        g_autofree char *column =
            field && field->profile.count > 0 ? g_strdup_printf("f%d", field->index) : NULL;
        g_autofree char *value =
            column ? cast_sql(&(Cast){field->type, plan->type, .format = column_plan_format(plan)}, column)
                   : sql_format("CAST(NULL AS %s)", plan->type);
        sql_append(sql, "%s AS %I, ", value, plan->name);
    }
    if (scan->presence)
        append_presence(sql, scan, fields);
    g_autofree char *source = parquet_sql(files, count, "");
    g_autofree char *label = label_sql(files, count, "file");
    sql_append(sql, "%s AS %I, file + %d AS %s, n + %D AS %s, %s::VARCHAR AS %s FROM %s", label, FILE_COLUMN,
               file->number, SOURCE_SQL, file->first_row - 1, ROW_SQL, raw, RAW_SQL, source);
    return g_string_free(sql, FALSE);
}

/* By halves, so that thousands of files stay within DuckDB's depth of expressions. */
static void append_union(GString *sql, char *const *selects, guint count)
{
    g_string_append_c(sql, '(');
    if (count == 1) {
        g_string_append(sql, selects[0]);
    } else {
        append_union(sql, selects, count / 2);
        g_string_append(sql, " UNION ALL ");
        append_union(sql, selects + count / 2, count - count / 2);
    }
    g_string_append_c(sql, ')');
}

char *source_scan_sql(const SourceScan *scan, bool labelled)
{
    g_autoptr(GPtrArray) selects = g_ptr_array_new_with_free_func(g_free);
    const SourceFile *const *files = (const SourceFile *const *)scan->files->pdata;
    bool any_cells = false;
    for (guint first = 0, end = 1; first < scan->files->len; first = end++) {
        any_cells |= files[first]->format != FORMAT_PARQUET;
        if (files[first]->format != FORMAT_PARQUET)
            continue;
        while (end < scan->files->len && parquet_can_follow(files[first], files[end]))
            end++;
        g_ptr_array_add(selects, parquet_select(scan, files + first, end - first));
    }
    bool mixed = any_cells && selects->len > 0;
    if (mixed || selects->len == 0)
        g_ptr_array_add(selects, cells_select(scan, labelled));

    g_autoptr(GString) sql = g_string_new(NULL);
    append_union(sql, (char *const *)selects->pdata, selects->len);
    return sql_format(mixed ? "(FROM %s ORDER BY " ROW_SQL ")" : "%s", sql->str);
}
