/* The text of a new asset, fitted to what the project holds so that it validates as it is. */
#pragma once

#include "validate/validation.h"

typedef struct {
    const Project *project;
    const Facts *facts;
    const Validation *validation; /* for the templates that read an asset */
    const char *name;
    const char *pagination; /* of an API */
    const char *batch;      /* the provider whose batch API a transform calls; may be NULL */

    /* Set by the functions below, where they apply. */
    const Asset *input;  /* the asset that it reads */
    char *file;          /* the data file that it loads, relative to the project */
    char *secret;        /* the one that it declares */
    char *source;        /* a database's table, in words */
    char *cursor;        /* the column that is suggested as one */
    const char *package; /* the npm package that it imports */
} NewAsset;

void new_asset_clear(NewAsset *new_asset);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NewAsset, new_asset_clear)

char *new_asset_sql(NewAsset *new_asset);
char *new_asset_transform(NewAsset *new_asset); /* NULL for a batch that has no keyed asset to read */
char *new_asset_file(NewAsset *new_asset);
char *new_asset_api(NewAsset *new_asset);
