#include "api/profile.h"

#include "api/copies.h"
#include "api/edit.h"
#include "api/query/sample.h"
#include "duck/type.h"

enum {
    BINS = 20,
    COMMON_VALUES = 5,
    FEW_VALUES = 8,
    EXACT_ROWS = 1000 * 1000, /* past which distinct values are estimated, in constant memory */
};

typedef struct {
    Db *db;
    const Secrets *secrets;
    const char *table;
    bool exact;
} Profiler;

/* Where the values of a type lie on an axis. */
typedef struct {
    const char *position; /* SQL over `value`; NULL if the type has no distances */
    bool is_whole; /* each bin must then span as many whole numbers, or even values would look uneven */
} Axis;

static Axis axis_of(const Type *type)
{
    if (type->shape != TYPE_SCALAR)
        return (Axis){0};
    if (g_str_equal(type->name, "DATE"))
        return (Axis){"epoch(value) / 86400", true};
    if (g_str_has_suffix(type->name, "INT") || g_str_has_suffix(type->name, "INTEGER"))
        return (Axis){"value::DOUBLE", true};
    if (g_str_has_prefix(type->name, "TIMESTAMP"))
        return (Axis){"epoch(value)", false};
    /* Halving keeps the width of the widest range finite. */
    bool is_number = strings_contain(WORDS("DECIMAL", "DOUBLE", "FLOAT"), type->name);
    return (Axis){is_number ? "value::DOUBLE / 2" : NULL, false};
}

static json_t *take_rows(const Profiler *profiler, const char *select, int limit, GError **error)
{
    g_autoptr(json_t) sample = sample_take(profiler->db, select, limit, profiler->secrets, error);
    return json_incref(json_object_get(sample, "rows"));
}

static json_t *count_bins(const Profiler *profiler, const char *values, Axis axis, GError **error)
{
    g_autofree char *width =
        sql_format(axis.is_whole ? "ceil((max(x) - min(x) + 1) / %d)" : "(max(x) - min(x)) / %d", BINS);
    g_autoptr(Rows) rows =
        db_query(profiler->db, error,
                 "WITH points AS NOT MATERIALIZED (FROM (SELECT %s AS x FROM %s) WHERE isfinite(x))"
                 "SELECT least(floor(if(width > 0, (x - low) / width, 0)), %d)::INTEGER AS bin, count(*)"
                 " FROM points, (SELECT min(x) AS low, %s AS width FROM points) GROUP BY bin ORDER BY bin",
                 axis.position, values, BINS - 1, width);
    if (!rows)
        return NULL;
    json_t *bins = json_array();
    while (rows_next(rows)) {
        while ((int64_t)json_array_size(bins) < rows_int(rows, 0))
            json_array_append_new(bins, json_integer(0));
        json_array_append_new(bins, json_integer(rows_int(rows, 1)));
    }
    return bins;
}

/* In a large table, the candidates come from a sketch and only they are counted. */
static json_t *find_common(const Profiler *profiler, const char *values, GError **error)
{
    g_autofree char *among =
        profiler->exact
            ? g_strdup("IS NOT NULL")
            : sql_format("IN (SELECT unnest(approx_top_k(value, %d)) FROM %s)", COMMON_VALUES, values);
    g_autofree char *select = sql_format(
        "SELECT value, count(*) AS \"rows\" FROM %s WHERE value %s GROUP BY value ORDER BY 2 DESC, 1 LIMIT %d",
        values, among, COMMON_VALUES);
    return take_rows(profiler, select, COMMON_VALUES, error);
}

static json_t *profile_column(const Profiler *profiler, const Column *column, GError **error)
{
    g_autoptr(Type) type = type_parse(column->type);
    bool ordered =
        type->shape == TYPE_SCALAR && !strings_contain(WORDS("JSON", "VARIANT", "GEOMETRY"), type->name);
    g_autofree char *values = sql_format("(SELECT %I%s AS value FROM %s)", column->name,
                                         ordered ? "" : "::VARCHAR", profiler->table);
    g_autofree char *select = sql_format(
        "SELECT count(*) - count(value) AS \"nulls\", %s AS \"distinct\", %s FROM %s",
        profiler->exact ? "count(DISTINCT value)" : "least(approx_count_distinct(value), count(value))",
        ordered ? "min(value) AS min, max(value) AS max" : "NULL AS min, NULL AS max", values);
    g_autoptr(json_t) summary = take_rows(profiler, select, 1, error);
    json_t *profile = json_array_get(summary, 0);
    if (!profile)
        return NULL;
    Axis axis = json_get_int(profile, "distinct") > FEW_VALUES ? axis_of(type) : (Axis){0};
    json_t *distribution =
        axis.position ? count_bins(profiler, values, axis, error) : find_common(profiler, values, error);
    if (!distribution)
        return NULL;
    json_object_set_new(profile, axis.position ? "bins" : "common", distribution);
    json_object_set_new(profile, "name", json_text(column->name));
    json_object_set_new(profile, "type", json_text(column->type));
    return json_incref(profile);
}

bool api_profile(Operation *op, const char *asset, GError **error)
{
    ProjectSnapshot *snapshot = snapshot_to_read(op, error);
    if (!snapshot || !edit_require_rows(op, snapshot->facts.states, asset, error))
        return false;
    copies_warn_of_outdated(op->problems, snapshot->facts.states, WORDS(asset));
    g_autoptr(Session) session = session_open(op->project->warehouse, ACCESS_READ, error);
    g_autofree char *table = session ? session_table(session, asset) : NULL;
    g_autofree char *select = session ? sql_format("SELECT * FROM %s", table) : NULL;
    g_autoptr(Columns) columns = session ? db_describe(session->db, select, error) : NULL;
    int64_t rows = 0;
    if (!columns || !db_count(session->db, &rows, error, "SELECT count(*) FROM %s", table))
        return false;

    Profiler profiler = {session->db, op->project->secrets, table, .exact = rows <= EXACT_ROWS};
    g_autoptr(json_t) profiles = json_array();
    FOR_EACH (const Column, column, columns)
        if (json_array_append_new(profiles, profile_column(&profiler, column, error)) != 0)
            return false;
    operation_set(op, "rows", json_integer(rows));
    operation_set(op, "distinctExact", json_boolean(profiler.exact));
    operation_set(op, "columns", json_incref(profiles));
    return true;
}
