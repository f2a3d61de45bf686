#include "load/feed.h"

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
    SPREAD_ROWS_MIN = 2 * ROW_GROUP_ROWS,
    SPREAD_ROW_BYTES_MAX = 64 << 10,
};

/* Where the cells of one field go. */
typedef struct {
    const Draft *draft; /* NULL for nowhere */
    guint column;
    Conversion conversion;
} Route;

struct Feed {
    GPtrArray *parts;
    GPtrArray *drafts;
    const Draft *raw;
    GTimeZone *zone;
    GPtrArray *routes; /* for each part, a Route for each field */
    guint presence;    /* its column, which is the last; 0 for none */
    ScanTable table;
    Scan *scan;
    ParallelScan *spread; /* stands in for the scan; may be NULL */
};

typedef struct {
    const Feed *feed;
    guint next_part;
    int64_t first_row; /* to read of the next part */
    Reader *reader;
} Cursor;

static int64_t rows_of_cells(const Part *part)
{
    return part->format == FORMAT_PARQUET ? 0 : part->rows;
}

static void *cursor_open(void *feed, int64_t row)
{
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){.feed = feed, .first_row = row};
    FOR_EACH (const Part, part, cursor->feed->parts) {
        if (cursor->first_row < rows_of_cells(part))
            break;
        cursor->first_row -= rows_of_cells(part);
        cursor->next_part++;
    }
    return cursor;
}

static void cursor_close(void *data)
{
    Cursor *cursor = data;
    g_clear_pointer(&cursor->reader, reader_free);
    g_free(cursor);
}

static inline bool cursor_next(Cursor *cursor, GError **error)
{
    while (!cursor->reader || G_UNLIKELY(!reader_next(cursor->reader, error))) {
        g_clear_pointer(&cursor->reader, reader_free);
        if (*error || cursor->next_part == cursor->feed->parts->len)
            return false;
        const Part *part = cursor->feed->parts->pdata[cursor->next_part++];
        if (rows_of_cells(part) > 0 && !(cursor->reader = reader_open_at(part, cursor->first_row, error)))
            return false;
        cursor->first_row = 0;
    }
    return true;
}

/* Only a pinned type is not known beforehand to hold all values. The search for the first that it does not
 * hold starts at the top, since other threads may not have come to theirs yet. */
static bool refuse_cell(const Feed *feed, const Part *part, GError **error)
{
    Cursor cursor = {.feed = feed};
    while (cursor_next(&cursor, error)) {
        const Reader *reader = cursor.reader;
        const Route *routes = feed->routes->pdata[cursor.next_part - 1];
        for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
            const Route *route = &routes[cell->field];
            if (!route->draft || !route->draft->pin ||
                cell_store(cell, &route->conversion, feed->table.storages->pdata[route->column], NULL, 0))
                continue;
            g_autoptr(Reader) last = cursor.reader;
            g_auto(Misfit) misfit = {cell_excerpt(cell), last->part, last->place};
            return part_check_unchanged(last->part, error) && fail_pin(error, route->draft, &misfit);
        }
    }
    return !*error && fail_changed(part, error);
}

static void store_raw(const Cell *cell, Vector *vector, size_t row)
{
    Cell sent = *cell;
    sent.kind = cell->kind == CELL_LOOSE ? CELL_STRING : cell->kind;
    cell_store(&sent, &(Conversion){.fit = FIT_STORED}, vector->storage, vector, row);
}

static void store_presence(const Feed *feed, const Reader *reader, Vector *vector, size_t row)
{
    const Route *routes = feed->routes->pdata[reader->part->number];
    size_t first = vector_set_list(vector, row, feed->drafts->len);
    FOR_EACH (const Field, field, reader->part->fields)
        if (routes[field_index].draft && reader_has_field(reader, field))
            vector_set_whole(vector->members, first + routes[field_index].column - COLUMN_FIRST, true);
}

static inline bool store_row(const Cursor *cursor, Vector *const *vectors, size_t row, size_t *bytes,
                             GError **error)
{
    const Reader *reader = cursor->reader;
    const Route *routes = cursor->feed->routes->pdata[cursor->next_part - 1];
    for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
        const Route *route = &routes[cell->field];
        Vector *vector = route->draft ? vectors[route->column] : NULL;
        if (vector && G_UNLIKELY(!cell_store(cell, &route->conversion, vector->storage, vector, row)))
            return refuse_cell(cursor->feed, reader->part, error);
        if (vectors[COLUMN_RAW] && route->draft && route->draft == cursor->feed->raw)
            store_raw(cell, vectors[COLUMN_RAW], row);
        *bytes += cell->length;
    }
    if (vectors[COLUMN_SOURCE])
        vector_set_whole(vectors[COLUMN_SOURCE], row, reader->part->number);
    if (vectors[COLUMN_ROW])
        vector_set_whole(vectors[COLUMN_ROW], row, reader->part->first_row + reader->place.row);
    if (vectors[COLUMN_LINE])
        vector_set_whole(vectors[COLUMN_LINE], row, reader->place.line);
    if (cursor->feed->presence && vectors[cursor->feed->presence])
        store_presence(cursor->feed, reader, vectors[cursor->feed->presence], row);
    return true;
}

static bool cursor_fill(void *data, Vector *const *vectors, size_t *rows, GError **error)
{
    Cursor *cursor = data;
    size_t most_bytes = cursor->feed->spread ? SIZE_MAX : CHUNK_BYTES;
    size_t row = 0;
    for (size_t bytes = 0; row < *rows && bytes < most_bytes && cursor_next(cursor, error); row++)
        if (!store_row(cursor, vectors, row, &bytes, error))
            return false;
    *rows = row;
    /* This cursor may never come to the end of the part, where its reader would check. */
    return !*error && (!cursor->reader || part_check_unchanged(cursor->reader->part, error));
}

static const char *format_of(const Draft *draft)
{
    return draft->pin ? draft->pin->format : NULL;
}

static void add_column(Feed *feed, const char *type)
{
    Storage *storage = storage_of(type);
    storage->label = g_strdup_printf("c%u", feed->table.storages->len);
    g_ptr_array_add(feed->table.storages, storage);
}

static void add_routes(Feed *feed, const Draft *draft)
{
    for (guint i = 0; i < draft->taps->len; i++) {
        const Tap *tap = draft_tap(draft, i);
        Route *routes = feed->routes->pdata[tap->part->number];
        routes[tap->field->index] =
            (Route){draft, feed->table.storages->len, draft_conversion(draft, tap, draft->fit, feed->zone)};
    }
    add_column(feed, format_of(draft) ? "VARCHAR" : draft->type);
}

Feed *feed_new(Db *db, GPtrArray *parts, GPtrArray *drafts, const Draft *raw, GTimeZone *zone)
{
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){
        .parts = g_ptr_array_copy(parts, NULL, NULL),
        .drafts = g_ptr_array_ref(drafts),
        .raw = raw,
        .zone = zone ? g_time_zone_ref(zone) : NULL,
        .routes = g_ptr_array_new_with_free_func(g_free),
        .table = {g_ptr_array_new_with_free_func((GDestroyNotify)storage_free), .data = feed,
                  .open = cursor_open, .close = cursor_close, .fill = cursor_fill},
    };
    g_ptr_array_set_free_func(feed->parts, NULL);
    FOR_EACH (const Part, part, parts) {
        g_ptr_array_add(feed->routes, g_new0(Route, part->fields->len));
        feed->table.rows += rows_of_cells(part);
    }
    for (int column = 0; column < COLUMN_FIRST; column++)
        add_column(feed, column == COLUMN_RAW ? "JSON" : "BIGINT");
    FOR_EACH (const Draft, draft, drafts)
        add_routes(feed, draft);
    feed->scan = scan_new(db, &feed->table);
    return feed;
}

void feed_free(Feed *feed)
{
    scan_free(feed->scan);
    g_clear_pointer(&feed->spread, parallel_scan_free);
    g_ptr_array_unref(feed->table.storages);
    g_ptr_array_unref(feed->routes);
    g_ptr_array_unref(feed->drafts);
    g_ptr_array_unref(feed->parts);
    g_clear_pointer(&feed->zone, g_time_zone_unref);
    g_free(feed);
}

const GPtrArray *feed_drafts(const Feed *feed)
{
    return feed->drafts;
}

const GPtrArray *feed_parts(const Feed *feed)
{
    return feed->parts;
}

const char *feed_cells_sql(const Feed *feed)
{
    return scan_sql(feed->scan);
}

void feed_add_presence(Feed *feed)
{
    feed->presence = feed->table.storages->len;
    add_column(feed, "BOOLEAN[]");
}

bool feed_spread(Feed *feed, Db *db, GError **error)
{
    if (feed->table.rows < SPREAD_ROWS_MIN)
        return true;
    FOR_EACH (const Part, part, feed->parts)
        if (part->longest_row > SPREAD_ROW_BYTES_MAX ||
            (rows_of_cells(part) > MARK_ROWS && !part->marks->len))
            return true;
    feed->spread = parallel_scan_new(db, &feed->table, error);
    return feed->spread != NULL;
}

/* `index` is SQL that counts the parts from 0. */
static char *label_sql(const Part *const *parts, guint count, const char *index)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        sql_item(labels, ", ", "%L", parts[i]->label);
    return count == 1 ? g_strdup(labels->str) : sql_format("[%s][%s + 1]", labels->str, index);
}

static char *cells_select(const Feed *feed, bool labelled)
{
    GString *sql = g_string_new("SELECT ");
    FOR_EACH (const Draft, draft, feed->drafts) {
        const Storage *storage = feed->table.storages->pdata[COLUMN_FIRST + draft_index];
        bool as_text = storage->held == HELD_SPELLED || format_of(draft);
        g_autofree char *column = g_strdup_printf("c%u", COLUMN_FIRST + draft_index);
        g_autofree char *value = cast_sql(
            &(Cast){as_text ? "VARCHAR" : draft->type, draft->type, .format = format_of(draft)}, column);
        sql_append(sql, "%s AS %I, ", value, draft->name);
    }
    if (feed->presence)
        sql_append(sql, "s.c%d AS " PRESENCE_SQL ", ", (int)feed->presence);
    if (labelled) {
        g_autofree char *label =
            label_sql((const Part *const *)feed->parts->pdata, feed->parts->len, CELLS_SOURCE);
        sql_append(sql, "%s AS %I, ", label, FILE_COLUMN);
    }
    sql_append(sql, "s.c%d AS %s, s.c%d AS %s, s.c%d::VARCHAR AS %s FROM %s AS s", COLUMN_SOURCE, SOURCE_SQL,
               COLUMN_ROW, ROW_SQL, COLUMN_RAW, RAW_SQL,
               feed->spread ? parallel_scan_sql(feed->spread) : scan_sql(feed->scan));
    return g_string_free(sql, FALSE);
}

/* Every row of a Parquet file has all of its fields. */
static void append_presence(GString *sql, const Feed *feed, const Field *const *fields)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint column = COLUMN_FIRST; column < feed->presence; column++)
        sql_item(list, ", ", fields[column] ? "true" : "NULL");
    sql_append(sql, "[%s]::BOOLEAN[] AS " PRESENCE_SQL ", ", list->str);
}

static char *parquet_select(const Feed *feed, const Part *const *parts, guint count)
{
    const Part *part = parts[0];
    g_autofree const Field **fields = g_new0(const Field *, feed->table.storages->len);
    const Route *routes = feed->routes->pdata[part->number];
    g_autofree char *raw = g_strdup("NULL");
    FOR_EACH (const Field, field, part->fields) {
        fields[routes[field_index].column] = field;
        if (feed->raw && routes[field_index].draft == feed->raw) {
            g_free(raw);
            raw = sql_format("to_json(f%d)", field->index);
        }
    }

    GString *sql = g_string_new("SELECT ");
    FOR_EACH (const Draft, draft, feed->drafts) {
        const Field *field = fields[COLUMN_FIRST + draft_index];
        g_autofree char *column =
            field && field->profile.count > 0 ? g_strdup_printf("f%d", field->index) : NULL;
        g_autofree char *value =
            column ? cast_sql(&(Cast){field->type, draft->type, .format = format_of(draft)}, column)
                   : sql_format("CAST(NULL AS %s)", draft->type);
        sql_append(sql, "%s AS %I, ", value, draft->name);
    }
    if (feed->presence)
        append_presence(sql, feed, fields);
    g_autofree char *source = parquet_series_sql(parts, count);
    g_autofree char *label = label_sql(parts, count, "file");
    sql_append(sql, "%s AS %I, file + %d AS %s, n + %D AS %s, %s::VARCHAR AS %s FROM %s", label, FILE_COLUMN,
               part->number, SOURCE_SQL, part->first_row - 1, ROW_SQL, raw, RAW_SQL, source);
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

char *feed_sql(const Feed *feed, bool labelled)
{
    g_autoptr(GPtrArray) selects = g_ptr_array_new_with_free_func(g_free);
    const Part *const *parts = (const Part *const *)feed->parts->pdata;
    bool any_cells = false;
    for (guint first = 0, end = 1; first < feed->parts->len; first = end++) {
        any_cells |= parts[first]->format != FORMAT_PARQUET;
        if (parts[first]->format != FORMAT_PARQUET)
            continue;
        while (end < feed->parts->len && parquet_can_follow(parts[first], parts[end]))
            end++;
        g_ptr_array_add(selects, parquet_select(feed, parts + first, end - first));
    }
    bool mixed = any_cells && selects->len > 0;
    if (mixed || selects->len == 0)
        g_ptr_array_add(selects, cells_select(feed, labelled));

    g_autoptr(GString) sql = g_string_new(NULL);
    append_union(sql, (char *const *)selects->pdata, selects->len);
    return sql_format(mixed ? "(FROM %s ORDER BY " ROW_SQL ")" : "%s", sql->str);
}
