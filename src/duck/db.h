/* An in-memory DuckDB instance, which each open project has one of, and connections to it. */
#pragma once

#include "base/cancel.h"

enum {
    ROW_GROUP_ROWS = 120 * 1024 /* DuckDB shares a table out to its threads in runs of so many */
};

typedef struct {
    const char *timezone;
    const char *memory_limit; /* NULL for DuckDB's default */
    int threads;              /* 0 for DuckDB's default */
    const char *root;         /* relative paths in SQL start here */
    const char *spill_folder;
    Strings folders;   /* SQL can reach files in these folders, */
    Strings databases; /* and these databases, and nothing else */
    const Cancel *cancel;
} DuckSettings;

typedef struct Duck Duck;

/* Costs nothing: DuckDB starts with the first connection. The settings are copied. */
Duck *duck_new(const DuckSettings *settings);
void duck_free(Duck *duck);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Duck, duck_free)

/* Frees all but the instance itself, which would take 10 to 50 ms: for a process that is about to end. */
void duck_abandon(Duck *duck);

const Cancel *duck_cancel(const Duck *duck);

/* How many threads the settings allow, or else the machine. */
int duck_threads(const Duck *duck);

bool duck_has_memory_limit(const Duck *duck);

/* Starts DuckDB on a thread, for a caller that has other work to do before it connects. */
void duck_warm_up(Duck *duck);

/* In between, only its caller works on a statement. No statement may be running at the stop; one that is
 * running at the resume gets the threads' help. */
void duck_stop_threads(Duck *duck);
void duck_resume_threads(Duck *duck);

/* A connection, with temp tables of its own. One thread uses it at a time. Once cancelled, any statement
 * that takes more than a moment fails with INTERRUPTED, while short ones can still save finished work. */
typedef struct Db Db;

Db *db_connect(Duck *duck, GError **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

const Cancel *db_cancel(const Db *db);

/* Leaves a core to another process until it is reclaimed, and returns whether it did: not if `threads` is
 * set, or DuckDB is busy. Its threads spin while they wait for each other, so more of them than free cores
 * slow everything down. */
bool db_lend_core(Db *db);
void db_reclaim_core(Db *db);

/* As the open transaction sees it. The first look into duckdb_tables() would take 30 ms. */
bool db_has_table(Db *db, const char *catalog, const char *schema, const char *table);

/* "v2.0.0". */
const char *db_engine_version(const Db *db);

/* Past this time its statements fail with INTERRUPTED; 0 lifts the deadline. */
void db_set_deadline(Db *db, int64_t monotonic_us);
