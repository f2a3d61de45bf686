#include "load/read/thrift.h"

enum {
    THRIFT_TRUE = 1,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,

    LONG_LIST = 15, /* in place of a size, which then follows */
    MOST_DEPTH = 32,
};

static bool require(Thrift *thrift, bool condition)
{
    thrift->broken |= !condition;
    return !thrift->broken;
}

static const uint8_t *take_bytes(Thrift *thrift, uint64_t count)
{
    if (!require(thrift, count <= (uint64_t)(thrift->end - thrift->at)))
        return NULL;
    thrift->at += count;
    return thrift->at - count;
}

static uint8_t take_byte(Thrift *thrift)
{
    const uint8_t *byte = take_bytes(thrift, 1);
    return byte ? *byte : 0;
}

static uint64_t take_varint(Thrift *thrift)
{
    uint64_t value = 0;
    for (int shift = 0; require(thrift, shift < 64); shift += 7) {
        uint8_t byte = take_byte(thrift);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    return 0;
}

int64_t thrift_integer(Thrift *thrift, int type)
{
    uint64_t zigzag = require(thrift, type >= THRIFT_I16 && type <= THRIFT_I64) ? take_varint(thrift) : 0;
    return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

bool thrift_next_field(Thrift *thrift, ThriftField *field)
{
    uint8_t byte = take_byte(thrift);
    if (byte == 0)
        return false;
    field->type = byte & 0xF;
    field->id = byte >> 4 ? field->id + (byte >> 4) : (int16_t)thrift_integer(thrift, THRIFT_I16);
    return !thrift->broken;
}

char *thrift_text(Thrift *thrift, int type)
{
    uint64_t length = require(thrift, type == THRIFT_BINARY) ? take_varint(thrift) : 0;
    const uint8_t *bytes = take_bytes(thrift, length);
    return bytes ? g_utf8_make_valid((const char *)bytes, (gssize)length) : g_strdup("");
}

/* Every item has a byte at least, which bounds the loops over them. */
static int64_t take_list(Thrift *thrift, int *item_type)
{
    uint8_t byte = take_byte(thrift);
    uint64_t count = byte >> 4 == LONG_LIST ? take_varint(thrift) : byte >> 4;
    *item_type = byte & 0xF;
    return require(thrift, count <= (uint64_t)(thrift->end - thrift->at)) ? (int64_t)count : 0;
}

int64_t thrift_structs(Thrift *thrift, int type)
{
    int item_type = 0;
    int64_t count = require(thrift, type == THRIFT_LIST) ? take_list(thrift, &item_type) : 0;
    return require(thrift, count == 0 || item_type == THRIFT_STRUCT) ? count : 0;
}

/* Parquet has no maps. */
static void skip(Thrift *thrift, int type, int depth)
{
    int item_type = 0;
    switch (require(thrift, depth < MOST_DEPTH) ? type : 0) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        break;
    case THRIFT_BYTE:
    case THRIFT_DOUBLE:
        take_bytes(thrift, type == THRIFT_BYTE ? 1 : sizeof(double));
        break;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        take_varint(thrift);
        break;
    case THRIFT_BINARY:
        take_bytes(thrift, take_varint(thrift));
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        /* A boolean is part of a field's header, and in a list a byte of its own. */
        for (int64_t count = take_list(thrift, &item_type); count > 0 && !thrift->broken; count--)
            skip(thrift, MAX(item_type, THRIFT_BYTE), depth + 1);
        break;
    case THRIFT_STRUCT:
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);)
            skip(thrift, field.type, depth + 1);
        break;
    default:
        thrift->broken = true;
    }
}

void thrift_skip(Thrift *thrift, int type)
{
    skip(thrift, type, 0);
}
