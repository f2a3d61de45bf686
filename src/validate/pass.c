#include "validate/pass.h"

#include "load/names.h"
#include "load/value/type_name.h"
#include "project/code_asset.h"
#include "store/history.h"
#include "validate/saved_columns.h"

const Columns *pass_columns(const Pass *pass, const char *table)
{
    return g_hash_table_lookup(pass->columns, table);
}

/* A pin holds from the next run on, whatever type the column had. Only DuckDB can judge a compound one. */
static void apply_pins(Columns *columns, const LoadOptions *options)
{
    for (int i = 0; i < options->pin_count; i++) {
        const Pin *pin = &options->pins[i];
        g_autofree char *name = name_clean(pin->column);
        FOR_EACH (Column, column, columns)
            if (g_ascii_strcasecmp(column->name, name) == 0 && !type_name_is_compound(pin->type))
                string_set(&column->type, pin->type);
    }
}

/* A preview is later than the last run, which clears it; it counts unless the code is back to what ran. Only
 * a whole-table transform loses columns. */
static Columns *code_columns(Pass *pass, const Asset *asset, Finding *finding)
{
    const TableState *state = states_built(pass->facts->states, asset->name);
    g_autoptr(json_t) note = ledger_get(pass->project->ledger, NOTE_PREVIEWED, asset->name);
    bool ran = state && g_strcmp0(state->fingerprint, asset->fingerprint) == 0;
    bool previewed = note && g_strcmp0(json_get_text(note, "fingerprint"), asset->fingerprint) == 0;
    g_autoptr(Columns) columns =
        columns_from_json(previewed || !ran ? json_object_get(note, "columns") : NULL);
    bool replaced = columns->len && asset->kind == ASSET_TRANSFORM && !asset->incremental;
    finding->outdated = !ran && !previewed;
    finding->rowless = state && !columns->len && state->rows == 0;
    if (state && !replaced)
        FOR_EACH (const Column, column, state->columns)
            if (!columns_find(columns, column->name))
                columns_add(columns, column->name, column->type);
    Columns *saved = columns->len ? NULL : saved_columns_of(pass->saved, asset->name);
    if (saved) {
        g_ptr_array_extend_and_steal(columns, saved);
        *finding = (Finding){finding->concern, .saved = true, .problems = finding->problems};
    }
    if (!asset_is_broken(asset))
        apply_pins(columns, &asset->code->load);
    return columns->len ? g_steal_pointer(&columns) : NULL;
}

/* Of Node arrays: the assets of concern, each in the one after those of all that it needs. */
static GPtrArray *levels_of(const Pass *pass)
{
    const GPtrArray *nodes = pass->facts->graph->nodes;
    GPtrArray *levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autofree guint *depths = g_new0(guint, nodes->len);
    FOR_EACH (Node, node, nodes) {
        if (!pass->findings[node->index].concern)
            continue;
        FOR_EACH (const Node, need, node->needs)
            depths[node->index] = MAX(depths[node->index], depths[need->index] + 1);
        while (levels->len <= depths[node->index])
            g_ptr_array_add(levels, g_ptr_array_new());
        g_ptr_array_add(levels->pdata[depths[node->index]], node);
    }
    return levels;
}

static bool is_ready(const Pass *pass, const Asset *asset)
{
    FOR_EACH_STRING (table, asset->inputs)
        if (!pass_columns(pass, table))
            return false;
    return asset->sql && asset->fingerprint;
}

/* Where the engine is not asked or gives no answer, it is as with code: only a run has told. */
static Columns *engine_asset_columns(Pass *pass, const Asset *asset, Finding *finding)
{
    bool asks = pass->engines && asset->engine && is_ready(pass, asset);
    Columns *columns = asks ? engine_binder_select(pass->engines, asset, finding->problems) : NULL;
    finding->bound = columns != NULL;
    if (columns || problems_first_error(finding->problems))
        return columns;
    const TableState *state = states_built(pass->facts->states, asset->name);
    finding->outdated = state && g_strcmp0(state->fingerprint, asset->fingerprint) != 0;
    columns = state ? columns_copy(state->columns) : saved_columns_of(pass->saved, asset->name);
    finding->saved = columns && !state;
    return columns;
}

/* Finds the columns of all in one level that has no fault. */
static void find_columns(Pass *pass, const GPtrArray *level)
{
    g_autoptr(GPtrArray) unbound = g_ptr_array_new();
    FOR_EACH (const Node, node, level) {
        const Asset *asset = node->asset;
        Finding *finding = &pass->findings[node->index];
        finding->problems = problems_new();
        bool is_sql = asset->kind == ASSET_SQL;
        Columns *columns = is_sql                         ? bind_cache_get(pass->cache, asset)
                           : asset->kind == ASSET_ENGINE  ? engine_asset_columns(pass, asset, finding)
                           : asset->kind == ASSET_PUBLISH ? NULL
                                                          : code_columns(pass, asset, finding);
        finding->cached = is_sql && columns;
        if (columns)
            g_hash_table_insert(pass->columns, g_strdup(asset->name), columns);
        else if (is_sql && is_ready(pass, asset))
            g_ptr_array_add(unbound, (gpointer)asset);
    }
    binder_add_all(pass->binder, unbound);
}

/* A history keeps the columns that its table has lost. */
static void add_history_columns(Pass *pass, const Asset *asset)
{
    const Columns *own = pass_columns(pass, asset->name);
    if (!asset->history || !own)
        return;
    char *name = history_name(asset->name);
    const TableState *stored = states_built(pass->facts->states, name);
    Columns *columns = history_columns(own);
    if (stored) {
        FOR_EACH (const Column, column, stored->columns)
            if (!columns_find(columns, column->name))
                columns_add(columns, column->name, column->type);
    }
    g_hash_table_insert(pass->columns, name, columns);
}

void pass_find_columns(Pass *pass)
{
    g_autoptr(GPtrArray) levels = levels_of(pass);
    FOR_EACH (const GPtrArray, level, levels) {
        find_columns(pass, level);
        FOR_EACH (const Node, node, level)
            add_history_columns(pass, node->asset);
    }
}
