/* What the warehouse remembers of a table in an engine. It is stored as the `source` of the table's state.
 *
 * The cluster's commit and this record cannot be one transaction. So the record names the version that croft
 * left, and a step that finds another takes the table for changed. */
#pragma once

#include "engine/config.h"
#include "store/state.h"

typedef struct {
    const char *engine, *catalog, *schema;
    const char *version; /* as engine_versions gives it */
    int64_t changed_us;  /* when its rows last changed; the version also moves when files are merged */
    int64_t rows;
    int64_t writes;  /* since it was last maintained */
    json_t *key;     /* the one that its rows are known to meet */
    json_t *outside; /* {table: version}: the cluster's other tables, as they were before it read them */

    /* The local copy. */
    int64_t copied_us;          /* the `changed_us` that it has reached; 0 when there is none */
    const char *copied_version; /* from which it can go on; may be NULL */
    json_t *copy_problem;       /* why it could not be made; may be NULL */
} Placement;

/* Its pointers are into the state. All is zero for a table that is not in an engine, and for NULL. */
Placement placement_of(const TableState *state);
json_t *placement_to_json(const Placement *placement);

/* The name of the engine that a table was built in, or NULL. */
const char *state_engine(const TableState *state);

/* The rows of the table as it was last built, which a local copy may not have reached. */
int64_t state_total_rows(const TableState *state);

/* Whether that was in this engine's present schema. Either may be NULL. */
bool state_is_in(const TableState *state, const EngineConfig *engine);

/* Whether DuckDB has the table's rows as they were last built: its own, or a copy of an engine's. */
bool state_is_local(const TableState *state);

/* Whether an asset on `engine`, which is NULL for this machine, can read the table as it stands. */
bool state_is_readable(const TableState *state, const EngineConfig *engine);
