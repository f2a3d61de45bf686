/* A throwaway project for tests that call api/ as a front end does. */
#pragma once

#include "api/envelope.h"
#include "api/query.h"
#include "api/run.h"
#include "base/file.h"

static inline void scratch_write(const char *root, const char *name, const char *contents)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    g_assert_true(folder_make(folder, &error) && g_file_set_contents(path, contents, -1, &error));
}

/* Its name means something to SQL and to a glob. Remove it with path_remove. */
static inline char *scratch_project_new(void)
{
    char *root = g_dir_make_tmp("croft [it's]-XXXXXX", NULL);
    scratch_write(root, "croft.json", "{}");
    return root;
}

/* Finishes the operation, and shows its envelope if the exit is another. */
static inline void expect_exit(Operation *op, GError **error, ExitStatus expected)
{
    ExitStatus status = operation_finish(op, error);
    size_t data_end = 0;
    g_autoptr(GString) envelope = envelope_text(op, "test", &data_end);
    if (status != expected)
        g_error("the exit is %d, and should be %d: %s", status, expected, envelope->str);
}

static inline void expect_run(const char *folder, const char *selector)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = folder}, NULL, NULL);
    api_run(op,
            &(RunRequest){.selectors.include = WORDS(selector), .options.max_requests = -1, .command = "run"},
            &error);
    expect_exit(op, &error, EXIT_DONE);
}

/* `csv` has the header too. */
static inline void expect_rows(const char *folder, const char *sql, const char *csv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = folder}, NULL, NULL);
    RowWriter writer = CSV_WRITER;
    QueryResult result;
    api_query(op, &(QueryRequest){sql, .writer = &writer, .reader_fd = -1}, &result, &error);
    expect_exit(op, &error, EXIT_DONE);
    g_assert_cmpstr(output_buffer_text(result.rows)->str, ==, csv);
}
