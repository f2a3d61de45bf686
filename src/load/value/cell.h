/* One value of a row, as its source wrote it. NULLs have no cell. */
#pragma once

#include "base/collections.h"

typedef enum {
    CELL_NULL, /* only while JSON is being scanned */
    CELL_BOOLEAN,
    CELL_NUMBER,    /* exactly what its digits say */
    CELL_JS_NUMBER, /* the double that its digits stand for */
    CELL_STRING,    /* text, though it may spell an ISO 8601 time */
    CELL_CSV,       /* a CSV cell: text that may spell anything, in its file's locale */
    CELL_NESTED,    /* a JSON object or array */
    CELL_BYTES,     /* base64 */
} CellKind;

typedef struct {
    const char *text; /* UTF-8, not terminated */
    uint32_t length;
    uint16_t field;
    uint8_t kind;
    bool has_escapes; /* the text still has its escapes; readers hand out no such cell */
} Cell;

static inline bool cell_is(const Cell *cell, const char *text)
{
    return cell->length == strlen(text) && memcmp(cell->text, text, cell->length) == 0;
}

static inline bool cell_is_any_case(const Cell *cell, const char *text)
{
    return cell->length == strlen(text) && g_ascii_strncasecmp(cell->text, text, cell->length) == 0;
}

/* Narrows a cell to what stands between its spaces, no-break ones included. */
Cell cell_trimmed(const Cell *cell);

/* The start of a value on one line, as a message shows it: text in quotes, anything else bare. */
char *cell_excerpt(const Cell *cell);

/* Appends text as a JSON string. */
void append_json_string(GString *json, const char *text, size_t length);
