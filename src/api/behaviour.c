#include "api/behaviour.h"

#include "base/units.h"
#include "base/words.h"
#include "engine/engine.h"
#include "project/code_asset.h"
#include "project/sql_asset.h"

#include <math.h>

#define say(text, ...) text_item(text, " ", __VA_ARGS__)

static void say_replaces(GString *text, const char *key)
{
    say(text,
        "The result replaces the table's contents; rows are matched by %s, and only those that differ are "
        "written.",
        *key ? key : "all of their values");
}

static void say_file_ingest(GString *text, const Asset *asset, const char *key)
{
    g_autofree char *files = strings_join(STRINGS(asset->code->files), ", ");
    say(text, "Loads %s%s.", files, asset->code->has_map ? " through its map()" : "");
    if (asset->incremental && asset->code->write == WRITE_MERGE)
        say(text, "The rows of new and changed files are merged by %s, and none is deleted.", key);
    else
        say(text, "A new file's rows are added, a changed file's are replaced, and a vanished file's %s.",
            asset->incremental ? "stay" : "are deleted");
}

static void say_code_ingest(GString *text, const Asset *asset, const char *key)
{
    const CursorOption *cursor = &asset->code->cursor;
    g_autofree char *lookback = cursor->lookback_ms > 0 ? duration_spell(cursor->lookback_ms) : NULL;
    g_autofree char *source = asset->code->database ? database_option_text(asset->code->database) : NULL;
    if (source)
        say(text, "Loads %s.", source);
    if (cursor->field)
        say(text, "Each run fetches from the largest %s saved%s%s.", cursor->field, lookback ? ", less " : "",
            lookback ? lookback : "");
    else if (!source)
        say(text, "Each run fetches all that its code gives.");

    g_autofree char *interval = asset->code->reconcile_ms ? duration_spell(asset->code->reconcile_ms) : NULL;
    if (!asset->incremental)
        say_replaces(text, key);
    else if (asset->code->write == WRITE_APPEND || !*key)
        say(text, "The rows are appended.");
    else if (!interval)
        say(text, "The rows are merged by %s, and none is deleted.", key);
    else
        say(text, "The rows are merged by %s. Once in %s everything is fetched, and replaces the table.", key,
            interval);
}

static void say_incremental_transform(GString *text, const Asset *asset, const char *key)
{
    const CodeDefinition *code = asset->code;
    say(text, "Its code gets each new or changed input row once, and the output is merged by %s.", key);
    g_autofree char *watched = strings_join(STRINGS(code->watch), ", ");
    if (code->watch)
        say(text, "Only a change to %s brings a row again.", *watched ? watched : "its key");
    say(text, "An edit to the code applies to new rows only.");
    if (code->has_each && code->concurrency > 1)
        say(text, "%d calls of each() run at once.", (int)code->concurrency);
    if (code->prune)
        say(text, "The output of a deleted input row is deleted.");
    g_autofree char *rows = count_of(code->confirm_above, "row");
    if (code_is_guarded(asset))
        say(text, "It makes requests, so a run over more than %s asks first.", rows);
}

static void say_budget(GString *text, const Budget *budget)
{
    g_autoptr(GString) caps = g_string_new(NULL);
    const double most[] = {budget->most.requests, budget->most.tokens, budget->most.dollars};
    for (size_t i = 0; i < G_N_ELEMENTS(most); i++) {
        if (!isfinite(most[i]))
            continue;
        g_autofree char *cap =
            i == 2 ? dollars_text(most[i]) : count_of((int64_t)most[i], i ? "token" : "request");
        text_item(caps, " or ", "%s", cap);
    }
    say(text, "It stops at its budget of %s a %s.", caps->str, period_name(budget->per));
}

char *behaviour_text(const Asset *asset)
{
    GString *text = g_string_new(NULL);
    g_autofree char *key = asset->key_from_source ? g_strdup("the source's primary key")
                                                  : strings_join(STRINGS(asset->key), ", ");
    if (asset->kind == ASSET_PUBLISH && asset->code->publish.database) {
        g_autofree char *place = database_option_text(asset->code->publish.database);
        say(text, "Keeps a copy of %s in %s, and sends it the rows that change. It makes no table here.",
            asset->inputs[0], place);
    } else if (asset->kind == ASSET_PUBLISH) {
        say(text, "Replaces %s with a copy of %s whenever that has changed. It makes no table.",
            asset->code->publish.file, asset->inputs[0]);
    } else if (asset->kind == ASSET_INGEST && asset->code->files[0]) {
        say_file_ingest(text, asset, key);
    } else if (asset->kind == ASSET_INGEST) {
        say_code_ingest(text, asset, key);
    } else if (asset->kind == ASSET_ENGINE) {
        g_autofree char *table = engine_table_text(asset->engine, asset->name);
        g_autofree char *outside = strings_join(STRINGS(asset->sql->outside), ", ");
        say(text, "Computed by the engine %s, and kept there as %s, when its SQL or an input%s%s changes.",
            asset->engine->name, table, *outside ? " or " : "", outside);
        say_replaces(text, key);
    } else if (asset->incremental) {
        say_incremental_transform(text, asset, key);
    } else {
        say(text, "%s",
            asset->kind == ASSET_SQL ? "Brought up to date when an input or its SQL changes."
                                     : "Computed whole when an input or its code changes.");
        say_replaces(text, key);
        if (asset->requests)
            say(text, "It makes its requests again each time.");
    }
    if (asset->kind == ASSET_TRANSFORM && asset->code->budget.stated)
        say_budget(text, &asset->code->budget);
    if (asset->kind == ASSET_INGEST && asset->code->keeps_missing)
        say(text, "A field that a row lacks keeps its stored value, and a null clears it.");
    return g_string_free(text, FALSE);
}
