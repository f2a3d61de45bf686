#include "api/test.h"
#include "base/words.h"
#include "cli/invocation.h"

static bool run_tests(Invocation *call, GError **error)
{
    const TestResult *result = api_test(call->op, &(TestRequest){invocation_selectors(call)}, error);
    if (!result)
        return false;
    if (!result->files) {
        page_line(call->out, STYLE_PLAIN, "There are no tests in tests/ or assets/ yet.");
        return true;
    }
    if (*result->printed)
        page_block(call->out, STYLE_FAINT, 0, result->printed);
    const TestCounts *counts = &result->counts;
    g_autofree char *passed = count_of(counts->passed, "test");
    page_add(call->out, counts->failed ? STYLE_PLAIN : STYLE_GOOD, "%s passed", passed);
    if (counts->failed)
        page_add(call->out, STYLE_BAD, ", %" G_GINT64_FORMAT " failed", counts->failed);
    if (counts->skipped)
        page_add(call->out, STYLE_WARNING, ", %" G_GINT64_FORMAT " skipped", counts->skipped);
    page_line(call->out, STYLE_PLAIN, ".");
    return true;
}

const Command command_test = {
    .name = "test",
    .summary = "run the tests, which build assets from given rows",
    .about =
        "Tests are the files *.test.ts in tests/ and assets/. They touch no real table, and need no network and no "
        "secret. A name picks the files that have it in their path, or that build that asset.",
    .arguments = ARGUMENTS({"NAME", .kind = WORD_ASSET, .optional = true, .repeated = true}),
    .options = OPTIONS(EXCLUDE_OPTION),
    .examples = WORDS("croft test", "croft test daily_sales", "croft test marts/"),
    .run = run_tests,
};
