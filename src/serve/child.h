/* A command of croft's that the server has started on its project. It ends with the server. */
#pragma once

#include "api/operation.h"

typedef struct Child Child;

/* The path of this program, to be asked for at the start: after an upgrade, the new one then runs. */
char *child_program(void);

/* `words` follow the program's name. Standard output is kept, and standard error too if `with_errors`. */
Child *child_start(const char *program, const ProjectAddress *project, Strings words, bool with_errors,
                   GError **error);
void child_free(Child *child);

pid_t child_pid(const Child *child);

/* Never waits. */
bool child_has_ended(Child *child);

/* What it printed, once it has ended. */
const char *child_output(const Child *child);

/* As by one Ctrl-C, however often it is called. */
void child_interrupt(Child *child);

/* For a server that is stopping: interrupts it a few seconds after the first call. */
void child_wind_down(Child *child);
