/* `doctor`: checks the installation and, in a project, its database and locks. */
#pragma once

#include "api/operation.h"

/* Returns [{name, status: "ok" | "warning" | "error", detail}]. What is wrong is among the problems too. */
const json_t *api_doctor(Operation *op);
