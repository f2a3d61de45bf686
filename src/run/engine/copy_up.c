#include "run/engine/copy_up.h"

#include "base/fault.h"
#include "base/words.h"
#include "project/placement.h"
#include "run/engine/tables.h"
#include "store/change_log.h"

typedef enum {
    SEND_NOTHING,
    SEND_CHANGES,
    SEND_ALL,
} Sending;

typedef struct {
    Step *step;
    Engine *engine;
    const EngineConfig *config;
    const char *name;
    char *record_name, *path;
    json_t *versions; /* has the copy's, before it is written */
    bool too_wide;    /* for the engine to apply changes to it */

    /* As the warehouse had them when the file was written. */
    TableState *input;
    Sending sending;
    Columns *columns; /* of the file */
    int64_t rows;
    int64_t writes; /* as in Placement */
} CopyUp;

static void copy_up_clear(CopyUp *copy)
{
    g_free(copy->record_name);
    g_free(copy->path);
    json_decref(copy->versions);
    g_clear_pointer(&copy->input, state_unref);
    g_clear_pointer(&copy->columns, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CopyUp, copy_up_clear)

bool require_copyable(const EngineConfig *config, const char *table, int64_t rows, GError **error)
{
    if (rows <= config->max_copy_rows)
        return true;
    g_autofree char *count = count_of(rows, "row"), *most = count_text(config->max_copy_rows);
    fail(error, PROBLEM_LIMIT_EXCEEDED,
         "%s of `%s` would cross to or from the engine `%s`, and its maxCopyRows is %s", count, table,
         config->name, most);
    return problem_hint(
        *error, "Make the table smaller before it crosses, keep its reader on the same side, or raise "
                "`maxCopyRows` in croft.json.");
}

static Sending choose_sending(const CopyUp *copy, const TableState *record)
{
    const TableState *input = copy->input;
    const char *version = json_get_text(copy->versions, copy->name);
    bool as_left = version && state_is_in(record, copy->config) &&
                   g_strcmp0(version, placement_of(record).version) == 0 &&
                   json_object_get(record->inputs, copy->name) && input->tamper == TAMPER_NONE &&
                   columns_equal(record->columns, input->columns) &&
                   strings_equal(STRINGS(record->key), STRINGS(input->key));
    int64_t sent = json_get_int(record->inputs, copy->name);
    if (as_left && sent == input->version)
        return SEND_NOTHING;
    return as_left && !copy->too_wide && change_log_reaches(input, sent) ? SEND_CHANGES : SEND_ALL;
}

/* The rows that the log has are gone. Those that are there and may be mistaken for one of them are gone and
 * sent again, which also brings a new _file to a row that has kept its stamp. */
static char *changes_sql(Session *session, const TableState *input, int64_t since_us)
{
    Strings key = STRINGS(input->key);
    g_autoptr(GString) identity = g_string_new(key[0] ? NULL : STAMP_COLUMN);
    g_autoptr(GString) of_gone = g_string_new(NULL);
    FOR_EACH (const Column, column, input->columns) {
        bool in_key = false;
        FOR_EACH_STRING (name, key)
            in_key |= columns_find(input->columns, name) == column;
        if (key[0] ? in_key : !g_str_equal(column->name, FILE_COLUMN))
            sql_item(identity, ", ", "%I", column->name);
        sql_append(of_gone, in_key || !key[0] ? "%I, " : "NULL AS %I, ", column->name);
    }
    g_autofree char *was_sent = sql_format(STAMP_COLUMN " <= make_timestamptz(%D::BIGINT)", since_us);
    g_autofree char *logged_since = sql_format(LOG_AT " > %D AND %s", since_us, was_sent);
    g_autofree char *logged = change_log_select(session, input, input->columns, logged_since);
    g_autofree char *table = session_table(session, input->name);
    return sql_format("(WITH _logged AS (%s),"
                      "      _alike AS (FROM %s WHERE %s AND hash(%s) IN (SELECT hash(%s) FROM _logged))"
                      " SELECT *, false AS " GONE_COLUMN " FROM (FROM %s WHERE NOT %s UNION ALL FROM _alike)"
                      " UNION ALL SELECT %s" STAMP_COLUMN ", true FROM (FROM _logged UNION ALL FROM _alike))",
                      logged, table, was_sent, identity->str, identity->str, table, was_sent, of_gone->str);
}

static bool export_rows(CopyUp *copy, Session *session, const TableState *record, GError **error)
{
    const TableState *input = copy->input;
    bool changes = copy->sending == SEND_CHANGES;
    g_autofree char *relation =
        changes ? changes_sql(session, input, json_get_int(record->input_stamps, copy->name))
                : session_table(session, copy->name);
    copy->columns = columns_stamped(input->columns);
    if (changes)
        columns_add(copy->columns, GONE_COLUMN, "BOOLEAN");
    copy->rows = input->rows;
    int64_t lines = 0;
    return (!changes || db_count(session->db, &copy->rows, error,
                                 "SELECT max(n) FROM (SELECT count(*) AS n FROM %s GROUP BY " GONE_COLUMN ")",
                                 relation)) &&
           require_copyable(copy->config, copy->name, copy->rows, error) &&
           engine_export(session->db, copy->columns, relation, copy->path, &lines, error);
}

/* A preview leaves the real copy alone, and reads it only if it is current. */
static bool prepare(CopyUp *copy, GError **error)
{
    const Target *target = copy->step->target;
    g_autoptr(Session) session = session_open(target->warehouse, ACCESS_READ, error);
    if (!session || !session_freeze(session, error))
        return false;
    copy->input = session_state(session, copy->name);
    if (!copy->input->built || copy->input->tamper > TAMPER_ROWS) {
        fail(error, PROBLEM_OUT_OF_BAND_CHANGE, "the table `%s` is not as croft built it", copy->name);
        return problem_hint(*error, "`croft status` says what a run of `%s` will do about it.", copy->name);
    }
    g_autoptr(TableState) record =
        (target->baseline ? session_base_state : session_state)(session, copy->record_name);
    g_autoptr(TableState) own = session_own_state(session, copy->name);
    copy->sending = choose_sending(copy, record);
    copy->writes = placement_of(record).writes;
    if (target->baseline && (own->built || copy->sending == SEND_CHANGES))
        copy->sending = SEND_ALL;
    return copy->sending == SEND_NOTHING || export_rows(copy, session, record, error);
}

static bool record_copy(const CopyUp *copy, int64_t writes, GError **error)
{
    g_autoptr(json_t) versions = engine_versions(copy->engine, WORDS(copy->name), error);
    g_autoptr(Session) session = versions && fault_point("engine.copied", error)
                                     ? session_open(copy->step->target->warehouse, ACCESS_WRITE, error)
                                     : NULL;
    g_autoptr(Transaction) tx = session ? transaction_begin(session, copy->record_name, error) : NULL;
    if (!tx)
        return false;
    TableState *record = state_unbuilt(tx->stored);
    transaction_set_state(tx, record);
    g_ptr_array_extend_and_steal(record->columns, columns_copy(copy->input->columns));
    strings_replace(&record->key, strings_copy(STRINGS(copy->input->key)));
    json_object_set_new(record->inputs, copy->name, json_integer(copy->input->version));
    json_object_set_new(record->input_stamps, copy->name, json_integer(copy->input->stamp_us));
    const EngineConfig *config = copy->config;
    json_object_update_new(record->source, placement_to_json(&(Placement){
                                               config->name, config->catalog, config->schema,
                                               json_get_text(versions, copy->name), .writes = writes}));
    return transaction_commit(tx, error);
}

static bool write_copy(const CopyUp *copy, GError **error)
{
    g_autofree char *staged = staged_table_name(copy->name);
    EngineTable table = {copy->name, copy->input->columns, STRINGS(copy->input->key)};
    bool exists = json_get_text(copy->versions, copy->name) != NULL, changes = copy->sending == SEND_CHANGES;
    bool written = engine_import(copy->engine, staged, copy->columns, copy->path, error) &&
                   fault_point("engine.imported", error) &&
                   (!exists || require_still_own(copy->engine, copy->config, copy->name, error)) &&
                   (changes ? engine_apply(copy->engine, &table, staged, error)
                            : engine_replace(copy->engine, copy->name, exists, staged, error));
    if (!written || changes)
        engine_discard(copy->engine, staged);
    int64_t writes = copy->writes + 1;
    return written && maintain_if_due(copy->step, copy->engine, copy->name, &writes, error) &&
           record_copy(copy, writes, error);
}

static bool send_rows(CopyUp *copy, GHashTable *moved, GError **error)
{
    Step *step = copy->step;
    if (!prepare(copy, error))
        return false;
    if (copy->sending == SEND_NOTHING)
        return true;
    g_autofree char *rows = count_of(copy->rows, copy->sending == SEND_ALL ? "row" : "changed row");
    step_log(step, "copying %s of %s up", rows, copy->name);
    if (step->target->durable)
        return write_copy(copy, error);
    char *table = preview_table_name(step->asset->name, copy->name);
    g_hash_table_insert(moved, g_strdup(copy->name), table);
    return engine_import(copy->engine, table, copy->columns, copy->path, error);
}

static bool copy_up(CopyUp *copy, const json_t *listed, GHashTable *moved, GError **error)
{
    g_autoptr(Lock) lock = require_own_table(copy->config, listed, copy->name, error)
                               ? project_wait_for_asset(copy->step->project, copy->record_name, error)
                               : NULL;
    if (!lock || !(copy->versions = engine_versions(copy->engine, WORDS(copy->name), error)))
        return false;
    if (send_rows(copy, moved, error))
        return true;
    if (copy->sending != SEND_CHANGES || !engine_found_too_wide(*error))
        return false;
    g_clear_error(error);
    g_clear_pointer(&copy->input, state_unref);
    g_clear_pointer(&copy->columns, g_ptr_array_unref);
    copy->too_wide = true;
    return send_rows(copy, moved, error);
}

bool copy_inputs_up(Step *step, Engine *engine, const json_t *listed, GHashTable *moved, GError **error)
{
    const Asset *asset = step->asset;
    g_autoptr(States) states = warehouse_states(step->target->warehouse, error);
    g_autoptr(States) own = states ? warehouse_own_states(step->target->warehouse, error) : NULL;
    if (!own || !step_scratch(step, error))
        return false;
    g_auto(GStrv) tables = asset_tables_read(asset);
    FOR_EACH_STRING (name, tables) {
        if (state_is_in(states_built(states, name), asset->engine)) {
            if (step->target->baseline && states_built(own, name))
                g_hash_table_insert(moved, g_strdup(name), preview_table_name(name, name));
            continue;
        }
        g_auto(CopyUp) copy = {step,
                               engine,
                               asset->engine,
                               name,
                               copy_state_name(name, asset->engine->name),
                               .path = g_build_filename(step->scratch, "copy", NULL)};
        if (copy_up(&copy, listed, moved, error))
            continue;
        problem_at(*error, NULL, 0, 0);
        const Place *place = g_hash_table_lookup(asset->read_at, name);
        if (!problem_is(*error, PROBLEM_ENGINE_VALUE_UNFIT) && !problem_is(*error, PROBLEM_LIMIT_EXCEEDED))
            return false;
        if (problem_is(*error, PROBLEM_ENGINE_VALUE_UNFIT))
            problem_reword(*error, "`%s` cannot be copied to the engine: %s", name, (*error)->message);
        return place && problem_at(*error, asset->file, place->line, place->column);
    }
    return true;
}
