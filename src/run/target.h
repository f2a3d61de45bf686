/* A target: where a run's rows go, and what they are compared with. A step writes to its target, and asks
 * what that keeps, never which one it is. */
#pragma once

#include "project/asset.h"
#include "project/project.h"
#include "store/session.h"

typedef struct {
    Warehouse *warehouse;

    /* The tables that the rows are compared with, if they are not the warehouse's own; else NULL. A step then
     * goes on from the baseline's state, but starts with no table. */
    Warehouse *baseline;

    /* Its tables are the project's record. Only then are replaced tables put in the trash, uncommitted work
     * staged, failures remembered, and saved responses let go once their rows commit. */
    bool durable;

    int64_t row_limit;      /* on what asset code gets or gives; negative for none */
    Strings partial_tables; /* those that it holds only a part of, before the run */
    const char *relay;      /* a socket that gets asset code's requests, in place of the network; or NULL */
    AssetPath log;
    const char *logs_flag; /* what `croft logs` needs to find that log */
} Target;

Target target_live(Project *project);

/* A database in front of the warehouse. */
Target target_preview(Project *project, int64_t row_limit, Strings partial_tables);

/* How a step's table relates to what a run into the baseline would leave. All zero without a baseline. */
typedef struct {
    bool extends;        /* it holds only what it adds to the baseline's table; checks and readers see both */
    bool partial;        /* what they see may differ, since rows were left out here or upstream */
    bool chosen;         /* a person has picked its input rows */
    GStrv partial_needs; /* the tables that it reads, and of which that is so */
} Coverage;

/* Where a step starts, given the state that the baseline, or else the warehouse, has. */
TableState *target_start_state(const Target *target, const TableState *stored, bool restart);

/* The most input rows that a transform may get; negative for all. Under a limit, paid code gets no more than
 * it could without asking. */
int64_t target_input_limit(const Target *target, const Asset *asset);

/* An input as a relation. One that was built beside a baseline has every row stamped as new, so those that
 * the baseline has too get its stamps back. */
char *target_input(const Target *target, Session *session, const TableState *input, GError **error);
