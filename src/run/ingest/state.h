/* What an ingest keeps in TableState.source:
 *
 *     {mode: "replace" | "merge" | "append" | "files" | "files-merge",
 *      cursor?: {field, text?, quoted?, rewind?: {text, quoted}},
 *      files?: {label: {hash, etag?, modified?}},
 *      reconciledUs?,
 *      checkpoint?: {resume?, from?, since?, cursor?, rewind?, ceiling?, startedUs, stampUs}}
 *
 * `text` is the cursor as its source spelt it, and `quoted` tells a string from a number. A label is a file's
 * _file; `etag` and `modified` are what a URL's server said of it. An incremental ingest goes on listing a
 * file that has vanished, since its rows stay. */
#pragma once

#include "project/code_asset.h"
#include "store/state.h"

typedef enum {
    MODE_REPLACE,
    MODE_MERGE,
    MODE_APPEND,
    MODE_FILES,       /* incremental: a changed file's rows are replaced */
    MODE_FILES_MERGE, /* the same, but no row is deleted */
} IngestMode;

typedef struct {
    char *text; /* NULL for no value */
    bool quoted;
} CursorValue;

void cursor_value_clear(CursorValue *value);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CursorValue, cursor_value_clear)

CursorValue cursor_value_copy(const CursorValue *value);

/* How far a fetch has come. A checkpoint stores it, and the fetch that resumes goes on with it. */
typedef struct {
    char *resume; /* JSON text: where the source is to go on; may be NULL */
    char *from;   /* the --from with which the fetch began; may be NULL */
    CursorValue since;
    CursorValue cursor, rewind; /* what they will be, for the rows so far, once the fetch ends */
    char *ceiling;              /* a database's largest cursor when the fetch began; may be NULL */
    int64_t started_us;         /* its first attempt */
    int64_t stamp_us;           /* the table's, then */
} FetchState;

void fetch_state_free(FetchState *fetch);

/* One state of a file's contents. */
typedef struct {
    char *hash;
    char *etag, *modified; /* may be NULL */
} FileVersion;

FileVersion *file_version_new(const char *hash, const char *etag, const char *modified);
FileVersion *file_version_from_json(const json_t *json);
json_t *file_version_to_json(const FileVersion *version);
void file_version_free(FileVersion *version);

typedef struct {
    bool known; /* false until an ingest has written the table */
    IngestMode mode;
    char *cursor_field; /* may be NULL */
    CursorValue cursor;
    CursorValue rewind; /* below the cursor, if pages shifted during the last fetch */
    GHashTable *files;  /* label to FileVersion */

    int64_t reconciled_us;  /* when everything was last fetched, by base/clock.h; 0 if not known */
    FetchState *checkpoint; /* of a fetch that has not ended; may be NULL */
} IngestState;

/* `state` may be NULL. */
IngestState *ingest_state_new(const TableState *state);
json_t *ingest_state_to_json(const IngestState *saved);
void ingest_state_free(IngestState *saved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IngestState, ingest_state_free)

/* Where the next fetch starts, but for the lookback: at the rewind, or else at the cursor. */
const CursorValue *cursor_start(const IngestState *saved);

/* What the asset's next write builds on. When its key, write mode or cursor field is not the table's, that is
 * nothing if the table is empty, and otherwise INGEST_CONFIG_CHANGED. */
IngestState *ingest_state_for(const Asset *asset, const TableState *state, GError **error);

/* The same error, for a key that a database tells once the step has begun. */
bool ingest_check_key(const Asset *asset, const TableState *state, Strings key, GError **error);
