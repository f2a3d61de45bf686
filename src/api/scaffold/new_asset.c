#include "api/scaffold/new_asset.h"

#include "api/scaffold/template.h"
#include "base/file.h"
#include "load/names.h"
#include "sql/vocabulary.h"

#include <sys/stat.h>

void new_asset_clear(NewAsset *new_asset)
{
    g_free(new_asset->file);
    g_free(new_asset->secret);
    g_free(new_asset->source);
    g_free(new_asset->cursor);
}

static int64_t edited_ns(const NewAsset *new_asset, const Asset *asset)
{
    g_autofree char *path = g_build_filename(new_asset->project->root, asset->file, NULL);
    return file_modified_ns(path);
}

static bool has_error(const Validation *validation, const Asset *asset)
{
    FOR_EACH (const Problem, problem, validation->problems) {
        const ProblemFields *fields = problem_fields(problem);
        if (fields->severity == SEVERITY_ERROR && g_strcmp0(fields->asset, asset->name) == 0)
            return true;
    }
    return false;
}

static Strings key_of(const NewAsset *new_asset, const Asset *asset)
{
    return asset_key(asset, states_built(new_asset->facts->states, asset->name));
}

/* Of the assets that can run, the one whose file changed last; NULL when there is none. An asset that already
 * reads the new name cannot run yet, so no cycle can come of this. */
static const Asset *latest_asset(const NewAsset *new_asset, bool keyed)
{
    const Graph *graph = new_asset->facts->graph;
    g_autofree bool *blocked = g_new0(bool, graph->nodes->len);
    const Asset *latest = NULL;
    FOR_EACH (const Node, node, graph->nodes) {
        blocked[node->index] = has_error(new_asset->validation, node->asset);
        FOR_EACH (const Node, need, node->needs)
            blocked[node->index] |= blocked[need->index];
        if (!blocked[node->index] && node->asset->kind != ASSET_PUBLISH &&
            (!keyed || key_of(new_asset, node->asset)[0]) &&
            (!latest || edited_ns(new_asset, node->asset) >= edited_ns(new_asset, latest)))
            latest = node->asset;
    }
    return latest;
}

/* The input's key, spelt as its table spells it. */
static GStrv input_key(const NewAsset *new_asset)
{
    const Columns *columns = g_hash_table_lookup(new_asset->validation->columns, new_asset->input->name);
    GStrv key = strings_copy(key_of(new_asset, new_asset->input));
    for (char **name = key; columns && *name; name++) {
        const Column *column = columns_find(columns, *name);
        if (column)
            string_set(name, column->name);
    }
    return key;
}

static bool is_identifier(const char *name)
{
    return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name, G_REGEX_DOLLAR_ENDONLY, 0);
}

static char *sql_name(const char *name)
{
    return is_identifier(name) && !word_is_reserved(name) ? g_strdup(name) : sql_format("%I", name);
}

char *new_asset_sql(NewAsset *new_asset)
{
    const Asset *input = new_asset->input = latest_asset(new_asset, false);
    if (!input)
        return template_fill("templates/new/sql_first.sql", NULL);
    if (!key_of(new_asset, input)[0]) {
        const TableState *state = states_built(new_asset->facts->states, input->name);
        const char *least = state && state->rows == 0 ? "0" : "1";
        return template_fill("templates/new/sql_keyless.sql", WORDS("input", input->name, "least", least));
    }

    /* _file is left out of an SQL asset's output, so as part of a key it needs another name. */
    g_auto(GStrv) key = input_key(new_asset);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_STRING (column, key) {
        g_autofree char *name = sql_name(g_str_equal(column, FILE_COLUMN) ? "source_file" : column);
        sql_item(names, ", ", "%s", name);
    }
    const char *columns = strings_contain(STRINGS(key), FILE_COLUMN) ? FILE_COLUMN " AS source_file, *" : "*";
    return template_fill("templates/new/sql.sql",
                         WORDS("input", input->name, "key", names->str, "columns", columns));
}

/* A column name like `wanted`, which loads unchanged and is not among `taken`; it is added to them. */
static char *unused_name(const char *wanted, GStrv *taken)
{
    g_autofree char *clean = name_clean(wanted);
    const char *stem = clean[strspn(clean, "_")] ? clean + strspn(clean, "_") : "key";
    for (int number = 1;; number++) {
        g_autofree char *name = number == 1 ? g_strdup(stem) : g_strdup_printf("%s_%d", stem, number);
        g_autofree char *folded = name_fold(name);
        if (!strings_contain(STRINGS(*taken), folded)) {
            strings_add(taken, folded);
            return g_steal_pointer(&name);
        }
    }
}

static char *per_row_transform(const NewAsset *new_asset)
{
    g_auto(GStrv) key = input_key(new_asset);
    g_auto(GStrv) taken = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    FOR_EACH_STRING (column, key) {
        g_autofree char *name = unused_name(column, &taken);
        g_autofree char *name_text = typescript_string(name);
        g_autofree char *column_text = typescript_string(column);
        sql_item(names, ", ", "%s", name_text);
        sql_item(fields, ", ", "%s: ", is_identifier(name) ? name : name_text);
        sql_append(fields, is_identifier(column) ? "row.%s" : "row[%s]",
                   is_identifier(column) ? column : column_text);
    }
    g_autofree char *key_option = sql_format(key[1] ? "[%s]" : "%s", names->str);
    g_autofree char *result = unused_name("label", &taken);
    g_autofree char *path = new_asset->batch ? g_strdup_printf("templates/new/batch_%s.ts", new_asset->batch)
                                             : g_strdup("templates/new/transform.ts");
    return template_fill(path, WORDS("name", new_asset->name, "input", new_asset->input->name, "key",
                                     key_option, "fields", fields->str, "result", result));
}

char *new_asset_transform(NewAsset *new_asset)
{
    new_asset->input = latest_asset(new_asset, true);
    if (new_asset->batch) {
        bool openai = g_str_equal(new_asset->batch, "openai");
        new_asset->secret = g_strdup(openai ? "OPENAI_API_KEY" : "ANTHROPIC_API_KEY");
        new_asset->package = openai ? "openai" : "@anthropic-ai/sdk";
        return new_asset->input ? per_row_transform(new_asset) : NULL;
    }
    if (new_asset->input)
        return per_row_transform(new_asset);
    new_asset->input = latest_asset(new_asset, false);
    g_autofree char *inputs = new_asset->input ? typescript_string(new_asset->input->name) : g_strdup("");
    return template_fill("templates/new/transform_whole.ts", WORDS("inputs", inputs));
}

/* The file of that name under files/, or else the one to put there. */
static char *data_file(const NewAsset *new_asset)
{
    FOR_EACH_STRING (ending, WORDS("csv", "tsv", "json", "ndjson", "parquet")) {
        FOR_EACH_STRING (packing, WORDS("", ".gz")) {
            g_autofree char *file = g_strdup_printf("files/%s.%s%s", new_asset->name, ending, packing);
            g_autofree char *path = g_build_filename(new_asset->project->root, file, NULL);
            if (file_exists(path))
                return g_steal_pointer(&file);
        }
    }
    return g_strdup_printf("files/%s.csv", new_asset->name);
}

char *new_asset_file(NewAsset *new_asset)
{
    new_asset->file = data_file(new_asset);
    return template_fill("templates/new/file.ts", WORDS("file", new_asset->file));
}

char *new_asset_api(NewAsset *new_asset)
{
    g_autofree char *upper = g_ascii_strup(new_asset->name, -1);
    new_asset->secret = g_strconcat(upper, "_TOKEN", NULL);
    g_autofree char *path = g_strdup_printf("templates/new/paging_%s.txt", new_asset->pagination);
    g_autofree char *paging = g_strchomp(template_fill(path, NULL));
    return template_fill("templates/new/api.ts",
                         WORDS("name", new_asset->name, "secret", new_asset->secret, "paging", paging));
}
