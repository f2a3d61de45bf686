/* Which files under assets/ are assets, and what they may be called. */
#pragma once

#include "base/problem.h"

typedef struct {
    char *name;
    char *file;   /* relative to the project */
    GStrv rivals; /* other files with this name, later by path; NULL when there is none */
} AssetFile;

/* An array of AssetFile, sorted by name, each name once; empty if there is no assets/. Reads no file. */
GPtrArray *asset_files_find(const char *root, GError **error);

/* The same for the SQL files under lib/, whose names may repeat. */
GPtrArray *library_files_find(const char *root, GError **error);

/* And for the *.test.ts under tests/ and assets/. */
GPtrArray *test_files_find(const char *root, GError **error);

bool asset_file_is_sql(const AssetFile *found);

/* Fails with NAME_INVALID or NAME_RESERVED, and offers a name that would do. */
bool asset_name_check(const char *name, GError **error);
