#include "project/engine_asset.h"

#include "engine/scan.h"
#include "project/discovery.h"
#include "project/engines.h"
#include "project/sql_asset.h"
#include "sql/token.h"

/* Under its full name, the graph would not know of it, and another environment would read the main one's. */
static void refuse_prefixed_assets(Asset *asset, const json_t *description, const Config *config,
                                   const GPtrArray *files)
{
    g_autofree char *main_schema = g_strdup(asset->engine->schema);
    if (config->environment)
        main_schema[strlen(main_schema) - strlen(config->environment) - 1] = '\0';
    FOR_EACH_STRING (table, asset->sql->outside) {
        g_autofree char *name = engine_name_within(table, asset->engine->catalog, main_schema);
        FOR_EACH (const AssetFile, file, files) {
            if (g_strcmp0(file->name, name) != 0)
                continue;
            Problem *problem = problems_add(asset->problems, SEVERITY_ERROR, PROBLEM_CATALOG_PREFIX,
                                            "`%s` is the table of the asset `%s`", table, name);
            problem_at(problem, NULL, (int)json_get_int(json_object_get(description, "outsideAt"), table), 0);
        }
    }
}

void engine_asset_configure(Asset *asset, const json_t *description, const Config *config,
                            const GPtrArray *files)
{
    g_autoptr(GError) fault = NULL;
    const char *schedule = json_get_text(description, "schedule");
    if (schedule && !(asset->schedule = schedule_parse(schedule, &fault)))
        problem_at(problems_take(asset->problems, &fault), NULL,
                   (int)json_get_int(description, "scheduleLine"), 0);
    g_autofree char *name = g_ascii_strdown(json_get_text(description, "engine"), -1);
    if (!(asset->engine = engines_require(config->engines, name, PROBLEM_ASSET_INVALID, &fault))) {
        problem_at(problems_take(asset->problems, &fault), NULL, (int)json_get_int(description, "engineLine"),
                   0);
        return;
    }
    strings_replace(&asset->secrets, engine_secrets(asset->engine));
    refuse_prefixed_assets(asset, description, config, files);
}

Engine *project_engine(const Project *project, EngineSettings settings, GError **error)
{
    const EngineConfig *config = settings.config;
    g_auto(GStrv) secrets = engine_secrets(config);
    FOR_EACH_STRING (name, secrets)
        if (!secrets_require(project->secrets, name, error))
            return NULL;
    settings.url = *config->url == '$' ? secrets_get(project->secrets, config->url + 1) : config->url;
    settings.token = config->token ? secrets_get(project->secrets, config->token) : NULL;
    settings.root = project->root;
    settings.timezone = project->config->timezone;
    settings.scratch = settings.scratch ? settings.scratch : project->scratch;
    settings.timeout_ms = settings.timeout_ms ? settings.timeout_ms : config->timeout_ms;
    settings.cancel = project->cancel;
    return engine_open(&settings);
}

/* The name is the one that stands at the problem's place, after any qualifiers. */
static char *name_at(const char *source, const Problem *problem)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    const ProblemFields *fields = problem_fields(problem);
    const char *line =
        fields->line >= 1 && fields->line <= strings_count(STRINGS(lines)) ? lines[fields->line - 1] : "";
    Token token =
        token_first(g_utf8_offset_to_pointer(line, CLAMP(fields->column - 1, 0, g_utf8_strlen(line, -1))));
    while (token_is(token_first(token.end), "."))
        token = token_first(token_first(token.end).end);
    return token_name(token);
}

void engine_asset_explain(const Asset *asset, Engine *engine, GHashTable *columns, Problem *problem)
{
    g_autofree char *name =
        problem_is(problem, PROBLEM_UNKNOWN_COLUMN) ? name_at(asset->sql->source, problem) : NULL;
    if (!name)
        return;
    g_auto(GStrv) tables = strings_copy(STRINGS(asset->inputs));
    FOR_EACH_STRING (table, asset->sql->outside)
        strings_add(&tables, table);
    g_auto(GStrv) candidates = NULL;
    FOR_EACH_STRING (table, tables) {
        g_autoptr(GError) left_out = NULL;
        Columns *known = columns ? g_hash_table_lookup(columns, table) : NULL;
        g_autoptr(Columns) own = known ? g_ptr_array_ref(known) : engine_columns(engine, table, &left_out);
        for (guint i = 0; own && i < own->len; i++)
            strings_add(&candidates, ((const Column *)own->pdata[i])->name);
    }
    if (asset->sql->outside[0])
        problem_hint(problem, "`croft query --engine %s 'DESCRIBE %s'` lists a table's columns.",
                     asset->engine->name, asset->sql->outside[0]);
    problem_suggest(problem, name, STRINGS(candidates));
}
