/* The files that an ingest names, and which of them a run has to read. Needs neither DuckDB nor Bun. */
#pragma once

#include "project/project.h"
#include "run/ingest/state.h"

typedef struct {
    char *label; /* its _file: the path from the project's root, or the URL without credentials */
    int url;     /* its place in the asset's `file` list; -1 for a local file or an object */
    bool object; /* in S3: its hash is its ETag, and it has a path only once it is downloaded */

    /* For a URL, these are NULL until it is downloaded, and the path stays so if it has not changed. */
    char *path;
    FileVersion *version;
} DataFile;

typedef GPtrArray DataFiles;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFiles, g_ptr_array_unref)

/* Sorted by label, each once. An entry of the list that matches nothing is FILE_NOT_FOUND, unless the ingest
 * is incremental and has loaded a file that it names. `objects` is what objects_list gives for the s3://
 * entries, and may be NULL if there is none. */
DataFiles *data_files_list(const Project *project, const Asset *asset, const IngestState *saved,
                           const json_t *objects, GError **error);

/* Whether the asset is an ingest that loads this local file, by whatever name. */
bool ingest_loads_file(const Project *project, const Asset *asset, const char *path);

/* Gives the local files their versions. The ledger remembers hashes, so a file that has not been written to
 * is not opened. */
bool data_files_hash(DataFiles *files, const Project *project, const char *asset, GError **error);

/* Whether the same files could now give other rows: the code or the project's time zone was edited. */
bool reading_has_changed(const Project *project, const Asset *asset, const TableState *state);

typedef struct {
    GPtrArray *reads; /* of DataFile, borrowed */
    GStrv outdated;   /* the labels whose stored rows give way: of those that are read, and those let go */
    GStrv replaced;   /* those of them that were loaded before */
    GStrv vanished;   /* the labels of files that are gone, and whose rows stay */
    bool whole;       /* no stored row stays unless it is read again */
} FilePlan;

/* With `again`, unchanged files are read too. */
FilePlan *file_plan_new(const DataFiles *files, const IngestState *saved, const Asset *asset, bool again);
void file_plan_free(FilePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FilePlan, file_plan_free)

/* Brings the saved state to where it is once the plan is carried out. */
void file_plan_remember(const FilePlan *plan, IngestState *saved);
