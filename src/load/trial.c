#include "load/trial.h"

#include "duck/statement.h"
#include "load/cast.h"
#include "load/feed.h"
#include "load/read/parquet.h"
#include "load/read/reader.h"
#include "load/value/infer.h"

/* `select` gives a value as text and then, for an arriving one, its source, row among all, and line. */
static bool find_with_sql(const Trial *trial, const char *select, bool is_text, Misfit *misfit,
                          GError **error)
{
    g_autoptr(Rows) rows = db_query(trial->db, error, "%s LIMIT 1", select);
    if (!rows || !rows_next(rows))
        return rows != NULL;
    size_t length = 0;
    Cell value = {.text = rows_bytes(rows, 0, &length), .kind = is_text ? CELL_STRING : CELL_NESTED};
    value.length = (uint32_t)length;
    *misfit = (Misfit){.excerpt = cell_excerpt(&value)};
    if (rows_width(rows) > 1) {
        misfit->part = trial->parts->pdata[rows_int(rows, 1)];
        misfit->place =
            (Place){misfit->part->number, rows_int(rows, 2) - misfit->part->first_row, rows_int(rows, 3)};
    }
    return true;
}

static Cast cast_of(const Draft *draft, const char *from, const char *to, Fit fit)
{
    return (Cast){from, to, draft->pin ? draft->pin->format : NULL, .lenient = fit != FIT_SAME};
}

static bool try_parquet(const Trial *trial, const Draft *draft, const Tap *tap, const char *type, Fit fit,
                        Misfit *misfit, GError **error)
{
    const char *from = tap->field->type;
    bool may_enter =
        fit == FIT_PINNED || type_may_enter(from, type) || g_str_equal(parquet_column_type(from), type);
    g_autofree char *value = g_strdup_printf("f%d", tap->field->index);
    Cast cast = cast_of(draft, from, type, fit);
    g_autofree char *changes =
        may_enter ? cast_changes_sql(&cast, value) : sql_format("%s IS NOT NULL", value);
    if (!changes || g_str_equal(from, type))
        return true;
    g_autofree char *source = parquet_sql(tap->part);
    g_autofree char *select = sql_format("SELECT %s::VARCHAR, %d, n + %D, 0 FROM %s WHERE %s", value,
                                         tap->part->number, tap->part->first_row - 1, source, changes);
    return find_with_sql(trial, select, g_str_equal(from, "VARCHAR"), misfit, error);
}

static bool try_cells(const Tap *tap, const Conversion *conversion, const Storage *storage, Misfit *misfit,
                      GError **error)
{
    g_autoptr(Reader) reader = reader_open(tap->part, error);
    while (reader && reader_next(reader, error)) {
        const Cell *cell = reader_cell(reader, tap->field);
        if (cell && !cell_store(cell, conversion, storage, NULL, 0)) {
            *misfit = (Misfit){cell_excerpt(cell), tap->part, reader->place};
            break;
        }
    }
    return !*error;
}

/* What SQL is to cast is tried in SQL, on a feed of this column alone. */
static bool try_casting(const Trial *trial, Draft *draft, const char *type, bool as_text, Fit fit,
                        Misfit *misfit, GError **error)
{
    string_set(&draft->type, type);
    draft->fit = fit;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, draft);
    g_autoptr(Feed) feed = feed_new(trial->db, trial->parts, alone, NULL, trial->zone);
    Cast cast = cast_of(draft, as_text ? "VARCHAR" : type, type, fit);
    g_autofree char *changes = cast_changes_sql(&cast, CELLS_FIRST);
    g_autofree char *select = sql_format("SELECT %s::VARCHAR, %s, %s, %s FROM %s WHERE %s", CELLS_FIRST,
                                         CELLS_SOURCE, CELLS_ROW, CELLS_LINE, feed_cells_sql(feed), changes);
    return find_with_sql(trial, select, as_text, misfit, error);
}

bool trial_prepare(Trial *trial, const Draft *draft, const char *type, GError **error)
{
    if (trial->zone || !strstr(type, TIMESTAMPTZ) || draft->profile.count == 0 ||
        profile_all(&draft->profile, HAS_OFFSET))
        return true;
    g_autoptr(Rows) rows = db_query(trial->db, error, "SELECT current_setting('TimeZone')::VARCHAR");
    if (!rows || !rows_next(rows))
        return false;
    g_autofree char *name = rows_text(rows, 0);
    trial->zone = g_time_zone_new_identifier(name);
    return trial->zone ||
           fail(error, PROBLEM_CONFIG_INVALID, "this system has no data for the time zone %s", name);
}

bool trial_arriving(Trial *trial, Draft *draft, const char *type, Fit fit, Misfit *misfit, GError **error)
{
    const Profile *profile = &draft->profile;
    g_autoptr(Storage) storage = storage_of(type);
    if (!trial_prepare(trial, draft, type, error))
        return false;

    bool same_currency =
        !profile->currency || !draft->memory.currency || profile->currency == draft->memory.currency;
    bool proven = fit == FIT_PINNED || (same_currency && profile_proves_fit(profile, storage, fit));
    for (guint i = 0; i < draft->taps->len && !misfit->excerpt; i++) {
        const Tap *tap = draft_tap(draft, i);
        Conversion conversion = draft_conversion(draft, tap, fit, trial->zone);
        if (tap->field->profile.count > 0 &&
            !(tap->field->type ? try_parquet(trial, draft, tap, type, fit, misfit, error)
                               : proven || try_cells(tap, &conversion, storage, misfit, error)))
            return false;
    }
    bool formatted = draft->pin && draft->pin->format;
    if (misfit->excerpt || profile->count == 0 || (!storage->spelled && !formatted))
        return true;
    return try_casting(trial, draft, type, formatted || storage->held == HELD_SPELLED, fit, misfit, error);
}

bool trial_stored(const Trial *trial, const Draft *draft, const char *type, Misfit *misfit, GError **error)
{
    g_autofree char *value = sql_format("%I", draft->name);
    Cast cast = cast_of(draft, draft->stored, type, FIT_PINNED);
    cast.decimal_comma = draft->decimal_comma && g_str_equal(draft->stored, "VARCHAR");
    g_autofree char *changes = cast_changes_sql(&cast, value);
    if (!changes)
        return true;
    g_autofree char *select = sql_format("SELECT %s::VARCHAR FROM %s WHERE %s", value, trial->table, changes);
    return find_with_sql(trial, select, g_str_equal(draft->stored, "VARCHAR"), misfit, error);
}
