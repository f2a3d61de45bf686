/* A token that croft 0.1 gave holds the words of a command line, where later ones hold a request. */
#include "api/confirm.h"
#include "scratch_project.h"

/* Stores the token of an operation that has asked as 0.1 did, and confirms it. */
static void confirm_as_released(Operation *asking, Strings words, Strings remaining)
{
    g_autoptr(GError) error = NULL;
    const char *token = json_get_text(asking->confirmation, "token");
    Ledger *ledger = asking->project->ledger;
    g_autoptr(json_t) issued = ledger_get(ledger, NOTE_TOKENS, token);
    g_autoptr(json_t) released = json_pack(
        "{s:o, s:o, s:O, s:O}", "words", json_from_strings(words), "remaining", json_from_strings(remaining),
        "impact", json_object_get(issued, "impact"), "expiresUs", json_object_get(issued, "expiresUs"));
    g_assert_true(released && ledger_put(ledger, NOTE_TOKENS, token, released));

    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = asking->folder}, NULL, NULL);
    api_confirm(op, &(ConfirmRequest){token}, &error);
    expect_exit(op, &error, EXIT_DONE);
}

static void shrink(const char *root)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = root}, NULL, NULL);
    RunRequest request = {.selectors.include = WORDS("items"),
                          .options = {.allow_shrink = true, .max_requests = 7},
                          .command = "run"};
    api_run(op, &request, &error);
    expect_exit(op, &error, EXIT_PERSON);
    confirm_as_released(op, WORDS("run", "--max-requests", "7", "items", "--allow-shrink"),
                        WORDS("items", "counted"));
}

static void delete_table(const char *root)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = root}, NULL, NULL);
    api_delete(op, &(DeleteRequest){"counted", NULL}, &error);
    expect_exit(op, &error, EXIT_PERSON);
    confirm_as_released(op, WORDS("delete", "counted"), NULL);
}

static void restore_table(const char *root)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Operation) op = operation_new(&(ProjectAddress){.folder = root}, NULL, NULL);
    api_restore(op, &(RestoreRequest){"items", "2999-01-01"}, &error);
    expect_exit(op, &error, EXIT_PERSON);
    confirm_as_released(op, WORDS("restore", "items", "--at=2999-01-01"), NULL);
}

static void test_released(void)
{
    g_autofree char *root = scratch_project_new();
    scratch_write(root, "files/items.csv", "id\n1\n2\n3\n");
    scratch_write(root, "assets/items.ts",
                  "import { ingest } from '@zabaca/croft';\n"
                  "export default ingest({ file: 'files/items.csv', key: 'id' });");
    scratch_write(root, "assets/counted.sql", "SELECT count(*) AS n FROM items");
    expect_run(root, "*");

    scratch_write(root, "files/items.csv", "id\n1\n");
    shrink(root);
    expect_rows(root, "SELECT n FROM counted", "n\n1\n");
    delete_table(root);
    expect_rows(root, "SHOW TABLES", "name\nitems\n");
    restore_table(root);
    expect_rows(root, "SELECT count(*) AS n FROM items", "n\n3\n");
    path_remove(root);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tokens/released", test_released);
    return g_test_run();
}
