#include "api/new.h"
#include "api/test.h"
#include "cli/invocation.h"

static bool create_test(Invocation *call, GError **error)
{
    if (g_hash_table_size(call->options)) {
        fail(error, PROBLEM_USAGE_ERROR, "`croft new test` takes no options");
        return problem_hint(*error, "Write it as `croft new test ASSET`.");
    }
    const NewTestResult *result = api_new_test(call->op, call->arguments[1], error);
    if (result)
        page_line(call->out, STYLE_PLAIN, "Created %s. %s", result->file,
                  result->unfinished ? "Its comments say what is left to fill in."
                                     : "It expects what the asset makes today: see that this is right.");
    return result != NULL;
}

static bool create(Invocation *call, GError **error)
{
    if (g_str_equal(call->arguments[0], "test"))
        return create_test(call, error);
    NewRequest request = {call->arguments[0],
                          call->arguments[1],
                          invocation_text(call, "pagination"),
                          invocation_text(call, "database"),
                          invocation_text(call, "table"),
                          invocation_text(call, "batch")};
    const NewResult *result = api_new(call->op, &request, error);
    if (!result)
        return false;
    page_add(call->out, STYLE_PLAIN, "Created ");
    page_add(call->out, STYLE_STRONG, "%s", result->file);
    if (result->reads)
        page_add(call->out, STYLE_PLAIN, ", which reads %s", result->reads);
    page_newline(call->out);
    if (result->data_is_missing)
        page_line(call->out, STYLE_PLAIN, "Put your data there, or change `%s` in the asset.",
                  g_str_equal(request.template, "file") ? "file" : "database");
    if (result->cursor)
        page_line(call->out, STYLE_PLAIN, "It suggests `%s` as the cursor.", result->cursor);
    if (result->has_placeholders)
        page_line(call->out, STYLE_PLAIN,
                  "Its address and field names are placeholders: change them to your API's.");
    return true;
}

const Command command_new = {
    .name = "new",
    .summary = "start an asset from a template",
    .about =
        "Writes assets/NAME.sql or assets/NAME.ts, which validates as it is. `sql` and `transform` read the "
        "asset whose file changed last; `file` loads a data file, and `api` a paged JSON API. "
        "`database` looks at a table of PostgreSQL, MySQL or SQLite, and suggests a cursor. "
        "`test` writes tests/NAME.test.ts, from real rows of that asset's inputs. It overwrites nothing.",
    .arguments = ARGUMENTS({"KIND", WORD_CHOICE, .choices = NEW_TEMPLATES}, {"NAME", .kind = WORD_TEXT}),
    .options = OPTIONS(
        {"pagination", "STYLE", "how the API gives its next page; cursor unless given", WORD_CHOICE,
         .choices = WORDS("cursor", "keyset", "link", "page")},
        {"database", "SECRET|FILE", .help = "where the table is; the project's only database unless given"},
        {"table", "TABLE", .help = "the table to load; NAME unless given"},
        {"batch", "PROVIDER", "a transform that sends its rows to this batch API", WORD_CHOICE,
         .choices = WORDS("openai", "anthropic")}),
    .examples =
        WORDS("croft new sql daily_sales", "croft new file customers",
              "croft new api tickets --pagination link", "croft new database orders --database SHOP_DB"),
    .run = create,
};
