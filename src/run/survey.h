/* A project's assets and their states: what a plan is made from, and what the commands that only look report
 * on. */
#pragma once

#include "plan/verdict.h"
#include "project/project.h"

typedef struct {
    Graph *graph;
    Facts facts;
} Survey;

/* Waits for nobody: during a write, it has the states from before it. */
Survey *survey_new(Project *project, GError **error);

/* For a command that goes on to write: it waits for a write in progress, so the states are the true ones. */
Survey *survey_to_write(Project *project, GError **error);

/* Fills facts.changed_files, which may mean reading data files. */
void survey_files(Survey *survey, Project *project);

/* Fills facts.refusals, for a forecast. */
void survey_refusals(Survey *survey);

void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
