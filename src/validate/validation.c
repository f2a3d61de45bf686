#include "validate/validation.h"

#include "base/cancel.h"
#include "duck/statement.h"
#include "project/code_asset.h"
#include "project/sql_asset.h"
#include "sql/explain.h"
#include "sql/place.h"
#include "sql/select.h"
#include "store/history.h"
#include "validate/pass.h"
#include "validate/row_types.h"
#include "validate/saved_columns.h"

static void pass_clear(Pass *pass)
{
    for (guint i = 0; i < pass->facts->graph->nodes->len; i++)
        g_clear_pointer(&pass->findings[i].problems, g_ptr_array_unref);
    bind_cache_close(pass->cache, !selectors_are_given(&pass->scope->selectors));
    json_decref(pass->saved);
    g_free(pass->findings);
    binder_free(pass->binder);
    g_clear_pointer(&pass->engines, engine_binder_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static bool mark_concerns(Pass *pass, GError **error)
{
    const Graph *graph = pass->facts->graph;
    g_autofree bool *asked = selectors_choose(graph, &pass->scope->selectors, error);
    if (!asked)
        return false;
    for (guint i = graph->nodes->len; i-- > 0;) {
        const Node *node = graph->nodes->pdata[i];
        if (asked[i])
            pass->findings[i].concern = CONCERN_ASKED;
        FOR_EACH (const Node, need, node->needs)
            if (pass->findings[i].concern && !pass->findings[need->index].concern)
                pass->findings[need->index].concern = CONCERN_NEEDED;
    }
    return true;
}

static void hint_at_columns(const Pass *pass, Problem *note, const Asset *unknown)
{
    if (pass->scope->strict)
        problem_hint(
            note,
            "Where `%s` has been run or previewed, use `croft validate --save`, and commit " SAVED_COLUMNS_FILE
            ".",
            unknown->name);
    else
        problem_hint(note, "Use `croft preview %s` or `croft run %s`, then validate again.", unknown->name,
                     unknown->name);
}

/* Says so when the reason is an ingest or a transform that has never run. Any other reason has been reported
 * where it lies. */
static bool are_known(Pass *pass, const Node *node, Strings tables)
{
    bool known = true;
    FOR_EACH_STRING (table, tables) {
        const Node *input = graph_find_maker(pass->facts->graph, table);
        if (pass_columns(pass, table))
            continue;
        known = false;
        if (!input || input == node || input->asset->kind == ASSET_SQL ||
            input->asset->kind == ASSET_PUBLISH || asset_is_broken(input->asset) ||
            problems_first_error(pass->findings[input->index].problems))
            continue;
        Problem *note =
            problems_add(pass->findings[node->index].problems, SEVERITY_INFO, PROBLEM_INPUT_NOT_BUILT,
                         "the columns of `%s` are not known yet, so SQL that reads it is not checked", table);
        hint_at_columns(pass, note, input->asset);
        const Place *place = g_hash_table_lookup(node->asset->read_at, table);
        if (place)
            problem_at(note, NULL, place->line, place->column);
    }
    return known;
}

/* A column that edited code last gave with another type, or not at all, may well be right now. */
static void hint_if_outdated(const Pass *pass, Problem *problem, Strings tables)
{
    if (!problem_is(problem, PROBLEM_UNKNOWN_COLUMN) && !problem_is(problem, PROBLEM_SQL_INVALID))
        return;
    FOR_EACH_STRING (table, tables) {
        const Node *node = graph_find_maker(pass->facts->graph, table);
        if (pass->findings[node->index].saved)
            problem_hint(problem,
                         "%s The columns of `%s` are those of " SAVED_COLUMNS_FILE
                         ", which a run of it brings up to date.",
                         problem_fields(problem)->hint, table);
        if (!pass->findings[node->index].outdated)
            continue;
        problem_hint(problem,
                     "%s `%s` has been edited since it ran: `croft preview %s` finds its columns anew.",
                     problem_fields(problem)->hint, table, table);
    }
}

static void take_select_faults(Pass *pass, Db *db, const Node *node, GError **first)
{
    const Asset *asset = node->asset;
    g_autofree char *text = select_text(asset->sql->source);
    g_autoptr(Problems) faults = explain_other_columns(db, text, *first);
    FOR_EACH (Problem, fault, faults)
        problem_locate(fault, asset->file, asset->sql->source);
    g_ptr_array_insert(faults, 0, g_steal_pointer(first));
    FOR_EACH (Problem, fault, faults) {
        if (strings_count(STRINGS(asset->inputs)) == 1 && !problem_is_in_macro(fault))
            explain_with_input(fault, asset->inputs[0], pass_columns(pass, asset->inputs[0]));
        hint_if_outdated(pass, fault, STRINGS(asset->inputs));
    }
    problems_copy(pass->findings[node->index].problems, faults);
}

static bool bind_select(Pass *pass, const Node *node, GError **error)
{
    const Asset *asset = node->asset;
    bool parsed = asset->sql && asset->fingerprint;
    if (!parsed || !are_known(pass, node, STRINGS(asset->inputs)))
        return true;
    Db *db = binder_connect(pass->binder, STRINGS(asset->inputs), error);
    if (!db)
        return false;
    g_autoptr(GError) fault = NULL;
    g_autoptr(BoundSelect) bound = sql_asset_bind_select(asset, db, &fault);
    if (bound)
        g_hash_table_insert(pass->validation->columns, g_strdup(asset->name),
                            g_ptr_array_ref(bound->columns));
    else
        take_select_faults(pass, db, node, &fault);
    return true;
}

/* Edited code often gives a new column and its check together, so there the fault is only a warning. */
static void take_own_fault(Pass *pass, const Node *node, GError **fault)
{
    Finding *finding = &pass->findings[node->index];
    if (finding->rowless && problem_is(*fault, PROBLEM_UNKNOWN_COLUMN)) {
        g_clear_error(fault);
        return;
    }
    Problem *problem = problems_take(finding->problems, fault);
    hint_if_outdated(pass, problem, (const char *[]){node->asset->name, NULL});
    if (finding->outdated)
        problem_fields(problem)->severity = SEVERITY_WARNING;
}

static bool bind_key_and_checks(Pass *pass, const Node *node, GError **error)
{
    const Asset *asset = node->asset;
    const Columns *own = pass_columns(pass, asset->name);
    bool has_code =
        (asset->kind == ASSET_INGEST || asset->kind == ASSET_TRANSFORM) && !asset_is_broken(asset);
    if (!own && has_code && pass->scope->strict && (asset->key[0] || asset->checks->len))
        hint_at_columns(
            pass,
            problems_add(pass->findings[node->index].problems, SEVERITY_INFO, PROBLEM_INPUT_NOT_BUILT,
                         "the columns of `%s` are not known yet, so its key and checks are not checked",
                         asset->name),
            asset);
    if (!own)
        return true;
    g_autoptr(GError) fault = NULL;
    if (!columns_require(own, STRINGS(asset->key), "the key", &fault)) {
        problem_at(fault, NULL, asset->sql ? asset->sql->key_line : code_option_line(asset, "key"), 0);
        take_own_fault(pass, node, &fault);
    }

    g_autoptr(Columns) stored = columns_stamped(own);
    g_autofree char *relation = sql_format("%I", asset->name);
    FOR_EACH (const Check, check, asset->checks) {
        if (!are_known(pass, node, STRINGS(check->tables)))
            continue;
        if (asset->kind == ASSET_ENGINE) {
            if (pass->findings[node->index].bound &&
                !engine_binder_check(pass->engines, asset, check, &fault))
                take_own_fault(pass, node, &fault);
            continue;
        }
        Db *db = NULL;
        if (check->kind == CHECK_EXPRESSION &&
            (!binder_connect(pass->binder, WORDS(asset->name), error) ||
             !(db = binder_connect(pass->binder, STRINGS(check->tables), error))))
            return false;
        if (!check_bind(check, db, relation, stored, &fault))
            take_own_fault(pass, node, &fault);
    }
    return true;
}

/* A description that names no column would never be seen. Code may give the column yet. */
static void check_descriptions(Pass *pass, const Node *node)
{
    const Asset *asset = node->asset;
    const Columns *own = pass_columns(pass, asset->name);
    Finding *finding = &pass->findings[node->index];
    for (guint i = 0; own && !finding->rowless && i < asset->column_notes->len; i++) {
        const ColumnNote *note = asset->column_notes->pdata[i];
        g_autoptr(GError) fault = NULL;
        if (columns_require(own, WORDS(note->column), "a description", &fault))
            continue;
        problem_at(fault, NULL, note->line, 0);
        problems_take_as_warning(finding->problems, &fault);
    }
}

static bool bind(Pass *pass, const Node *node, GError **error)
{
    const Asset *asset = node->asset;
    const Finding *finding = &pass->findings[node->index];
    bool is_sql = asset->kind == ASSET_SQL;
    if (finding->cached)
        return true;
    if (asset->kind == ASSET_ENGINE)
        are_known(pass, node, STRINGS(asset->inputs));
    if ((is_sql && !pass_columns(pass, asset->name) && !bind_select(pass, node, error)) ||
        !bind_key_and_checks(pass, node, error))
        return false;
    if (is_sql && !asset_is_broken(asset) && pass_columns(pass, asset->name) && !finding->problems->len)
        bind_cache_put(pass->cache, asset);
    return true;
}

static void check_watch(Pass *pass, const Node *node)
{
    const Asset *asset = node->asset;
    if (asset->kind != ASSET_TRANSFORM || !asset->incremental || !asset->code->watch)
        return;
    g_autoptr(Columns) columns = columns_new();
    bool certain = true;
    FOR_EACH_STRING (input, asset->inputs) {
        const Node *maker = graph_find_maker(pass->facts->graph, input);
        if (!code_may_follow(asset->code, input))
            continue;
        if (!maker || !pass_columns(pass, input) || pass->findings[maker->index].rowless)
            return;
        certain &= !pass->findings[maker->index].outdated;
        FOR_EACH (const Column, column, pass_columns(pass, input))
            columns_add(columns, column->name, column->type);
    }
    g_autoptr(GError) fault = NULL;
    if (!code_check_watch(asset, columns, &fault))
        problem_fields(problems_take(pass->findings[node->index].problems, &fault))->severity =
            certain ? SEVERITY_ERROR : SEVERITY_WARNING;
}

/* A warning, since a project is often checked where its secrets are not, as in CI. An engine's have been
 * missed already. */
static void check_secrets(const Pass *pass, const Asset *asset, Problems *problems)
{
    FOR_EACH_STRING (name, asset->engine ? NULL : asset->secrets) {
        g_autoptr(GError) missing = NULL;
        if (secrets_require(pass->project->secrets, name, &missing))
            continue;
        Problem *problem = problems_take(problems, &missing);
        problem_fields(problem)->severity = SEVERITY_WARNING;
        if (!problem_fields(problem)->file)
            problem_at(problem, NULL, code_option_line(asset, "secrets"), 0);
    }
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    return problem_fields(*(Problem *const *)a)->line - problem_fields(*(Problem *const *)b)->line;
}

static void promote_if_strict(const Pass *pass, Problems *problems)
{
    FOR_EACH (Problem, problem, problems)
        if (pass->scope->strict && (problem_fields(problem)->severity == SEVERITY_WARNING ||
                                    problem_is(problem, PROBLEM_INPUT_NOT_BUILT)))
            problem_fields(problem)->severity = SEVERITY_ERROR;
}

static void report(Pass *pass, const Node *node)
{
    const Asset *asset = node->asset;
    Finding *finding = &pass->findings[node->index];
    problems_copy(finding->problems, asset->problems);
    promote_if_strict(pass, finding->problems);
    check_secrets(pass, asset, finding->problems);
    if (!asset_is_broken(asset)) {
        g_autoptr(Verdict) verdict = verdict_new(pass->facts, asset);
        problems_copy(finding->problems, verdict->problems);
    }
    g_ptr_array_sort(finding->problems, compare_lines);
    FOR_EACH (Problem, problem, finding->problems) {
        problem_attribute(problem, asset->name, asset->file);
        problem_fields(problem)->exit = EXIT_INVALID;
        if (finding->concern == CONCERN_ASKED || problem_fields(problem)->severity != SEVERITY_WARNING)
            g_ptr_array_add(pass->validation->problems, g_error_copy(problem));
    }
    if (finding->concern == CONCERN_ASKED)
        g_ptr_array_add(pass->validation->nodes, (gpointer)node);
}

static bool was_reported(const Pass *pass, const Problem *fault)
{
    const ProblemFields *place = problem_fields(fault);
    FOR_EACH (const Problem, problem, pass->validation->problems)
        if (g_strcmp0(problem_fields(problem)->file, place->file) == 0 &&
            problem_fields(problem)->line == place->line)
            return true;
    return false;
}

/* A macro that no asset calls is there for queries, and is checked as far as it can be without arguments. */
static bool check_macros(Pass *pass, GError **error)
{
    const Library *library = pass->project->library;
    problems_copy(pass->validation->problems, library->problems);
    g_auto(GStrv) names = sorted_keys(library->macros);
    FOR_EACH_STRING (name, names) {
        g_autoptr(GError) fault = NULL;
        const Select *macro = select_of_macro(library, library_macro(library, name), &fault);
        bool known = macro != NULL;
        FOR_EACH_STRING (table, macro ? macro->tables : NULL)
            known &= pass_columns(pass, table) != NULL;
        Db *db = known ? binder_connect(pass->binder, STRINGS(macro->tables), error) : NULL;
        if (known && !db)
            return false;
        if (known)
            prelude_run(&macro->prelude, db, &fault);
        if (fault && !was_reported(pass, fault))
            problem_fields(problems_take(pass->validation->problems, &fault))->exit = EXIT_INVALID;
    }
    return true;
}

Validation *validation_new(Project *project, const Facts *facts, const ValidationScope *scope, GError **error)
{
    const GPtrArray *nodes = facts->graph->nodes;
    g_autoptr(Validation) validation = g_new0(Validation, 1);
    validation->graph = facts->graph;
    validation->states = facts->states;
    validation->nodes = g_ptr_array_new();
    validation->columns =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    validation->problems = problems_new();
    g_autoptr(GError) damaged = NULL;
    g_auto(Pass)
        pass = {.project = project,
                .facts = facts,
                .validation = validation,
                .columns = validation->columns,
                .findings = g_new0(Finding, nodes->len),
                .binder = binder_new(project, validation->columns),
                .engines = scope->asks_engines ? engine_binder_new(project, validation->columns) : NULL,
                .scope = scope,
                .saved = saved_columns_load(project, &damaged),
                .cache = bind_cache_open(project, validation->columns)};
    if (damaged)
        problems_take(validation->problems, &damaged);
    if (!mark_concerns(&pass, error))
        return NULL;

    pass_find_columns(&pass);
    FOR_EACH (const Node, node, nodes) {
        if (!pass.findings[node->index].concern)
            continue;
        if (!bind(&pass, node, error))
            return NULL;
        check_descriptions(&pass, node);
        check_watch(&pass, node);
        report(&pass, node);
    }
    if (!strings_count(scope->selectors.include) && !check_macros(&pass, error))
        return NULL;
    return cancel_check(project->cancel, error) ? g_steal_pointer(&validation) : NULL;
}

void validation_free(Validation *validation)
{
    g_ptr_array_unref(validation->nodes);
    g_hash_table_unref(validation->columns);
    g_ptr_array_unref(validation->problems);
    g_free(validation);
}

bool validation_write_types(const Validation *validation, const Project *project, GError **error)
{
    FOR_EACH (const Node, node, validation->graph->nodes) {
        const Asset *asset = node->asset;
        const Columns *columns = g_hash_table_lookup(validation->columns, asset->name);
        bool read_by_code = asset->kind == ASSET_INGEST;
        FOR_EACH (const Node, reader, node->readers)
            read_by_code |= reader->asset->kind == ASSET_TRANSFORM;
        if (read_by_code && columns && !asset_is_broken(asset) &&
            !row_types_write(project, asset->name, columns,
                             asset_key(asset, states_built(validation->states, asset->name)), error))
            return false;
        g_autofree char *history = asset->history ? history_name(asset->name) : NULL;
        const Columns *versions = history ? g_hash_table_lookup(validation->columns, history) : NULL;
        if (read_by_code && versions && !row_types_write(project, history, versions, NULL, error))
            return false;
    }
    return row_types_install(project, error);
}
