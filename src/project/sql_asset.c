/* A description is {description, columns, key, keyLine, maxAgeMs, checks: [{text, blocking, line}], inputs:
 * {table: [line, column]}, fingerprint, aggregates, macros, variables, problems}, and on an engine what
 * project/engine_description.h adds. What is empty is left out, since every command reads them all. */
#include "project/sql_asset.h"

#include "base/parallel.h"
#include "project/engine_description.h"
#include "sql/header.h"
#include "sql/select.h"

enum {
    FEWEST_PER_THREAD = 32
};

static void sql_definition_free(gpointer data)
{
    SqlDefinition *sql = data;
    g_free(sql->source);
    prelude_clear(&sql->prelude);
    g_strfreev(sql->outside);
    g_free(sql);
}

static void append(json_t *description, const char *list, json_t *item)
{
    if (!json_object_get(description, list))
        json_object_set_new(description, list, json_array());
    json_array_append_new(json_object_get(description, list), item);
}

static void describe_header(json_t *description, const Header *header)
{
    if (header->description)
        json_object_set_new(description, "description", json_text(header->description));
    if (json_array_size(header->columns))
        json_object_set(description, "columns", header->columns);
    if (header->max_age_ms)
        json_object_set_new(description, "maxAgeMs", json_integer(header->max_age_ms));
    if (header->key_line) {
        json_object_set_new(description, "key", json_from_strings(STRINGS(header->key)));
        json_object_set_new(description, "keyLine", json_integer(header->key_line));
    }
    if (header->history_line)
        json_object_set_new(description, "historyLine", json_integer(header->history_line));
    FOR_EACH (const HeaderCheck, check, header->checks)
        append(description, "checks",
               json_pack("{s:s, s:b, s:i}", "text", check->text, "blocking", check->blocking, "line",
                         check->line));
}

static void describe_select(json_t *description, const Select *select, const char *source, Problems *problems)
{
    json_t *inputs = json_object();
    for (guint i = 0; i < select->offsets->len; i++) {
        int offset = g_array_index(select->offsets, int, i);
        Place place = offset < 0 ? (Place){0} : place_of(source, (size_t)offset);
        json_object_set_new(inputs, select->tables[i], json_pack("[i, i]", place.line, place.column));
    }
    json_object_set_new(description, "inputs", inputs);
    if (select->fingerprint)
        json_object_set_new(description, "fingerprint", json_string(select->fingerprint));
    prelude_save(&select->prelude, description);
    if (select->aggregates)
        json_object_set_new(description, "aggregates", json_true());
    if (select->volatile_call) {
        Problem *warning = problems_add(problems, SEVERITY_WARNING, PROBLEM_VOLATILE_SQL,
                                        "%s freezes at the last rebuild, and no run follows it as it changes",
                                        select->volatile_call);
        problem_offset(warning, select->volatile_offset);
        problem_locate(warning, NULL, source);
    }
    if (select->stamp_comparison) {
        Problem *warning = problems_add(
            problems, SEVERITY_WARNING, PROBLEM_STAMP_COMPARED,
            "%s compares `_loaded_at` too, so rows that were written at different times never match",
            select->stamp_comparison);
        problem_offset(warning, select->stamp_offset);
        problem_locate(warning, NULL, source);
    }
}

/* `job` is NULL for an asset on an engine. */
static json_t *describe(const char *source, const Header *header, SelectJob *job, const Library *library)
{
    json_t *description = json_object();
    describe_header(description, header);
    if (job) {
        g_autoptr(Select) select = job->select;
        g_autoptr(Problems) faults = job->problems;
        g_assert(faults);
        FOR_EACH (Problem, fault, faults)
            problem_locate(fault, NULL, source);
        problems_copy(header->problems, faults);
        if (select)
            describe_select(description, select, source, header->problems);
    } else {
        engine_asset_describe(description, header, source, library);
    }
    FOR_EACH (const Problem, problem, header->problems)
        append(description, "problems", problem_to_json(problem));
    return description;
}

typedef struct {
    Duck *duck;
    const Library *library;
    Strings sources;
    json_t **descriptions;
    GError **errors; /* by share */
} DescribeJob;

static void describe_share(int share, guint start, guint end, void *data)
{
    const DescribeJob *job = data;
    g_autofree SelectJob *selects = g_new0(SelectJob, end - start);
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func((GDestroyNotify)header_free);
    guint local = 0;
    for (guint i = start; i < end; i++) {
        Header *header = header_parse(job->sources[i]);
        g_ptr_array_add(headers, header);
        if (!header->engine.text)
            selects[local++].sql = job->sources[i];
    }
    g_autoptr(Db) db = local ? db_connect(job->duck, &job->errors[share]) : NULL;
    if (local && (!db || !select_parse_all(db, job->library, selects, local, &job->errors[share])))
        return;
    SelectJob *next = selects;
    FOR_EACH (const Header, header, headers)
        job->descriptions[start + header_index] = describe(job->sources[start + header_index], header,
                                                           header->engine.text ? NULL : next++, job->library);
}

json_t *sql_describe(Duck *duck, const Library *library, Strings sources, GError **error)
{
    guint count = (guint)strings_count(sources);
    int threads = duck_threads(duck);
    g_autofree json_t **described = g_new0(json_t *, count);
    g_autofree GError **errors = g_new0(GError *, (size_t)threads);
    parallel_shares(count, threads, FEWEST_PER_THREAD, describe_share,
                    &(DescribeJob){duck, library, sources, described, errors});
    g_autoptr(json_t) descriptions = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(descriptions, described[i]);
    for (int i = 0; i < threads; i++) {
        if (!*error)
            *error = g_steal_pointer(&errors[i]);
        g_clear_error(&errors[i]);
    }
    return *error ? NULL : g_steal_pointer(&descriptions);
}

Asset *sql_asset_new(const char *name, const char *file, const char *source, const Library *library,
                     const json_t *description)
{
    Asset *asset = asset_new(name, file, json_object_get(description, "engine") ? ASSET_ENGINE : ASSET_SQL);
    asset->description = g_strdup(json_get_text(description, "description"));
    asset->fingerprint = g_strdup(json_get_text(description, "fingerprint"));
    g_strfreev(asset->key);
    asset->key = json_get_strings(description, "key");
    asset->max_age_ms = json_get_int(description, "maxAgeMs");
    asset->free_definition = sql_definition_free;
    asset->sql = g_new(SqlDefinition, 1);
    *asset->sql =
        (SqlDefinition){json_get_bool(description, "aggregates"),  g_strdup(source),
                        (int)json_get_int(description, "keyLine"), prelude_load(library, description),
                        json_get_strings(description, "outside"),  json_get_int(description, "timeoutMs")};

    FOR_EACH_JSON (column, json_object_get(description, "columns"))
        asset_describe_column(asset, json_get_text(column, "name"), json_get_text(column, "description"),
                              (int)json_get_int(column, "line"));
    FOR_EACH_MEMBER (table, place, json_object_get(description, "inputs")) {
        strings_add(&asset->inputs, table);
        asset_note_read(asset, table,
                        (Place){(int)json_integer_value(json_array_get(place, 0)),
                                (int)json_integer_value(json_array_get(place, 1))});
    }
    asset_add_problems(asset, json_object_get(description, "problems"));
    if (asset->kind == ASSET_SQL && json_get_int(description, "historyLine"))
        asset_keep_history(asset, (int)json_get_int(description, "historyLine"));
    return asset;
}

json_t *sql_description_checks(const json_t *description)
{
    json_t *checks = json_object_get(description, "checks");
    return checks ? json_incref(checks) : json_array();
}
