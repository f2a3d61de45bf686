/* What an engine's SQL reads, found without the cluster: the graph must be known when that is out of reach.
 */
#pragma once

#include "sql/library.h"

typedef struct {
    json_t *tables; /* {plain name: its offset in the text}, leaving out the names of CTEs */

    /* The same for tables that are named with their schema, and for table functions, which end in "()". */
    json_t *outside;

    char *fingerprint;   /* the same for texts that differ only in comments, spacing and case */
    bool aggregates;     /* it adds up floats, perhaps, whose last bits then vary */
    int volatile_offset; /* of a call that reads the clock or draws lots; -1 for none */
} EngineScan;

typedef enum {
    SCAN_SELECT,
    SCAN_CONDITION,
} ScanForm;

/* Fails, with an `offset`, on text that could reach past the parentheses around it, or that uses a macro or a
 * variable. Whatever else is wrong is for the cluster to say. */
EngineScan *engine_scan(const char *text, ScanForm form, const Library *library, GError **error);
void engine_scan_free(EngineScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EngineScan, engine_scan_free)

/* The last part of a name in `outside`, if that is in this catalog and schema; else NULL. */
char *engine_name_within(const char *name, const char *catalog, const char *schema);
