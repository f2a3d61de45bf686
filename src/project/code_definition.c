#include "project/code_definition.h"

CodeDefinition *code_definition_new(const json_t *lines, const json_t *sources)
{
    CodeDefinition *code = g_new(CodeDefinition, 1);
    *code = (CodeDefinition){
        .cursor.lookback_ms = -1,
        .files = strings_copy(NULL),
        .new_rows_inputs = strings_copy(NULL),
        .whole_inputs = strings_copy(NULL),
        .lines = json_deep_copy(lines),
        .sources = json_deep_copy(sources),
    };
    return code;
}

void code_definition_free(CodeDefinition *code)
{
    load_options_clear(&code->load);
    publish_options_clear(&code->publish);
    g_free(code->cursor.field);
    g_strfreev(code->files);
    g_clear_pointer(&code->database, database_option_free);
    g_strfreev(code->new_rows_inputs);
    g_strfreev(code->whole_inputs);
    g_strfreev(code->watch);
    json_decref(code->lines);
    json_decref(code->sources);
    g_free(code->unpruned_fingerprint);
    g_free(code);
}

int code_option_line(const Asset *asset, const char *option)
{
    return option_line(asset->code ? asset->code->lines : NULL, option);
}

bool code_was_edited(const Asset *asset, const char *fingerprint)
{
    return !strings_contain(WORDS(asset->fingerprint, asset->code->unpruned_fingerprint), fingerprint);
}

bool ingest_merges_fetches(const Asset *asset)
{
    return asset->kind == ASSET_INGEST && asset->incremental && !asset->code->files[0] &&
           (asset->key[0] || asset->key_from_source);
}

bool code_may_follow(const CodeDefinition *code, const char *input)
{
    return code->new_rows_unsure || strings_contain(STRINGS(code->new_rows_inputs), input);
}

bool code_check_watch(const Asset *asset, const Columns *columns, GError **error)
{
    FOR_EACH_STRING (name, asset->code->watch) {
        if (columns_find(columns, name))
            continue;
        g_auto(GStrv) names = columns_names(columns);
        fail(error, PROBLEM_UNKNOWN_INPUT_COLUMN, "`watch` names `%s`, which is not a column of the input",
             name);
        problem_at(*error, asset->file, code_option_line(asset, "watch"), 0);
        return problem_suggest(*error, name, STRINGS(names));
    }
    return true;
}

bool code_is_guarded(const Asset *asset)
{
    return asset->incremental && asset->requests && (!asset->code->budget.stated || asset->code->unmetered);
}
