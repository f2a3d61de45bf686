#include "project/library_use.h"

#include "base/file.h"
#include "base/hash.h"
#include "project/code_asset.h"
#include "project/discovery.h"
#include "project/source.h"
#include "sql/token.h"

#include <fcntl.h>

enum {
    OPENING_BYTES = 64 << 10
};

/* A file of anything else is left alone, though it be a huge dump in another encoding. */
static bool opens_with_macro(const char *root, const char *file)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autofree char *bytes = g_malloc(OPENING_BYTES);
    ssize_t length = fd < 0 ? 0 : read(fd, bytes, OPENING_BYTES);
    g_autofree char *opening = g_utf8_make_valid(bytes, MAX(length, 0));
    return macros_are_defined_in(opening);
}

Library *library_load(const Project *project)
{
    Library *library = library_new(project->duck, project->config->variables);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) files = library_files_find(project->root, &error);
    if (!files) {
        problems_take_as_warning(library->problems, &error);
        return library;
    }
    FOR_EACH (const AssetFile, found, files) {
        if (!opens_with_macro(project->root, found->file))
            continue;
        char *source = source_read(project->root, found->file, PROBLEM_MACRO_INVALID, &error);
        if (source)
            library_add(library, found->file, source);
        else
            problems_take(library->problems, &error);
    }
    return library;
}

/* What the code's queries use. This goes by tokens, since no DuckDB runs while descriptions are cached. */
typedef struct {
    Prelude prelude;
    GString *macros; /* their tokens */
    GStrv words;     /* in them */
} LibraryUse;

static void use_variables(Prelude *prelude, const char *name)
{
    FOR_EACH_MEMBER (key, value, prelude->library->variables)
        if (!name || g_ascii_strcasecmp(key, name) == 0)
            strings_add(&prelude->variables, key);
}

static void use_macro(LibraryUse *use, const char *name)
{
    const Macro *macro = library_macro(use->prelude.library, name);
    if (!macro || strings_contain(STRINGS(use->prelude.macros), macro->name))
        return;
    strings_add(&use->prelude.macros, macro->name);
    FOR_EACH_TOKEN (token, macro->source + macro->start) {
        if (token.start >= macro->source + macro->end)
            break;
        g_autofree char *text = token_text(token);
        g_autofree char *word = token_name(token);
        g_autofree char *folded = word ? g_ascii_strdown(word, -1) : NULL;
        g_string_append_printf(use->macros, "%s ", token.kind == TOKEN_WORD ? folded : text);
        if (!word)
            continue;
        strings_add(&use->words, folded);
        Token next = token_first(token.end);
        Token argument = token_first(next.end);
        g_autofree char *variable =
            *argument.start == '\'' && argument.kind == TOKEN_TEXT
                ? g_strndup(argument.start + 1, (size_t)(argument.end - argument.start - 2))
                : NULL;
        if (token_is(token, "getvariable"))
            use_variables(&use->prelude, variable);
        else if (token_is(next, "("))
            use_macro(use, word);
    }
}

/* `found` is LibraryUse of runtime/describe/library.ts. */
static void find_use(LibraryUse *use, Asset *asset, const json_t *found)
{
    const Library *library = use->prelude.library;
    g_auto(GStrv) calls = json_get_strings(found, "calls");
    FOR_EACH_STRING (name, calls)
        use_macro(use, name);
    g_auto(GStrv) names = json_get_strings(found, "variables");
    FOR_EACH_STRING (name, names)
        use_variables(&use->prelude, name);
    if (json_get_bool(found, "anyVariable"))
        use_variables(&use->prelude, NULL);

    const json_t *required = library->variables ? json_object_get(found, "required") : NULL;
    FOR_EACH_JSON (sighting, required) {
        if (json_object_get(library->variables, json_get_text(sighting, "name")))
            continue;
        g_autoptr(GError) error = NULL;
        library_refuse_variable(library, json_get_text(sighting, "name"), &error);
        problem_at(error, json_get_text(sighting, "file"), (int)json_get_int(sighting, "line"), 0);
        problems_take(asset->problems, &error);
    }
}

static void extend(char **fingerprint, const char *more)
{
    g_autofree char *own = *fingerprint;
    *fingerprint = own ? g_strconcat(own, " ", more, NULL) : NULL;
}

void code_asset_use_library(Asset *asset, const Library *library, const json_t *description)
{
    const json_t *found = json_object_get(description, "library");
    if (!found)
        return;
    g_autoptr(GString) macros = g_string_new(NULL);
    LibraryUse use = {{.library = library}, macros, NULL};
    find_use(&use, asset, found);
    if (!prelude_is_empty(&use.prelude)) {
        g_autofree char *used = hash_text(macros->str);
        prelude_stamp_variables(&use.prelude, &used);
        extend(&asset->fingerprint, used);
        extend(&asset->code->unpruned_fingerprint, used);
        extend(&asset->definition, used);
    }
    FOR_EACH_STRING (input, asset->inputs)
        if (strings_contain(STRINGS(use.words), input))
            strings_add(&asset->code->whole_inputs, input);
    prelude_clear(&use.prelude);
    g_strfreev(use.words);
}
