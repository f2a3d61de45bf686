#include "api/recover.h"

#include "api/asset_move.h"
#include "base/file.h"
#include "store/trash.h"

static void tidy_trash(const Project *project)
{
    g_auto(GStrv) tables = folder_list(project->trash);
    FOR_EACH_STRING (table, tables) {
        g_autofree char *temp = trash_temp_path(project->trash, table);
        g_autoptr(GError) left_for_later = NULL;
        g_autoptr(Lock) lock = file_exists(temp) ? project_try_asset(project, table, &left_for_later) : NULL;
        if (lock)
            path_remove(temp);
    }
    trash_clear_out(project->trash, project->config->keep_changes_us);
}

bool recover_project(Project *project, GError **error)
{
    project_tidy_scratch(project);
    tidy_trash(project);
    warehouse_tidy(project->warehouse);
    return asset_move_resume(project, error);
}
