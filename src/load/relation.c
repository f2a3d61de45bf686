#include "base/limits.h"
#include "base/suggest.h"
#include "base/words.h"
#include "load/decide.h"
#include "load/feed.h"
#include "load/mapping.h"
#include "load/names.h"
#include "load/read/reader.h"
#include "load/sources.h"
#include "load/style.h"

static bool are_labelled(const GPtrArray *parts)
{
    return parts->len > 0 && ((const Part *)parts->pdata[0])->label;
}

static GPtrArray *stored_drafts(const Loader *loader, const TableState *state, const LoadSpec *spec)
{
    GPtrArray *drafts = g_ptr_array_new_with_free_func((GDestroyNotify)draft_free);
    bool fieldless = true;
    FOR_EACH (const Part, part, loader->parts)
        fieldless &= part->fields->len == 0 && part->rows == 0;
    if (!state->built || (spec->shape == SHAPE_AFRESH && !fieldless))
        return drafts;
    FOR_EACH (const Column, column, state->columns) {
        if (are_labelled(loader->parts) && g_str_equal(column->name, FILE_COLUMN))
            continue;
        Draft *draft = draft_new(column->name);
        draft->memory = memory_recall(state->fields, column->name);
        g_ptr_array_add(drafts, draft);
    }
    return drafts;
}

/* A pin makes its column exist, unless it looks like a slip for another. */
static void attach_pin(GPtrArray *drafts, const Pin *pin, Strings reserved, Problems *warnings)
{
    Draft *draft = drafts_find(drafts, pin->column);
    if (draft) {
        draft->pin = pin;
        return;
    }
    g_auto(GStrv) fed = drafts_fed(drafts);
    g_autofree char *name = name_clean(pin->column);
    g_autofree char *folded = name_fold(name);
    if (*name && !strings_contain(reserved, folded) && !suggest(pin->column, STRINGS(fed))) {
        g_ptr_array_add(drafts, draft = draft_new(name));
        draft->pin = pin;
        return;
    }
    Problem *warning = problems_add(warnings, SEVERITY_WARNING, PROBLEM_UNKNOWN_COLUMN,
                                    "`columns` pins `%s`, which no row has", pin->column);
    problem_hint(warning, "A pin names a column of the table.");
    problem_suggest(warning, pin->column, STRINGS(fed));
}

static void add_key_columns(GPtrArray *drafts, Strings key, Strings reserved)
{
    FOR_EACH_STRING (name, key) {
        const Draft *draft = drafts_find(drafts, name);
        g_autofree char *folded = name_fold(name);
        if (!strings_contain(reserved, folded) && (!draft || g_ascii_strcasecmp(draft->name, name) != 0))
            g_ptr_array_add(drafts, draft_new(name));
    }
}

static GPtrArray *make_drafts(const Loader *loader, const TableState *state, const LoadSpec *spec,
                              Problems *warnings)
{
    const char *reserved[] = {STAMP_COLUMN, are_labelled(loader->parts) ? FILE_COLUMN : NULL, NULL};
    GPtrArray *drafts = stored_drafts(loader, state, spec);
    mapping_add_parts(drafts, loader->parts, reserved, warnings);
    add_key_columns(drafts, spec->key, reserved);
    for (int i = 0; i < loader->options->pin_count; i++)
        attach_pin(drafts, &loader->options->pins[i], reserved, warnings);

    g_autoptr(GHashTable) stored = g_hash_table_new(g_str_hash, g_str_equal);
    if (state->built)
        FOR_EACH (Column, column, state->columns)
            g_hash_table_insert(stored, column->name, column->type);
    FOR_EACH (Draft, draft, drafts) {
        draft->stored = g_strdup(g_hash_table_lookup(stored, draft->name));
        style_settle(draft, loader->parts, &loader->options->csv);
    }
    return drafts;
}

static void describe_columns(Relation *relation, const GPtrArray *drafts, bool labelled)
{
    g_autoptr(GStrvBuilder) absent = g_strv_builder_new();
    FOR_EACH (const Draft, draft, drafts) {
        columns_add(relation->columns, draft->name, draft->type);
        memory_keep(relation->fields, draft->name, &draft->memory);
        if (draft->taps->len == 0)
            g_strv_builder_add(absent, draft->name);
        if (draft->conversion)
            g_hash_table_insert(relation->conversions, g_strdup(draft->name), g_strdup(draft->conversion));
    }
    if (labelled)
        columns_add(relation->columns, FILE_COLUMN, "VARCHAR");
    relation->absent = g_strv_builder_end(absent);
}

static bool require_a_column(const Loader *loader, const GPtrArray *drafts, GError **error)
{
    if (drafts->len > 0 || loader->rows == 0 || are_labelled(loader->parts))
        return true;
    g_autofree char *rows = count_of(loader->rows, "row");
    fail(error, PROBLEM_ROW_NOT_OBJECT, "the code gave %s without any field, and a table needs a column",
         rows);
    return problem_hint(*error,
                        "A field whose value is undefined is left out: check the names that the code reads.");
}

static bool decide_types(Deciding *deciding, const GPtrArray *drafts, GError **error)
{
    if (drafts->len > LIMIT_COLUMNS)
        return fail_too_wide(error, "the table, with the columns of this load,");
    FOR_EACH (Draft, draft, drafts)
        if (!decide_type(deciding, draft, error))
            return false;
    return true;
}

Relation *loader_relation(Loader *loader, Session *session, const TableState *state, const LoadSpec *spec,
                          GError **error)
{
    g_autoptr(Relation) relation = g_new(Relation, 1);
    *relation = (Relation){
        .columns = columns_new(),
        .rows = loader->rows,
        .evolve = spec->shape == SHAPE_EVOLVE,
        .conversions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .fields = json_object(),
        .warnings = problems_new(),
    };
    problems_copy(relation->warnings, loader->notes);
    g_autoptr(GPtrArray) drafts = make_drafts(loader, state, spec, relation->warnings);
    g_autofree char *table = session_table(session, state->name);
    Deciding deciding = {
        .trial = {.db = session->db, .table = table, .parts = loader->parts},
        .session = session,
        .spec = spec,
        .inputs = spec->inputs ? spec->inputs : loader->file_columns,
        .evolve = relation->evolve,
        .warnings = relation->warnings,
    };
    bool decided = require_a_column(loader, drafts, error) && decide_types(&deciding, drafts, error);
    g_autoptr(GTimeZone) zone = deciding.trial.zone;
    if (!decided)
        return NULL;

    describe_columns(relation, drafts, are_labelled(loader->parts));
    relation->reshapes = !state->built || !columns_equal(relation->columns, state->columns);
    relation->feed =
        feed_new(session->db, loader->parts, drafts, spec->raw ? drafts_find(drafts, spec->raw) : NULL, zone);
    if (spec->presence)
        feed_add_presence(relation->feed);
    if (!feed_spread(relation->feed, session->db, error))
        return NULL;
    relation->source = feed_sql(relation->feed, are_labelled(loader->parts));
    return g_steal_pointer(&relation);
}

void relation_free(Relation *relation)
{
    g_clear_pointer(&relation->feed, feed_free);
    g_ptr_array_unref(relation->columns);
    g_ptr_array_unref(relation->warnings);
    g_hash_table_unref(relation->conversions);
    json_decref(relation->fields);
    g_strfreev(relation->absent);
    g_free(relation->source);
    g_free(relation);
}

char *relation_has_sql(const Relation *relation, const char *column)
{
    guint index = 0;
    g_ptr_array_find(relation->columns, columns_find(relation->columns, column), &index);
    return sql_format(PRESENCE_SQL "[%d]", (int)index + 1);
}

int64_t relation_nulls(const Relation *relation, const char *column)
{
    if (are_labelled(feed_parts(relation->feed)) && g_ascii_strcasecmp(column, FILE_COLUMN) == 0)
        return 0;
    const Draft *draft = drafts_find(feed_drafts(relation->feed), column);
    return relation->rows - (draft ? draft->values : 0);
}

/* The first part that has a row without a value in the column, and the column's field in it, if any. */
static const Part *part_with_nulls(const Relation *relation, const Draft *draft, const Field **field)
{
    guint next_tap = 0;
    FOR_EACH (const Part, part, feed_parts(relation->feed)) {
        bool tapped = next_tap < draft->taps->len && draft_tap(draft, next_tap)->part == part;
        *field = tapped ? draft_tap(draft, next_tap++)->field : NULL;
        if (part->rows > (tapped ? (*field)->profile.count : 0))
            return part;
    }
    g_assert_not_reached();
}

static bool fail_null(const Relation *relation, const Draft *draft, ProblemCode code, GError **error)
{
    const Field *field = NULL;
    const Part *part = part_with_nulls(relation, draft, &field);
    g_autofree char *count = count_of(relation->rows - draft->values, "row");
    if (part->format == FORMAT_PARQUET) {
        fail(error, code, "`%s` has no value in %s, first in %s", draft->name, count, part->label);
        return problem_at(*error, part->label, 0, 0);
    }
    g_autoptr(Reader) reader = reader_open(part, error);
    while (reader && reader_next(reader, error) && field && reader_cell(reader, field))
        continue;
    if (!reader || *error)
        return false;
    g_autofree char *place = part_place(part, reader->place);
    if (relation->rows - draft->values == 1)
        fail(error, code, "`%s` has no value in %s", draft->name, place);
    else
        fail(error, code, "`%s` has no value in %s, first in %s", draft->name, count, place);
    return part_locate(part, reader->place, *error);
}

bool relation_require(const Relation *relation, const char *column, ProblemCode code, GError **error)
{
    if (relation_nulls(relation, column) == 0)
        return true;
    const GPtrArray *drafts = feed_drafts(relation->feed);
    const Draft *draft = drafts_find(drafts, column);
    if (draft && draft->taps->len > 0)
        return fail_null(relation, draft, code, error);

    enum {
        NAMES_SHOWN = 20
    };
    g_auto(GStrv) fed = drafts_fed(drafts);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; fed[i] && i <= NAMES_SHOWN; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", i < NAMES_SHOWN ? fed[i] : "…");
    fail(error, code, "no row has a field `%s`", column);
    problem_hint(*error, "The rows have %s.", fed[0] ? names->str : "no fields");
    return problem_suggest(*error, column, STRINGS(fed));
}

TableWrite relation_write(const Relation *relation, Transaction *tx)
{
    json_decref(tx->state->fields);
    tx->state->fields = json_deep_copy(relation->fields);
    problems_copy(tx->warnings, relation->warnings);
    return (TableWrite){
        .source = relation->source,
        .columns = relation->columns,
        .evolve = relation->evolve,
        .conversions = relation->conversions,
        .label = are_labelled(feed_parts(relation->feed)) ? FILE_COLUMN : NULL,
        .json_unordered = true,
    };
}
