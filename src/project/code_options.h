/* Reading the options of an ingest or a transform, as a description gives them. A reader that meets a wrong
 * value adds ASSET_INVALID to the asset's problems, at the option's line, and returns the default. An option
 * is named by its path: "key", "incremental.unit". */
#pragma once

#include "project/asset.h"

typedef struct {
    Asset *asset;
    const json_t *values;
    const json_t *lines; /* by path */
} Options;

/* NULL when it is not given. */
const json_t *option_get(const Options *options, const char *path);

/* The line of an option, or else of the nearest that holds it; 0 when unknown. */
int option_line(const json_t *lines, const char *option);

/* Adds ASSET_INVALID at the option's line, and returns it to be decorated. */
Problem *option_problem(const Options *options, const char *path, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Moves an error to the asset's problems, at the option's line. */
void option_take_error(const Options *options, const char *path, GError **error);

/* Reports that the option is not what `expected` says: "true or false". */
Problem *option_mismatch(const Options *options, const char *path, const char *expected);

/* Reports each key of the object at `path` ("" for the top) that is not among `known`. */
void option_check_keys(const Options *options, const char *path, Strings known);

char *option_text(const Options *options, const char *path);
bool option_flag(const Options *options, const char *path);
bool option_function(const Options *options, const char *path);
int64_t option_count(const Options *options, const char *path, int64_t least, int64_t most,
                     int64_t otherwise);
int64_t option_duration_ms(const Options *options, const char *path, int64_t least_ms, int64_t otherwise);

/* The index of its value among `choices`, or -1. */
int option_choice(const Options *options, const char *path, Strings choices);

/* A list of texts, without repeats; never NULL. With `single`, one text stands for a list of it. */
GStrv option_list(const Options *options, const char *path, bool single);
