#include "cli/commands/undo.h"

#include "cli/terminal/progress.h"

void undo_draw(const Invocation *call, const UndoResult *result)
{
    FOR_EACH (const UndoneTable, table, result->tables) {
        g_autofree char *changes = counts_text(&table->counts, table->rows);
        if (table->removed)
            page_line(call->out, STYLE_PLAIN,
                      "`%s` went to the trash: there was no such table before run %" G_GINT64_FORMAT ".",
                      table->asset, result->undone);
        else
            page_line(call->out, STYLE_PLAIN, "`%s` is as it was before run %" G_GINT64_FORMAT " (%s).",
                      table->asset, result->undone, changes);
    }
    invocation_advise(call, STYLE_FAINT, "This was run %s, and `croft undo %s` takes it back in turn.",
                      result->run, result->run);
}

static bool undo(Invocation *call, GError **error)
{
    const UndoResult *result = api_undo(call->op, &(UndoRequest){call->arguments[0]}, error);
    if (result)
        undo_draw(call, result);
    return result != NULL;
}

const Command command_undo = {
    .name = "undo",
    .summary = "take back what a run wrote",
    .about =
        "It asks first. Each ingest and transform that the run wrote becomes what it was before, with its cursor, "
        "files or position, and later writes to those tables go too. SQL assets follow in the next run.",
    .arguments = ARGUMENTS({"RUN_ID", .kind = WORD_TEXT}),
    .examples = WORDS("croft undo 41"),
    .run = undo,
};
