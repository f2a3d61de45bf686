/* A window that slides over a source's text: unzipped, decoded to UTF-8, and without its byte order mark. */
#pragma once

#include "base/cancel.h"

#define ZIP_MAGIC "PK\x03\x04"
#define OLE_MAGIC "\xD0\xCF\x11\xE0" /* the container of an .xls */

typedef struct {
    const char *path;
    const char *name;     /* for messages */
    const char *encoding; /* NULL for UTF-8 */
    int64_t start;        /* in the file */
    int64_t length;       /* negative for all the rest */
    const Cancel *cancel; /* may be NULL */
} InputFile;

typedef struct InputStream InputStream;

typedef struct {
    /* What has not been consumed. A reader moves `at`, and keeps `line` in step with it. The window holds
     * whole characters, and is followed by the padding that load/value/word.h asks for. */
    const char *at, *end;
    int64_t line;
    bool ended; /* `end` is the end of the text */

    InputStream *stream;
} Input;

/* Opens with an empty window. Spreadsheets and other files that hold no text are refused here. */
Input *input_open(const InputFile *file, GError **error);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* Keeps the unconsumed text, though at another address, and adds to it or sets `ended`. Asking for more when
 * a row's worth is unconsumed is LIMIT_EXCEEDED. Errors have their line, and no file. */
bool input_fill(Input *input, GError **error);

/* That error, for a reader that has found the whole of such a row. */
bool input_fail_row_size(const Input *input, int64_t line, GError **error);

/* Whether the window has the file's own bytes: neither unzipped nor decoded. */
bool input_can_seek(const Input *input);

/* Of such an input: how far into its range `at` is, and going on from there with an empty window. */
int64_t input_offset(const Input *input);
bool input_seek(Input *input, int64_t offset, GError **error);

/* Goes on after the first line end at `offset` or later. */
bool input_seek_line(Input *input, int64_t offset, GError **error);

/* Writes the bytes of a file, unzipped, to a new one. */
bool input_copy(const InputFile *file, const char *to, GError **error);

/* These fail with FILE_UNREADABLE, and say what to save the file as. `kind` is "an .xls workbook", say. */
bool fail_spreadsheet(GError **error, const char *name, const char *kind);
bool fail_archive(GError **error, const char *name);

/* LF, CRLF and CR are one line end each. */
int64_t count_line_ends(const char *start, const char *end);
