/* A cursor over Thrift's compact protocol, in which Parquet describes itself.
 *
 *     for (ThriftField field = {0}; thrift_next_field(&thrift, &field);)
 *         if (field.id == WANTED)
 *             value = thrift_integer(&thrift, field.type);
 *         else
 *             thrift_skip(&thrift, field.type);
 *
 * Bytes that make no sense set `broken`. From then on values are zero and structs end, so that one check at
 * the end is enough. */
#pragma once

#include "base/collections.h"

typedef struct {
    const uint8_t *at, *end;
    bool broken;
} Thrift;

typedef struct {
    int64_t id;
    int type;
} ThriftField;

/* Moves to a struct's next field, whose value must then be read or skipped. False at its end. */
bool thrift_next_field(Thrift *thrift, ThriftField *field);

int64_t thrift_integer(Thrift *thrift, int type);

/* A copy, as valid UTF-8. */
char *thrift_text(Thrift *thrift, int type);

/* Enters a list of structs, and returns how many follow. */
int64_t thrift_structs(Thrift *thrift, int type);

void thrift_skip(Thrift *thrift, int type);
