/* The header of an SQL asset: the `-- name: value` comments above its first line of SQL. */
#pragma once

#include "base/problem.h"

typedef struct {
    char *text;
    int line;
    bool blocking; /* false for `warn` */
} HeaderCheck;

/* A line's value, as it is written. */
typedef struct {
    char *text; /* NULL when there is no such line */
    int line;
} HeaderText;

typedef struct {
    char *description; /* NULL when there is none */
    GStrv key;
    int key_line;
    int64_t max_age_ms; /* 0 when there is none */
    int history_line;   /* 0 unless it keeps a history */
    GPtrArray *checks;  /* of HeaderCheck, in the file's order */
    json_t *columns;    /* [{name, description, line}] */
    HeaderText engine;
    HeaderText schedule, timeout; /* only beside `engine` */
    Problems *problems;           /* with lines and columns, but no file */
} Header;

/* Takes any valid UTF-8. */
Header *header_parse(const char *source);
void header_free(Header *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, header_free)
