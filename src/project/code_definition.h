/* What an ingest, a transform or a publish states in its options. */
#pragma once

#include "base/duration.h"
#include "load/read/options.h"
#include "project/budget.h"
#include "project/database_option.h"
#include "project/publish_options.h"

typedef enum {
    WRITE_UNSTATED,
    WRITE_REPLACE,
    WRITE_MERGE,
    WRITE_APPEND,
} WriteOption;

typedef enum {
    CURSOR_UNIT_UNSTATED,
    CURSOR_UNIT_S,
    CURSOR_UNIT_MS,
} CursorUnit;

typedef struct {
    char *field; /* NULL when the ingest keeps no cursor */
    CursorUnit unit;
    int64_t lookback_ms; /* -1 when not stated */
} CursorOption;

/* No list but `watch` is NULL. */
struct CodeDefinition {
    LoadOptions load; /* `columns`, `csv` and `format` */
    int64_t timeout_ms;
    Rate rate_limit;

    /* Ingests. */
    WriteOption write; /* as written; it agrees with the key and with `incremental` */
    CursorOption cursor;
    bool allows_shrink;
    bool keeps_missing; /* `missing: "keep"`; the ingest is then incremental, and has a key */
    GStrv files; /* paths, globs and URLs as written, but for secrets in URLs; none when it has rows() */
    bool has_map;
    DatabaseOption *database; /* may be NULL */
    int64_t reconcile_ms;     /* 0 when not stated */

    /* Transforms. */
    bool has_each;       /* in place of rows() */
    int64_t batch;       /* 0 when each() takes single rows */
    int64_t concurrency; /* from 1 */
    int64_t max_failures;
    int64_t confirm_above;
    int64_t reuse_ms;   /* 0 when not stated */
    int64_t refresh_ms; /* 0 when not stated */
    GStrv watch;        /* NULL when not stated */
    Price price;
    Budget budget;
    bool unmetered;   /* it uses a client that goes around croft's count */
    bool checkpoints; /* its loop calls checkpoint() */
    bool skip_invalid;
    bool prune;
    char *unpruned_fingerprint; /* with `prune`: the one that the code would have without it */

    /* The inputs that the code names in a call of newRows(); with each(), the first input. When it also
     * passes a name that is computed, or hands the function on, any input may be read that way. */
    GStrv new_rows_inputs;
    bool new_rows_unsure;

    /* The inputs that rows() or query() may read; all of them when the code does not show which. */
    GStrv whole_inputs;

    PublishOptions publish;
    bool constant; /* its top-level code looks at nothing that could make the options differ */

    json_t *lines;   /* for code_option_line */
    json_t *sources; /* {file: its SHA-256}, as they were described */
};

CodeDefinition *code_definition_new(const json_t *lines, const json_t *sources);
void code_definition_free(CodeDefinition *code);

/* The line on which the file states an option, such as "key" or "csv.skip"; 0 when unknown. */
int code_option_line(const Asset *asset, const char *option);

/* Whether the code may make other rows than that with this fingerprint did. Adding `prune` is no such edit.
 */
bool code_was_edited(const Asset *asset, const char *fingerprint);

/* Whether it is an ingest that merges, by a key, what code or a database gives. Such a one can resume a
 * fetch, and can be reconciled. */
bool ingest_merges_fetches(const Asset *asset);

/* Whether the code may read this input with newRows() or each(). */
bool code_may_follow(const CodeDefinition *code, const char *input);

/* Fails with UNKNOWN_INPUT_COLUMN if `watch` names a column that is not among those of the inputs it follows.
 */
bool code_check_watch(const Asset *asset, const Columns *columns, GError **error);

/* Whether a transform asks before it pays for more than `confirmAbove` rows. */
bool code_is_guarded(const Asset *asset);
