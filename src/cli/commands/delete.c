#include "cli/commands/delete.h"

#include "base/words.h"

void delete_draw(const Invocation *call, const DeleteResult *result)
{
    g_autofree char *count = count_of(result->rows, "row");
    page_line(call->out, STYLE_PLAIN, "Moved `%s` (%s) to the trash; `croft restore %s` brings it back.",
              result->asset, count, result->asset);
    if (result->file)
        page_line(call->out, STYLE_PLAIN, "%s is still there, so the next run builds the table again.",
                  result->file);
}

static bool delete_table(Invocation *call, GError **error)
{
    const DeleteResult *result = api_delete(call->op, &(DeleteRequest){call->arguments[0]}, error);
    if (result)
        delete_draw(call, result);
    return result != NULL;
}

const Command command_delete = {
    .name = "delete",
    .summary = "move a table to the trash",
    .about =
        "It asks first. The table goes with its cursor or position, and is kept for 30 days. The asset's file is "
        "left for you to remove.",
    .arguments = ARGUMENTS({"ASSET", .kind = WORD_ASSET}),
    .run = delete_table,
};
