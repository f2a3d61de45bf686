/* croft(1), made from the table of commands. */
#pragma once

/* In roff. */
char *manpage_text(void);
