/* A destination: a kind of place where a publish keeps its copy. The step reads the input, decides nothing
 * about the place, and remembers what was sent; a destination writes.
 *
 * Invariants:
 * - The copy changes in one step, so that its readers never see half of a write.
 * - The publish's state commits after the copy has changed. A crash may come between the two, so the copy may
 *   be ahead of `previous`, and sending again must bring it level all the same.
 * - A value arrives exactly, or the step fails with PUBLISH_VALUE_UNFIT. */
#pragma once

#include "project/code_asset.h"
#include "run/step.h"

typedef struct {
    Step *step;
    const PublishOptions *options;

    /* The input, as the session sees it. */
    TableState *input;
    char *table;      /* its full SQL name */
    Columns *columns; /* those of the copy: all but _file, unless that is in the key */

    /* The publish's state after the last send, whose `inputs` and `input_stamps` say what was sent and whose
     * `source` is the receipt. NULL at first and with --rebuild. The options may have been edited since. */
    const TableState *previous;

    /* For the destination to fill. */
    json_t *receipt; /* an object, empty at first: what it needs to remember */
    WriteCounts counts;
    bool changes_only; /* what `prepare` wrote builds on `previous` */
    bool needs_all;    /* `deliver` found another copy, and sent nothing: all rows must go */
} Publication;

typedef struct {
    /* Writes what is to be sent into the step's scratch folder. The session is frozen. */
    bool (*prepare)(Publication *publication, Session *session, GError **error);

    /* Sends it. The warehouse is let go meanwhile, so that a slow destination holds nobody up. */
    bool (*deliver)(Publication *publication, GError **error);

    /* Whether the copy is gone or altered, if that can be told at once and without a network. May be NULL. */
    bool (*is_lost)(const Project *project, const PublishOptions *options, const json_t *receipt);
} Destination;
