#include "run/ingest/files.h"

#include "base/words.h"
#include "project/s3_url.h"
#include "run/host/host.h"
#include "run/ingest/download.h"
#include "run/ingest/overlap.h"
#include "run/objects.h"

enum {
    PREVIEWED_OBJECTS = 20
};

static bool is_edited(const Ingest *ingest)
{
    return reading_has_changed(ingest->step->project, ingest->asset, ingest->step->state);
}

/* A replacing ingest's table is always what its code makes of its files. An incremental one holds rows that
 * no file has any more, so an edit leaves what it has loaded alone. */
static bool reads_all_again(const Ingest *ingest)
{
    return ingest->saved->mode == MODE_REPLACE && (!ingest->builds_on_rows || is_edited(ingest));
}

/* The rows that the target still takes; 0 for any number. */
static int64_t rows_left(const Ingest *ingest)
{
    int64_t limit = ingest->step->target->row_limit;
    return limit >= 0 ? limit - loader_rows(ingest->loader) : 0;
}

/* The next file to read, or one with no path. */
static Source next_source(Ingest *ingest, const FilePlan *plan, guint index)
{
    Step *step = ingest->step;
    step->result.metrics.rows_in = loader_rows(ingest->loader);
    bool full = step->target->row_limit >= 0 && rows_left(ingest) <= 0;
    full |= index < plan->reads->len && !((const DataFile *)plan->reads->pdata[index])->path;
    step->coverage.partial |= loader_is_partial(ingest->loader) || (full && index < plan->reads->len);
    if (full || index == plan->reads->len)
        return (Source){0};
    const DataFile *file = plan->reads->pdata[index];
    return (Source){
        .path = file->path,
        .label = file->label,
        .sparse = ingest->code->keeps_missing,
        .row_limit = rows_left(ingest),
    };
}

static bool read_plain(Ingest *ingest, const FilePlan *plan, GError **error)
{
    for (guint index = 0;; index++) {
        Source source = next_source(ingest, plan, index);
        if (!source.path)
            return true;
        if (!loader_add(ingest->loader, &source, error))
            return false;
    }
}

static char *mapped_path(const Ingest *ingest, guint index)
{
    return g_strdup_printf("%s/mapped-%u.spool", ingest->step->scratch, index);
}

/* The worker asks for a file when it has mapped the one before. */
static bool hand_over(Ingest *ingest, const FilePlan *plan, guint index, json_t **task, GError **error)
{
    if (index > 0) {
        const DataFile *file = plan->reads->pdata[index - 1];
        g_autofree char *spool = mapped_path(ingest, index - 1);
        Source mapped = {.path = spool, .label = file->label, .format = FORMAT_SPOOL, .mapped = true};
        if (!loader_add(ingest->loader, &mapped, error))
            return false;
    }
    Source source = next_source(ingest, plan, index);
    if (!source.path)
        return true;
    g_autofree char *input = g_build_filename(ingest->step->scratch, "unpacked.ndjson", NULL);
    g_autofree char *output = mapped_path(ingest, index);
    if (!loader_unpack(ingest->loader, &source, input, error))
        return false;
    *task = json_pack("{s:s, s:s, s:s}", "label", source.label, "input", input, "output", output);
    return true;
}

static bool read_mapped(Ingest *ingest, const FilePlan *plan, GError **error)
{
    g_autoptr(json_t) job = json_pack("{s:s}", "kind", "map");
    g_autoptr(Host) host = host_start(ingest->step, job, NULL, error);
    guint index = 0;
    for (const json_t *message; host && host_next(host, &message, error);) {
        if (!message)
            return true;
        json_t *task = NULL;
        if (!hand_over(ingest, plan, index++, &task, error))
            return false;
        host_answer(host, message, task);
    }
    return false;
}

static void explain(const Ingest *ingest, const DataFiles *files, const FilePlan *plan)
{
    Step *step = ingest->step;
    FOR_EACH (const DataFile, file, plan->reads)
        step_log(step, "reading %s", file->label);
    if (!plan->reads->len || ingest->uses_staged)
        return;
    const DataFile *first = plan->reads->pdata[0];
    g_autofree char *read = count_text(plan->reads->len);
    g_autofree char *all = count_of(files->len, "file");
    g_free(step->result.reason);
    step->result.reason = plan->reads->len == 1           ? g_strdup_printf("read %s", first->label)
                          : plan->reads->len < files->len ? g_strdup_printf("read %s of %s", read, all)
                                                          : g_strdup_printf("read %s", all);
}

/* Adding `write: "merge"` is an edit too, but it changes nothing in how a file is read. */
static void warn_of_edit(const Ingest *ingest, int64_t unread)
{
    const TableState *state = ingest->step->state;
    g_autoptr(IngestState) stored = ingest_state_new(state);
    if (!unread || stored->mode != ingest->saved->mode ||
        !g_strcmp0(state->fingerprint, ingest->asset->fingerprint))
        return;
    g_autofree char *files = count_of(unread, "unchanged file");
    Problem *warning =
        problems_add(ingest->step->result.problems, SEVERITY_WARNING, PROBLEM_EDITED_SINCE_LAST_RUN,
                     "%s was edited, and does not read %s again", ingest->asset->name, files);
    problem_hint(
        warning,
        "The edit applies to new and changed files. To apply it to all, use `croft run %s --rebuild`.",
        ingest->asset->name);
}

/* A folder that was cleared out is no failure, but neither may a source that has gone away pass unnoticed. */
static void warn_of_no_files(const Ingest *ingest)
{
    g_autofree char *entries = strings_join(STRINGS(ingest->code->files), ", ");
    Problem *warning = problems_add(ingest->step->result.problems, SEVERITY_WARNING, PROBLEM_FILE_NOT_FOUND,
                                    "no file matches %s any more", entries);
    problem_effect(warning, "The rows that were loaded stay.");
    problem_hint(warning, "If you cleared the files out, nothing needs doing.");
}

/* Under a limit on rows, the first few objects have to do. */
static bool fetch_objects(Ingest *ingest, const FilePlan *plan, GError **error)
{
    Step *step = ingest->step;
    g_autoptr(json_t) transfers = json_array();
    FOR_EACH (DataFile, file, plan->reads) {
        if (!file->object ||
            (step->target->row_limit >= 0 && json_array_size(transfers) == PREVIEWED_OBJECTS))
            continue;
        file->path = g_strdup_printf("%s/object-%u", step->scratch, file_index);
        json_array_append_new(transfers, object_transfer(file->label, file->path, file->version->hash));
    }
    return objects_download(step, transfers, error);
}

static bool load(Ingest *ingest, const DataFiles *files, bool again, GError **error)
{
    Step *step = ingest->step;
    g_autoptr(FilePlan) plan = file_plan_new(files, ingest->saved, ingest->asset, again);
    if (ingest->builds_on_rows && !plan->outdated[0] && !is_edited(ingest)) {
        step->result.idle = true;
        string_set(&step->result.reason, "no file is new or changed");
        return true;
    }
    if ((!ingest->loader && !ingest_begin_fetch(ingest, error)) || !fetch_objects(ingest, plan, error))
        return false;
    explain(ingest, files, plan);
    warn_of_edit(ingest, files->len - plan->reads->len);
    step->coverage.extends = step->target->baseline && !plan->whole;
    /* Which of a baseline's rows go with a file that has changed is not known. */
    step->coverage.partial |= step->coverage.extends && plan->replaced[0];
    file_plan_remember(plan, ingest->saved);
    bool maps = ingest->code->has_map && plan->reads->len;
    return (maps ? read_mapped(ingest, plan, error) : read_plain(ingest, plan, error)) &&
           ingest_commit(ingest, files_write, plan, error);
}

static json_t *list_objects(Ingest *ingest, GError **error)
{
    g_auto(GStrv) patterns = NULL;
    FOR_EACH_STRING (entry, ingest->code->files)
        if (is_s3_url(entry))
            strings_add(&patterns, entry);
    return objects_list(ingest->step, STRINGS(patterns), error);
}

static bool has_urls(const DataFiles *files)
{
    FOR_EACH (const DataFile, file, files)
        if (file->url >= 0)
            return true;
    return false;
}

bool ingest_files(Ingest *ingest, GError **error)
{
    Project *project = ingest->step->project;
    if (!ingest->asset->local_files && !ingest_begin_fetch(ingest, error))
        return false;
    g_autoptr(json_t) objects = ingest->asset->uses_s3 ? list_objects(ingest, error) : NULL;
    g_autoptr(DataFiles) files =
        *error ? NULL : data_files_list(project, ingest->asset, ingest->saved, objects, error);
    if (!files || !data_files_hash(files, project, ingest->asset->name, error))
        return false;
    if (!files->len)
        warn_of_no_files(ingest);
    bool again = reads_all_again(ingest);
    if (!has_urls(files))
        return load(ingest, files, again, error);
    if (!downloads_fetch(ingest, files, again, error))
        return false;
    bool done = load(ingest, files, again, error);
    downloads_settle(ingest, files, *error);
    return done;
}
