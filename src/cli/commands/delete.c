#include "cli/commands/delete.h"

#include "base/words.h"

static void draw_rows(const Invocation *call, const DeleteResult *result)
{
    Page *page = call->out;
    g_autofree char *count = count_of(result->rows, "row");
    if (!result->run) {
        page_line(page, STYLE_PLAIN, "No row of `%s` matches, so nothing was deleted.", result->asset);
        return;
    }
    invocation_advise(call, STYLE_PLAIN, "Deleted %s of `%s`; `croft undo %s` brings %s back.", count,
                      result->asset, result->run, result->rows == 1 ? "it" : "them");
    if (result->may_return)
        page_line(page, STYLE_PLAIN, "Rows that the source still has come again when it is next loaded.");
}

void delete_draw(const Invocation *call, const DeleteResult *result)
{
    if (result->only_rows) {
        draw_rows(call, result);
        return;
    }
    g_autofree char *count = count_of(result->rows, "row");
    if (result->left)
        page_line(call->out, STYLE_PLAIN, "Forgot `%s` (%s); %s is still in the cluster.", result->asset,
                  count, result->left);
    else if (result->engine)
        page_line(call->out, STYLE_PLAIN, "Dropped `%s` (%s) from the engine `%s`.", result->asset, count,
                  result->engine);
    else
        invocation_advise(call, STYLE_PLAIN,
                          "Moved `%s` (%s) to the trash; `croft restore %s` brings it back.", result->asset,
                          count, result->asset);
    if (result->file)
        page_line(call->out, STYLE_PLAIN, "%s is still there, so the next run builds the table again.",
                  result->file);
}

static bool delete_table(Invocation *call, GError **error)
{
    const DeleteResult *result =
        api_delete(call->op, &(DeleteRequest){call->arguments[0], invocation_text(call, "where")}, error);
    if (result)
        delete_draw(call, result);
    return result != NULL;
}

const Command command_delete = {
    .name = "delete",
    .summary = "move a table to the trash, or delete some of its rows",
    .about =
        "It asks first. The table goes with its cursor or position, and is kept for 30 days. The asset's file is "
        "left for you to remove.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET}),
    .options = OPTIONS({"where", "CONDITION",
                        .help = "delete only the rows that match, of an ingest or an incremental transform"}),
    .examples = WORDS("croft delete orders --where \"customer = 17\""),
    .run = delete_table,
};
