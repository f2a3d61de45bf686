/* What the warehouse remembers about a table. It commits in the same transaction as the table's rows. */
#pragma once

#include "duck/columns.h"

#define STAMP_COLUMN "_loaded_at"
#define FILE_COLUMN "_file"

/* A copy of a table's own columns, with STAMP_COLUMN behind them. */
Columns *columns_stamped(const Columns *columns);

/* What another program did to a table. Found by looking, and never stored in the warehouse. */
typedef enum {
    TAMPER_NONE,
    TAMPER_ROWS,    /* same columns, other rows */
    TAMPER_COLUMNS, /* altered */
    TAMPER_DROPPED,
    TAMPER_FOREIGN, /* a table that croft did not make */
} Tamper;

/* How far back a table's change log reaches: see store/change_log.h. */
typedef struct {
    int64_t since;     /* it has all that was removed after this version; 0 when there is no log */
    int64_t since_us;  /* and all that the writes which began from this time on did to side tables */
    int64_t reshaped;  /* the last version at which columns or key changed, or rows that kept their stamps */
    int64_t size;      /* in rows, with one for each write */
    int64_t oldest_us; /* when the oldest write in _croft.writes began; 0 if none is there */
    GStrv parts;       /* its side tables */
    json_t *latest;    /* the record of the last write (store/writes.h), or NULL */
} LogState;

typedef struct {
    char *name;

    /* These two only rise, and outlive the table. */
    int64_t version;  /* counts the writes that changed something */
    int64_t stamp_us; /* of the last write that added, changed or removed a row */
    bool metered;     /* so does this: its asset has a record of spending (store/spend.h) */

    /* The table. */
    bool built;       /* false before the first write and after a delete */
    bool remote;      /* it is built, but in an engine, and this database has no copy */
    Columns *columns; /* without _loaded_at, which is last in every table */
    GStrv key;
    int64_t rows;
    int64_t digest;   /* the sum of its rows' hashes, by which edits from outside are noticed */
    char *engine;     /* the DuckDB version whose hash that is */
    char *checks;     /* a fingerprint of the key and checks that the whole table has passed */
    json_t *comments; /* {column: text}, as the table has them */
    json_t *checked;  /* {table: its version}: the other tables that those checks read, as they were then */
    Tamper tamper;
    LogState log;
    bool history; /* its writes go on to NAME_history */

    /* What made it. */
    char *kind; /* "ingest", "sql" or "transform" */
    char *fingerprint;
    bool unapproved; /* an agent ran that code before any person had */
    char *timezone;
    json_t *inputs;       /* {input: the version of it that was read} */
    json_t *input_stamps; /* {input: its stamp at that version}, where that is known */
    int64_t success_us;
    bool unfinished;     /* input rows are waiting, though no input changed */
    int64_t failed_rows; /* input rows on which the code threw */

    /* Objects that the store keeps for the folders above it, and does not look into. Never NULL. */
    json_t *fields;    /* which field feeds which column, and in what format */
    json_t *source;    /* an ingest's cursor, write mode and files, or a table's place in an engine */
    json_t *positions; /* {input: a transform's place in it}; a rename of the input renames the entry */
} TableState;

/* States are counted references, and constant once shared. */
TableState *state_new(const char *name);
TableState *state_copy(const TableState *state);
TableState *state_ref(const TableState *state);
void state_unref(TableState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableState, state_unref)

/* A copy that has forgotten its fields, source, positions and inputs: where a rebuild starts. */
TableState *state_restarted(const TableState *state);

/* A copy for a table that has the same rows, and no change log. */
TableState *state_without_log(const TableState *state);

/* What is left when the table goes: the next version, and the stamp. */
TableState *state_unbuilt(const TableState *state);

/* Copies all that tells what made a table, from `kind` on. */
void state_take_origin(TableState *state, const TableState *from);

/* Follows the rename of an input. Returns whether that changed anything. */
bool state_rename_input(TableState *state, const char *old_name, const char *new_name);

/* Whether a publish has sent a copy. It has no table, so `built` is false; `rows` and `columns` tell of the
 * copy, and `source` is what its destination remembers. */
bool state_is_published(const TableState *state);

/* Whether a table of this name is in the database, whoever made it. */
bool state_has_table(const TableState *state);

json_t *state_to_json(const TableState *state);
TableState *state_from_json(const char *name, const json_t *json);

/* Every table's state at one moment, by name. */
typedef GHashTable States;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(States, g_hash_table_unref)

States *states_new(void);
States *states_copy(States *states);
void states_put(States *states, const TableState *state);

/* The state of a table that is built, or NULL. */
const TableState *states_built(States *states, const char *name);

/* The same, or that of a copy that is published. */
const TableState *states_made(States *states, const char *name);
