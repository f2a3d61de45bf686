#include "run/transform/chunk.h"

RowNumbers *row_numbers_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(int64_t));
}

/* One text is parsed far faster than as many literals. */
char *row_numbers_sql(const RowNumbers *numbers)
{
    GString *sql = g_string_new("'[");
    for (guint i = 0; i < numbers->len; i++)
        g_string_append_printf(sql, "%s%" G_GINT64_FORMAT, i ? "," : "", g_array_index(numbers, int64_t, i));
    return g_string_free(g_string_append(sql, "]'::BIGINT[]"), FALSE);
}

static void row_numbers_read(RowNumbers *numbers, const json_t *json)
{
    FOR_EACH_JSON (item, json) {
        int64_t number = json_integer_value(item);
        g_array_append_val(numbers, number);
    }
}

static json_t *numbers_to_json(const RowNumbers *numbers)
{
    json_t *json = json_array();
    for (guint i = 0; i < numbers->len; i++)
        json_array_append_new(json, json_integer(g_array_index(numbers, int64_t, i)));
    return json;
}

Chunk *chunk_new(guint inputs)
{
    Chunk *chunk = g_new(Chunk, 1);
    *chunk = (Chunk){
        .progress = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(InputProgress)), inputs),
        .open = row_numbers_new(),
        .origins = row_numbers_new(),
        .failed = row_numbers_new(),
        .failures = json_array(),
        .waits = json_array(),
        .parts = 1,
    };
    return chunk;
}

void chunk_free(Chunk *chunk)
{
    g_array_unref(chunk->progress);
    g_array_unref(chunk->open);
    g_array_unref(chunk->origins);
    g_array_unref(chunk->failed);
    json_decref(chunk->failures);
    json_decref(chunk->waits);
    json_decref(chunk->read);
    g_free(chunk);
}

InputProgress *chunk_progress(const Chunk *chunk, guint input)
{
    return &g_array_index(chunk->progress, InputProgress, input);
}

Source chunk_source(const Chunk *chunk, int64_t rows_before)
{
    return (Source){
        .path = chunk->spool,
        .format = FORMAT_SPOOL,
        .ranged = true,
        .start = chunk->start,
        .end = chunk->end,
        .rows_before = rows_before,
    };
}

Chunk *chunk_from_json(const json_t *json, guint inputs, const char *spool, int64_t start)
{
    Chunk *chunk = chunk_new(inputs);
    chunk->spool = spool;
    chunk->start = start;
    chunk->end = json_get_int(json, "end");
    chunk->rows = json_get_int(json, "rows");
    chunk->rows_in = json_get_int(json, "rowsIn");
    chunk->last = json_get_bool(json, "last");
    for (guint i = 0; i < inputs; i++) {
        const json_t *progress = json_array_get(json_object_get(json, "reach"), i);
        *chunk_progress(chunk, i) = (InputProgress){json_is_object(progress), json_get_int(progress, "taken"),
                                                    json_get_int(progress, "done")};
    }
    row_numbers_read(chunk->open, json_object_get(json, "open"));
    row_numbers_read(chunk->origins, json_object_get(json, "origins"));
    row_numbers_read(chunk->failed, json_object_get(json, "failed"));
    json_array_extend(chunk->failures, json_object_get(json, "failures"));
    json_array_extend(chunk->waits, json_object_get(json, "waits"));
    chunk->read = json_incref(json_object_get(json, "read"));
    return chunk;
}

json_t *chunk_to_json(const Chunk *chunk)
{
    json_t *all_progress = json_array();
    for (guint i = 0; i < chunk->progress->len; i++) {
        const InputProgress *progress = chunk_progress(chunk, i);
        json_array_append_new(all_progress,
                              progress->read ? json_pack("{s:I, s:I}", "taken", (json_int_t)progress->taken,
                                                         "done", (json_int_t)progress->done)
                                             : json_null());
    }
    return json_pack("{s:I, s:I, s:I, s:b, s:o, s:o, s:o, s:o, s:O}", "end", (json_int_t)chunk->end, "rows",
                     (json_int_t)chunk->rows, "rowsIn", (json_int_t)chunk->rows_in, "last", chunk->last,
                     "reach", all_progress, "open", numbers_to_json(chunk->open), "origins",
                     numbers_to_json(chunk->origins), "failed", numbers_to_json(chunk->failed), "failures",
                     chunk->failures);
}

static void append_all(GArray *to, const GArray *from)
{
    g_array_append_vals(to, from->data, from->len);
}

Chunk *chunk_join(Chunk *const *chunks, guint count)
{
    const Chunk *latest = chunks[count - 1];
    Chunk *joined = chunk_new(0);
    joined->spool = latest->spool;
    joined->start = chunks[0]->start;
    joined->end = latest->end;
    joined->rows_in = latest->rows_in;
    joined->last = latest->last;
    joined->parts = (int)count;
    joined->read = json_incref(latest->read);
    append_all(joined->progress, latest->progress);
    append_all(joined->open, latest->open);
    for (guint i = 0; i < count; i++) {
        joined->rows += chunks[i]->rows;
        append_all(joined->origins, chunks[i]->origins);
        append_all(joined->failed, chunks[i]->failed);
        json_array_extend(joined->failures, chunks[i]->failures);
        json_array_extend(joined->waits, chunks[i]->waits);
    }
    return joined;
}

char *chunk_without_result(const Chunk *chunk)
{
    g_autoptr(GArray) numbers = g_array_copy(chunk->open);
    append_all(numbers, chunk->failed);
    FOR_EACH_JSON (wait, chunk->waits)
        row_numbers_read(numbers, json_object_get(wait, "rows"));
    g_autofree char *list = row_numbers_sql(numbers);
    return g_strdup_printf("(SELECT unnest(%s))", list);
}
