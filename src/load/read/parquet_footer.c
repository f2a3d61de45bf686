#include "load/read/parquet_footer.h"

#include "load/read/thrift.h"

#include <zlib.h>

/* The ids of fields in parquet.thrift. */
enum {
    FILE_SCHEMA = 2,
    FILE_ROW_GROUPS = 4,
    ELEMENT_TYPE = 1,
    ELEMENT_NAME = 4,
    ELEMENT_CHILDREN = 5,
    ELEMENT_PRECISION = 8,
    GROUP_CHUNKS = 1,
    CHUNK_METADATA = 3,
    METADATA_COMPRESSED_BYTES = 7,
    METADATA_DATA_OFFSET = 9,
    METADATA_DICTIONARY_OFFSET = 11,
    PAGE_COMPRESSED_BYTES = 3,
    PAGE_CHECKSUM = 4,
};

enum {
    PHYSICAL_INT96 = 3,
    MAGIC_BYTES = 4,
    TRAILER_BYTES = 8, /* the footer's length, and the magic */
    MOST_NESTING = 1000,
};

typedef struct {
    Thrift thrift;
    int64_t file_bytes;
    ParquetFooter *footer;
    GPtrArray *leaves; /* for each, the column that it is in */
} FooterParser;

typedef struct {
    char *name;
    int64_t type, children, precision;
} SchemaElement;

static void column_free(gpointer data)
{
    ParquetColumn *column = data;
    g_free(column->name);
    g_free(column->duplicate_name);
    g_free(column);
}

void parquet_footer_empty(ParquetFooter *footer)
{
    g_array_set_size(footer->chunks, 0);
    g_ptr_array_set_size(footer->columns, 0);
}

void parquet_footer_free(ParquetFooter *footer)
{
    g_ptr_array_unref(footer->columns);
    g_array_unref(footer->chunks);
    g_free(footer);
}

static SchemaElement read_element(Thrift *thrift)
{
    SchemaElement element = {.name = g_strdup(""), .type = -1};
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == ELEMENT_NAME) {
            g_free(element.name);
            element.name = thrift_text(thrift, field.type);
        } else if (field.id == ELEMENT_TYPE) {
            element.type = thrift_integer(thrift, field.type);
        } else if (field.id == ELEMENT_CHILDREN) {
            element.children = thrift_integer(thrift, field.type);
        } else if (field.id == ELEMENT_PRECISION) {
            element.precision = thrift_integer(thrift, field.type);
        } else {
            thrift_skip(thrift, field.type);
        }
    }
    return element;
}

/* Reads an element and those below it, which follow it in the schema's list. Returns its name. */
static char *read_subtree(FooterParser *parser, ParquetColumn *column, int64_t *elements_left, int depth)
{
    Thrift *thrift = &parser->thrift;
    thrift->broken |= --*elements_left < 0 || depth > MOST_NESTING;
    SchemaElement element = read_element(thrift);
    if (element.children <= 0) {
        column->has_int96 |= element.type == PHYSICAL_INT96;
        column->decimal_digits = MAX(column->decimal_digits, element.precision);
        g_ptr_array_add(parser->leaves, column);
        return element.name;
    }
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int64_t i = 0; i < element.children && !thrift->broken; i++) {
        g_autofree char *name = read_subtree(parser, column, elements_left, depth + 1);
        if (!g_hash_table_add(names, g_ascii_strdown(name, -1)) && !column->duplicate_name)
            column->duplicate_name = g_steal_pointer(&name);
    }
    return element.name;
}

static void read_schema(FooterParser *parser, int type)
{
    Thrift *thrift = &parser->thrift;
    int64_t elements_left = thrift_structs(thrift, type) - 1;
    g_free(read_element(thrift).name);
    while (elements_left > 0 && !thrift->broken) {
        ParquetColumn *column = g_new0(ParquetColumn, 1);
        g_ptr_array_add(parser->footer->columns, column);
        column->name = read_subtree(parser, column, &elements_left, 0);
    }
}

static void read_chunk_metadata(FooterParser *parser, int64_t leaf)
{
    Thrift *thrift = &parser->thrift;
    int64_t length = 0, start = 0, dictionary = 0;
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == METADATA_COMPRESSED_BYTES)
            length = thrift_integer(thrift, field.type);
        else if (field.id == METADATA_DATA_OFFSET)
            start = thrift_integer(thrift, field.type);
        else if (field.id == METADATA_DICTIONARY_OFFSET)
            dictionary = thrift_integer(thrift, field.type);
        else
            thrift_skip(thrift, field.type);
    }
    /* Some writers give 0 for a dictionary that is not there. */
    start = dictionary >= MAGIC_BYTES ? MIN(dictionary, start) : start;
    if (leaf >= parser->leaves->len || start < MAGIC_BYTES || start >= parser->file_bytes || length <= 0)
        return;
    ParquetChunk chunk = {parser->leaves->pdata[leaf], start, MIN(length, parser->file_bytes - start)};
    g_array_append_val(parser->footer->chunks, chunk);
}

static void read_chunks(FooterParser *parser, int type)
{
    Thrift *thrift = &parser->thrift;
    for (int64_t leaf = 0, count = thrift_structs(thrift, type); leaf < count && !thrift->broken; leaf++) {
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            if (field.id == CHUNK_METADATA)
                read_chunk_metadata(parser, leaf);
            else
                thrift_skip(thrift, field.type);
        }
    }
}

static void read_row_groups(FooterParser *parser, int type)
{
    Thrift *thrift = &parser->thrift;
    for (int64_t count = thrift_structs(thrift, type); count > 0 && !thrift->broken; count--) {
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            if (field.id == GROUP_CHUNKS)
                read_chunks(parser, field.type);
            else
                thrift_skip(thrift, field.type);
        }
    }
}

static Thrift find_footer(const uint8_t *file, size_t size)
{
    if (size < TRAILER_BYTES || memcmp(file + size - MAGIC_BYTES, "PAR1", MAGIC_BYTES) != 0)
        return (Thrift){.broken = true};
    const uint8_t *end = file + size - TRAILER_BYTES;
    uint32_t length = 0;
    memcpy(&length, end, sizeof length);
    length = GUINT32_FROM_LE(length);
    return length <= end - file ? (Thrift){.at = end - length, .end = end} : (Thrift){.broken = true};
}

ParquetFooter *parquet_footer_read(const uint8_t *file, size_t size)
{
    ParquetFooter *footer = g_new(ParquetFooter, 1);
    *footer = (ParquetFooter){g_ptr_array_new_with_free_func(column_free),
                              g_array_new(FALSE, FALSE, sizeof(ParquetChunk))};
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();
    FooterParser parser = {find_footer(file, size), (int64_t)size, footer, leaves};
    for (ThriftField field = {0}; thrift_next_field(&parser.thrift, &field);) {
        if (field.id == FILE_SCHEMA)
            read_schema(&parser, field.type);
        else if (field.id == FILE_ROW_GROUPS)
            read_row_groups(&parser, field.type);
        else
            thrift_skip(&parser.thrift, field.type);
    }
    if (parser.thrift.broken)
        parquet_footer_empty(footer);
    return footer;
}

int64_t parquet_find_damage(const uint8_t *file, const ParquetChunk *chunk)
{
    Thrift thrift = {.at = file + chunk->start, .end = file + chunk->start + chunk->length};
    for (int pages = 0, unchecked = 0; thrift.at < thrift.end; pages++) {
        int64_t page = thrift.at - file, length = 0;
        uint32_t checksum = 0; /* which some writers give in place of none */
        for (ThriftField field = {0}; thrift_next_field(&thrift, &field);) {
            if (field.id == PAGE_COMPRESSED_BYTES)
                length = thrift_integer(&thrift, field.type);
            else if (field.id == PAGE_CHECKSUM)
                checksum = (uint32_t)thrift_integer(&thrift, field.type);
            else
                thrift_skip(&thrift, field.type);
        }
        if (thrift.broken || length < 0 || length > thrift.end - thrift.at)
            break;
        unchecked += checksum == 0;
        if (pages == 1 && unchecked == 2)
            break;
        if (checksum != 0 && crc32_z(0, thrift.at, (size_t)length) != checksum)
            return page;
        thrift.at += length;
    }
    return -1;
}
