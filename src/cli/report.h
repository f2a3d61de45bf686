/* The end of every command: what it gathered is printed, and the exit status is settled. */
#pragma once

#include "cli/invocation.h"

/* Takes the command's error, if it has one. A reader that has gone changes nothing; any other failure to
 * print turns success into EXIT_FAILED. */
ExitStatus report_print(Invocation *call, GError **failure);
