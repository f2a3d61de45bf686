/* Naming assets: by name, file, glob or folder/, and with + before or after for all that is upstream or
 * downstream. */
#pragma once

#include "plan/graph.h"

#define GLOB_SIGNS "*?["

typedef struct {
    Strings include; /* none means every asset */
    Strings exclude;
} Selectors;

/* A flag for each node, by its index: whether one of `list` names it. Fails with USAGE_ERROR on one that
 * names nothing. */
bool *selectors_match(const Graph *graph, Strings list, GError **error);

/* The same for what is included and not excluded. */
bool *selectors_choose(const Graph *graph, const Selectors *selectors, GError **error);

bool selectors_are_given(const Selectors *selectors);

/* As words of a shell command. */
char *selectors_text(const Selectors *selectors);
