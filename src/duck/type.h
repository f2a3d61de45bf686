/* A DuckDB type as a tree, for code that builds an SQL expression from a column's type. */
#pragma once

#include "base/collections.h"

typedef enum {
    TYPE_SCALAR,
    TYPE_LIST,   /* one member; also an array of fixed size */
    TYPE_MAP,    /* two members: the key and the value */
    TYPE_STRUCT, /* named members */
    TYPE_TUPLE,  /* members without names */
    TYPE_UNION,  /* named members */
} TypeShape;

typedef struct {
    TypeShape shape;
    char *name;         /* of a scalar, without its arguments: "DECIMAL", "TIMESTAMP WITH TIME ZONE" */
    int precision;      /* of a DECIMAL, */
    int scale;          /* as in DECIMAL(precision,scale) */
    int size;           /* of an array; 0 for a list */
    char *label;        /* its name as a member of a struct or a union; otherwise NULL */
    GPtrArray *members; /* of Type; empty for a scalar */
} Type;

/* Reads a type as DESCRIBE spells it. */
Type *type_parse(const char *text);
void type_free(Type *type);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, type_free)

/* FLOAT or DOUBLE. `type` may be NULL, as the name of a nested Type is. */
bool type_is_float(const char *type);
