/* Text from standard input. Every wait for it sees Ctrl-C. `what` names the text in problems: "the SQL". */
#pragma once

#include "base/cancel.h"

/* All of it, as UTF-8 without a BOM. */
char *input_read_all(const char *what, const Cancel *cancel, GError **error);

/* What a person types up to the end of a line, with that line end. */
char *input_read_line(const char *what, const Cancel *cancel, GError **error);

/* One line from the terminal, which does not show it, after a prompt on standard error. */
char *input_read_hidden(const char *prompt, const char *what, const Cancel *cancel, GError **error);
