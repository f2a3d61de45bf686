#include "run/publish/database.h"

#include "base/fault.h"
#include "base/file.h"
#include "run/host/host.h"
#include "run/publish/export_lines.h"
#include "store/change_log.h"

#define ROWS_FILE "rows.copy"
#define KEYS_FILE "keys.copy" /* of the rows to delete first; only there when changes are sent */

static char *scratch_path(const Publication *publication, const char *name)
{
    return g_build_filename(publication->step->scratch, name, NULL);
}

static bool log_has_changes(const Publication *publication)
{
    const TableState *previous = publication->previous, *input = publication->input;
    if (!previous || !json_object_get(previous->input_stamps, input->name))
        return false;
    g_auto(GStrv) key = json_get_strings(previous->source, "key");
    int64_t version = json_get_int(previous->inputs, input->name);
    bool same = json_get_text(previous->source, "version") &&
                strings_equal(STRINGS(key), STRINGS(input->key)) &&
                columns_equal(previous->columns, publication->columns) &&
                g_strcmp0(previous->timezone, publication->step->project->config->timezone) == 0;
    return same && input->tamper == TAMPER_NONE &&
           (version == input->version || change_log_reaches(input, version));
}

static bool export_rows(Publication *publication, Db *db, const char *rows, int64_t *count, GError **error)
{
    Strings key = STRINGS(publication->input->key);
    g_autofree char *ordered = key[0] ? sql_format("%s ORDER BY %N", rows, key) : g_strdup(rows);
    g_autofree char *path = scratch_path(publication, ROWS_FILE);
    return export_lines(db, publication->columns, ordered, path, count, error);
}

/* Leaves `*done` false if a table without a key has lost rows: nothing would find them in the copy. */
static bool export_changes(Publication *publication, Session *session, bool *done, GError **error)
{
    const TableState *input = publication->input;
    Strings key = STRINGS(input->key);
    int64_t since_us = json_get_int(publication->previous->input_stamps, input->name);
    g_autoptr(Columns) key_columns = columns_new();
    FOR_EACH_STRING (name, key)
        columns_add(key_columns, name, columns_find(input->columns, name)->type);
    g_autofree char *was_sent =
        sql_format(LOG_EVENT " = " EVENT_REMOVED " AND " LOG_AT " > %D AND " STAMP_COLUMN
                             " <= make_timestamptz(%D::BIGINT)",
                   since_us, since_us);
    g_autofree char *select = change_log_select(session, input, key_columns, was_sent);
    g_autofree char *removed = sql_format("(%s)", select);
    g_autofree char *arrived = sql_format("(FROM %s WHERE " STAMP_COLUMN " > make_timestamptz(%D::BIGINT))",
                                          publication->table, since_us);
    g_autofree char *keys = scratch_path(publication, KEYS_FILE);

    WriteCounts *counts = &publication->counts;
    int64_t removals = 0, arrivals = 0;
    bool counted =
        key[0] ? export_lines(session->db, key_columns, removed, keys, &removals, error) &&
                     db_count(session->db, &counts->updated, error,
                              "SELECT count(*) FROM %s SEMI JOIN %s USING (%N)", removed, arrived, key)
               : db_count(session->db, &removals, error, "SELECT count(*) FROM %s", removed);
    if (!counted || (!key[0] && removals))
        return counted;
    if (!export_rows(publication, session->db, arrived, &arrivals, error))
        return false;
    counts->added = arrivals - counts->updated;
    counts->deleted = removals - counts->updated;
    counts->unchanged = input->rows - arrivals;
    return *done = true;
}

/* Both servers round a time to the microsecond, and say nothing. */
static bool check_nanoseconds(const Publication *publication, Db *db, GError **error)
{
    FOR_EACH (const Column, column, publication->columns) {
        if (!g_str_equal(column->type, "TIMESTAMP_NS") || publication->options->database->path)
            continue;
        g_autoptr(Rows) rows = db_query(
            db, error, "SELECT %I::VARCHAR FROM %s WHERE isfinite(%I) AND epoch_ns(%I) %% 1000 <> 0 LIMIT 1",
            column->name, publication->table, column->name, column->name);
        if (!rows)
            return false;
        if (!rows_next(rows))
            continue;
        g_autofree char *value = rows_text(rows, 0);
        fail(error, PROBLEM_PUBLISH_VALUE_UNFIT, "the database would round %s, a value of the column `%s`",
             value, column->name);
        problem_detail(*error, "column", json_text(column->name));
        return problem_hint(*error,
                            "Cast the column to TIMESTAMP or VARCHAR in an SQL asset, and publish that.");
    }
    return true;
}

static bool prepare(Publication *publication, Session *session, GError **error)
{
    bool changes = false;
    publication->counts = (WriteCounts){0};
    if (!host_check_secrets(publication->step, error) ||
        !check_nanoseconds(publication, session->db, error) ||
        (log_has_changes(publication) && !export_changes(publication, session, &changes, error)))
        return false;
    publication->changes_only = changes;
    return changes ||
           export_rows(publication, session->db, publication->table, &publication->counts.added, error);
}

/* PublishJob in runtime/database/publish.ts. */
static json_t *job_of(const Publication *publication, const char *version)
{
    const Step *step = publication->step;
    Strings key = STRINGS(publication->input->key);
    json_t *places = json_array();
    FOR_EACH_STRING (name, key) {
        guint place = 0;
        g_ptr_array_find(publication->columns, columns_find(publication->columns, name), &place);
        json_array_append_new(places, json_integer(place));
    }
    g_autofree char *rows = scratch_path(publication, ROWS_FILE),
                    *keys = scratch_path(publication, KEYS_FILE);
    return json_pack("{s:o, s:o, s:o, s:s, s:s*, s:b, s:s, s:s, s:s*, s:b}",              //
                     "database", database_option_to_json(publication->options->database), //
                     "columns", export_lines_columns(publication->columns),               //
                     "key", places,                                                       //
                     "rows", rows,                                                        //
                     "keys", publication->changes_only && key[0] ? keys : NULL,           //
                     "changesOnly", publication->changes_only,                            //
                     "owner", step->asset->name,                                          //
                     "version", version,                                                  //
                     "lastVersion", json_get_text(step->state->source, "version"),        //
                     "takesOver", step->named && step->run->options.rebuild);
}

static bool await_worker(Publication *publication, const json_t *job, GError **error)
{
    g_autoptr(Host) host = host_start(publication->step, job, NULL, error);
    for (const json_t *message; host && host_next(host, &message, error);) {
        if (!message)
            return true;
        if (g_str_equal(json_get_text(message, "type"), "needsAll"))
            publication->needs_all = true;
        else if (fault_point("publish.commit", error))
            host_answer(host, message, NULL);
        else
            return false;
    }
    return false;
}

static bool deliver(Publication *publication, GError **error)
{
    Step *step = publication->step;
    const WriteCounts *counts = &publication->counts;
    g_autofree char *version = g_uuid_string_random();
    g_autoptr(json_t) job = job_of(publication, version);
    step->result.metrics.expected = counts->added + counts->updated;
    if (!await_worker(publication, job, error)) {
        bool connecting = json_get_bool(problem_fields(*error)->details, "connecting");
        if (!connecting && json_get_bool(problem_fields(*error)->details, "transient"))
            problem_effect(*error,
                           "The copy has all of this write or none of it, and the next run brings it level.");
        return !problem_fields(*error)->file &&
               problem_at(*error, step->asset->file,
                          code_option_line(step->asset, connecting ? "database" : "table"), 0);
    }
    step->result.metrics.rows_in = counts->added + counts->updated;
    json_object_update_new(publication->receipt,
                           json_pack("{s:s, s:o}", "version", version, "key",
                                     json_from_strings(STRINGS(publication->input->key))));
    step_log(step, publication->needs_all      ? "the copy is not as it was left, so it needs all rows"
                   : publication->changes_only ? "sent the changed rows"
                                               : "sent all rows");
    return true;
}

static bool is_lost(const Project *project, const PublishOptions *options, const json_t *receipt)
{
    (void)receipt;
    const char *file = options->database->path;
    g_autofree char *path = file ? g_canonicalize_filename(file, project->root) : NULL;
    return path && !file_exists(path);
}

const Destination DATABASE_DESTINATION = {.prepare = prepare, .deliver = deliver, .is_lost = is_lost};
