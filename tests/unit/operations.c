/* The core as a server uses it: many operations in one process, on several threads and for two projects. The
 * sanitizers judge what they leave behind and what they share. */
#include "api/describe.h"
#include "api/preview.h"
#include "api/status.h"
#include "api/validate.h"
#include "scratch_project.h"

enum {
    THREADS = 4,
    OPERATIONS = 100
};

#define ENDLESS "range(1000000000000000)"

/* Every row of its tables has the owner's name, so that a row of the other project would show. */
typedef struct {
    const char *owner;
    char *root;
    GMutex updating; /* a run refuses a file that changes while it is read */
} Fixture;

static void write_items(Fixture *fixture, int edition)
{
    g_autofree char *csv = g_strdup_printf("id,owner,edition\n1,%s,%d\n2,%s,%d\n", fixture->owner, edition,
                                           fixture->owner, edition);
    scratch_write(fixture->root, "files/items.csv", csv);
}

static Fixture fixture_new(const char *owner)
{
    Fixture fixture = {owner, .root = scratch_project_new()};
    write_items(&fixture, -1);
    g_autofree char *csv = g_strdup_printf("owner,n\n%s,1\n", owner);
    scratch_write(fixture.root, "files/owner.csv", csv);
    scratch_write(fixture.root, "assets/items.ts",
                  "import { ingest } from '@zabaca/croft';\n"
                  "export default ingest({ file: 'files/items.csv', key: 'id' });");
    scratch_write(fixture.root, "assets/items_summed.sql",
                  "-- check: n = 2\nSELECT owner, edition, count(*) AS n FROM items GROUP BY ALL");
    scratch_write(fixture.root, "assets/endless.sql", "SELECT max(hash(range)) AS n FROM " ENDLESS);
    expect_run(fixture.root, "items*");
    return fixture;
}

static void expect_owner(Fixture *fixture, const char *folder, const char *sql)
{
    g_autofree char *csv = g_strdup_printf("owner\n%s\n", fixture->owner);
    expect_rows(folder, sql, csv);
}

static void update(Fixture *fixture)
{
    static atomic_int edition;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fixture->updating);
    write_items(fixture, edition++);
    expect_run(fixture->root, "items*");
}

static void query_table(Fixture *fixture)
{
    expect_owner(fixture, fixture->root, "SELECT owner FROM items_summed");
}

/* The path starts at the root, which is neither the working directory nor the operation's folder. */
static void query_file(Fixture *fixture)
{
    g_autofree char *folder = g_build_filename(fixture->root, "assets", NULL);
    expect_owner(fixture, folder,
                 "SELECT owner FROM 'files/owner.csv' UNION SELECT owner FROM read_csv(['files/own*.csv'])");
}

static void status(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = fixture->root}, NULL, NULL);
    const StatusResult *result = api_status(op, &(StatusRequest){0}, &error);
    expect_exit(op, &error, EXIT_DONE);
    g_assert_cmpuint(result->assets->len, ==, 3);
}

static void describe(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = fixture->root}, NULL, NULL);
    const DescribeResult *result = api_describe(op, &(DescribeRequest){"items"}, &error);
    expect_exit(op, &error, EXIT_DONE);
    g_assert_cmpint(result->status->table->rows, ==, 2);
}

static void validate(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = fixture->root}, NULL, NULL);
    api_validate(op, &(ValidateRequest){0}, &error);
    expect_exit(op, &error, EXIT_DONE);
}

static void preview(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = fixture->root}, NULL, NULL);
    const PreviewResult *result = api_preview(
        op, &(PreviewRequest){.selectors.include = WORDS("items_summed"), .rows = -1, .command = "preview"},
        &error);
    expect_exit(op, &error, EXIT_DONE);
    g_assert_cmpuint(result->diffs->len, ==, 1);
}

typedef struct {
    Observer observer;
    Cancel cancel;
} CancellingObserver;

static void cancel_once_running(Observer *observer, const GPtrArray *running)
{
    if (running->len > 0)
        cancel_request(&((CancellingObserver *)observer)->cancel);
}

static void cancel_run(Fixture *fixture)
{
    CancellingObserver watcher = {.observer.tick = cancel_once_running};
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op =
        operation_new(&(ProjectAddress){.folder = fixture->root}, &watcher.cancel, &watcher.observer);
    api_run(
        op,
        &(RunRequest){.selectors.include = WORDS("endless"), .options.max_requests = -1, .command = "run"},
        &error);
    expect_exit(op, &error, EXIT_INTERRUPTED);
}

typedef struct {
    RowWriter writer;
    Cancel cancel;
} CancellingWriter;

static void cancel_at_row(RowWriter *writer)
{
    cancel_request(&((CancellingWriter *)writer)->cancel);
}

static void cancel_query(Fixture *fixture)
{
    CancellingWriter rows = {.writer = CSV_WRITER};
    rows.writer.row = cancel_at_row;
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = fixture->root}, &rows.cancel, NULL);
    QueryResult result;
    api_query(op, &(QueryRequest){"FROM " ENDLESS, .writer = &rows.writer, .reader_fd = -1}, &result, &error);
    expect_exit(op, &error, EXIT_INTERRUPTED);
}

static void (*const KINDS[])(Fixture *) = {
    update, query_table, cancel_run, status, query_file, preview, cancel_query, describe, validate,
};

typedef struct {
    Fixture fixtures[2];
    atomic_int next;
} Workload;

/* The count of kinds is odd, so each comes to both projects. */
static void *work(void *data)
{
    Workload *workload = data;
    for (int i; (i = workload->next++) < OPERATIONS;)
        KINDS[i % G_N_ELEMENTS(KINDS)](&workload->fixtures[i % 2]);
    return NULL;
}

static void test_two_projects(void)
{
    g_autofree char *started_in = g_get_current_dir();
    Workload workload = {.fixtures = {fixture_new("ann"), fixture_new("bo")}};
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("front end", work, &workload);
    for (int i = 0; i < THREADS; i++)
        g_thread_join(threads[i]);

    for (int i = 0; i < 2; i++) {
        Fixture *fixture = &workload.fixtures[i];
        update(fixture);
        expect_owner(fixture, fixture->root,
                     "SELECT owner FROM items_summed SEMI JOIN 'files/items.csv' USING (owner, edition)");
        path_remove(fixture->root);
        g_free(fixture->root);
    }
    g_autofree char *ended_in = g_get_current_dir();
    g_assert_cmpstr(ended_in, ==, started_in);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/operations/two-projects", test_two_projects);
    return g_test_run();
}
