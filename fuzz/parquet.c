/* The footer and the page headers of a Parquet file. */
#include "fuzz.h"
#include "load/read/parquet_footer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(ParquetFooter) footer = parquet_footer_read(data, size);
    FOR_EACH (const ParquetColumn, column, footer->columns)
        g_assert(g_utf8_validate(column->name, -1, NULL));
    for (guint i = 0; i < footer->chunks->len; i++) {
        const ParquetChunk *chunk = &g_array_index(footer->chunks, ParquetChunk, i);
        g_assert(g_ptr_array_find(footer->columns, chunk->column, NULL));
        g_assert(chunk->start > 0 && chunk->length > 0 && (size_t)(chunk->start + chunk->length) <= size);
        int64_t page = parquet_find_damage(data, chunk);
        g_assert(page < 0 || (page >= chunk->start && page < chunk->start + chunk->length));
    }
    return 0;
}
