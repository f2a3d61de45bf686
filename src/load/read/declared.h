/* The fields of a source that tells of them before its rows, as a database does. */
#pragma once

#include "base/json.h"
#include "load/value/cell.h"

/* As a declared type: the DECIMAL that has room for the most whole digits beside the values' decimals. */
#define ANY_DECIMAL "DECIMAL"

typedef struct {
    char *name;
    GStrv types;   /* for its column, best first; none leaves that to the values */
    bool tagged;   /* each value says what kind it is */
    CellKind kind; /* of all the values, unless they are tagged */
} DeclaredField;

typedef GPtrArray DeclaredFields;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeclaredFields, g_ptr_array_unref)

/* From a list of Field, as runtime/database/source.ts has it. */
DeclaredFields *declared_fields_from_json(const json_t *list);

/* The kind that a letter stands for, as a tag or in that list. */
CellKind cell_kind_of_tag(char tag);
