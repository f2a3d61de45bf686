#include "api/test/report.h"

enum {
    LONGEST_OUTPUT = 8000 /* in characters */
};

typedef struct {
    TestCounts *counts;
    Problems *problems;
    char *name, *file; /* of the test that is being read */
    int line;
    bool passes;
    Problem *failure;
} ReportReader;

static const char *attribute(Strings names, Strings values, const char *name)
{
    int index = strings_index(names, name);
    return index < 0 ? "" : values[index];
}

static void add_failure(ReportReader *reader, const char *said)
{
    reader->failure =
        *reader->name == '(' && !reader->line
            ? problems_add(reader->problems, SEVERITY_ERROR, PROBLEM_TEST_FAILED,
                           "the file fails outside its tests")
            : problems_add(reader->problems, SEVERITY_ERROR, PROBLEM_TEST_FAILED, "%s", reader->name);
    problem_at(reader->failure, reader->file, reader->line, 0);
    g_autofree char *output = g_utf8_substring(said, 0, MIN(g_utf8_strlen(said, -1), LONGEST_OUTPUT));
    problem_detail(reader->failure, "output", json_text(g_strchomp(output)));
}

static void on_start(GMarkupParseContext *context, const char *element, const char **names,
                     const char **values, gpointer data, GError **error)
{
    (void)context;
    (void)error;
    ReportReader *reader = data;
    if (g_str_equal(element, "testcase")) {
        const char *group = attribute(names, values, "classname");
        g_free(reader->name);
        reader->name = g_strconcat(group, *group ? " > " : "", attribute(names, values, "name"), NULL);
        string_set(&reader->file, attribute(names, values, "file"));
        reader->line = (int)g_ascii_strtoll(attribute(names, values, "line"), NULL, 10);
        reader->passes = true;
    } else if (g_str_equal(element, "skipped")) {
        reader->counts->skipped++;
        reader->passes = false;
    } else if (g_str_equal(element, "failure")) {
        reader->counts->failed += reader->passes;
        reader->passes = false;
        const char *message = attribute(names, values, "message");
        add_failure(reader, *message ? message : attribute(names, values, "type"));
    }
}

/* The text of a failure ends in its stack, which has the line that failed. */
static void on_text(GMarkupParseContext *context, const char *text, gsize length, gpointer data,
                    GError **error)
{
    (void)context;
    (void)error;
    ReportReader *reader = data;
    if (!reader->failure)
        return;
    g_autofree char *file = g_regex_escape_string(reader->file, -1);
    g_autofree char *pattern = g_strdup_printf("^ +at .*%s:(\\d+)", file);
    g_autoptr(GRegex) frame = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match_full(frame, text, (gssize)length, 0, 0, &match, NULL)
                                ? g_match_info_fetch(match, 1)
                                : NULL;
    if (line)
        problem_at(reader->failure, reader->file, (int)g_ascii_strtoll(line, NULL, 10), 0);
}

static void on_end(GMarkupParseContext *context, const char *element, gpointer data, GError **error)
{
    (void)context;
    (void)error;
    ReportReader *reader = data;
    reader->counts->passed += g_str_equal(element, "testcase") && reader->passes;
    reader->failure = NULL;
}

bool test_report_read(const char *path, TestCounts *counts, Problems *problems, GError **error)
{
    static const GMarkupParser parser = {on_start, on_end, .text = on_text};
    ReportReader reader = {counts, .problems = problems};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reader, NULL);
    g_autofree char *text = NULL;
    bool read = g_file_get_contents(path, &text, NULL, error) &&
                g_markup_parse_context_parse(context, text, -1, error) &&
                g_markup_parse_context_end_parse(context, error);
    g_free(reader.name);
    g_free(reader.file);
    return read || fail_as(error, PROBLEM_TEST_FAILED);
}
