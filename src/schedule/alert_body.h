/* What an alert says: {project, text, ok, exit, problems, next, data: {runId, steps}}, with secrets hidden.
 * `text` is all of it for a person, escaped as Slack and desktop notifications want. `data` is the run's. */
#pragma once

#include "project/project.h"

json_t *alert_body_of_troubles(const Project *project, const Problems *troubles, const json_t *data);

/* An empty name stands for the project as a whole. */
json_t *alert_body_of_recovery(const Project *project, Strings assets, const json_t *data);
