/* A large file is cut into ranges, and a worker reads each but the first on a thread of its own. A worker
 * can only guess that a line starts a row. The one reader that began at the top proves it by arriving at the
 * same seek point, and then takes over what the worker found. Otherwise, or if the worker met anything to
 * tell the user, it reads the range itself. */
#include "load/read/profiler.h"

#include "base/file.h"
#include "load/read/reader.h"

#include <stdatomic.h>
#include <sys/stat.h>

enum {
    RANGE_BYTES_MIN = 4 << 20,
    TAIL_BYTES = 256 << 10, /* no worker reads the last rows, which are judged by all that came before */
};

typedef struct {
    SourceFile *found; /* its rows and lines count from where the worker began */
    int64_t from, to;
    GThread *thread;
    atomic_bool cancelled;

    SeekPoint first, last; /* the range's first row, and the one after it */
    bool reliable;
} RangeWorker;

static void profile_row(Reader *reader)
{
    SourceFile *file = reader->profiling;
    int64_t bytes = 0;
    for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
        profile_add(&source_file_field(file, cell->field)->profile, cell, &reader->place);
        bytes += cell->length;
    }
    file->longest_row = MAX(file->longest_row, bytes);
    if (++file->rows % SEEK_POINT_ROWS == 0 && input_can_seek(reader->input)) {
        SeekPoint point = reader_tell(reader);
        g_array_append_val(file->seek_points, point);
    }
}

/* Reads rows until one ends at `offset` or later. False if there is none, and on an error. */
static bool profile_until(Reader *reader, int64_t offset, int64_t row_limit, GError **error)
{
    SourceFile *file = reader->profiling;
    while (input_offset(reader->input) < offset) {
        reader->place.row = file->rows;
        if (!reader->next(reader, error))
            return false;
        if (row_limit > 0 && file->rows == row_limit) {
            file->partial = true;
            return false;
        }
        profile_row(reader);
    }
    return true;
}

static void *worker_read(void *data)
{
    RangeWorker *worker = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(Reader) reader = reader_open_to_profile(worker->found, notes, &error);
    if (!reader || !input_seek_line(reader->input, worker->from, &error) || !reader->next(reader, &error))
        return NULL;
    worker->first = reader_tell(reader);
    guint old_notes = notes->len;
    for (int64_t offset = worker->from; offset < worker->to;) {
        offset = MIN(offset + RANGE_BYTES_MIN, worker->to);
        if (worker->cancelled || !profile_until(reader, offset, 0, &error))
            return NULL;
    }
    worker->last = reader_tell(reader);
    worker->reliable = reader->next(reader, &error) && notes->len == old_notes;
    return NULL;
}

static void worker_join(RangeWorker *worker)
{
    g_clear_pointer(&worker->thread, g_thread_join);
}

static void worker_free(void *data)
{
    RangeWorker *worker = data;
    worker->cancelled = true;
    worker_join(worker);
    source_file_free(worker->found);
    g_free(worker);
}

static GPtrArray *start_workers(const Reader *reader, int threads)
{
    const SourceFile *file = reader->file;
    GPtrArray *workers = g_ptr_array_new_with_free_func(worker_free);
    struct stat info;
    if (file->format == FORMAT_TEXT || format_is_spooled(file->format) || file->sheet ||
        file->csv->skip_footer > 0 || !input_can_seek(reader->input) || stat(file->path, &info) != 0)
        return workers;
    int64_t bytes = info.st_size - TAIL_BYTES;
    int64_t ranges = MIN(threads, bytes / RANGE_BYTES_MIN);
    for (int64_t i = 1; i < ranges; i++) {
        RangeWorker *worker = g_new0(RangeWorker, 1);
        worker->found = source_file_new(file->path, file->label, file->format, file->csv);
        worker->found->pinned_fields = file->pinned_fields;
        worker->from = bytes * i / ranges;
        worker->to = bytes * (i + 1) / ranges;
        worker->thread = g_thread_new("profiler", worker_read, worker);
        g_ptr_array_add(workers, worker);
    }
    return workers;
}

/* New fields and second currencies are rare, and the order in which they come matters. */
static bool knows_fields(const SourceFile *file, const SourceFile *found)
{
    FOR_EACH (const Field, other, found->fields) {
        const Field *field = source_file_find_field(file, other->name, other->nth);
        if (!field || (field->profile.currency && other->profile.currency &&
                       field->profile.currency != other->profile.currency))
            return false;
    }
    return true;
}

static bool adopt_range(Reader *reader, RangeWorker *worker, GError **error)
{
    worker_join(worker);
    SourceFile *file = reader->profiling;
    if (!worker->reliable || !profile_until(reader, worker->first.offset, 0, error))
        return !*error;
    SeekPoint here = reader_tell(reader);
    if (here.offset != worker->first.offset || here.state != worker->first.state ||
        !knows_fields(file, worker->found))
        return true;

    RowLocation origin = {file->number, file->rows, here.line - worker->first.line};
    FOR_EACH (const Field, other, worker->found->fields)
        profile_append(&source_file_find_field(file, other->name, other->nth)->profile, &other->profile,
                       origin);
    g_array_append_val(worker->found->seek_points, worker->last);
    for (guint i = 0; i < worker->found->seek_points->len; i++) {
        here = g_array_index(worker->found->seek_points, SeekPoint, i);
        here.row += origin.row;
        here.line += origin.line;
        g_array_append_val(file->seek_points, here);
    }
    file->rows = here.row;
    file->longest_row = MAX(file->longest_row, worker->found->longest_row);
    return reader_seek(reader, &here, error);
}

bool source_file_profile(SourceFile *file, int64_t row_limit, int threads, Problems *notes, GError **error)
{
    if (!format_is_spooled(file->format))
        file->identity = file_identity(file->path);
    g_autoptr(Reader) reader = reader_open_to_profile(file, notes, error);
    if (!reader)
        return false;
    g_autoptr(GPtrArray) workers = start_workers(reader, row_limit > 0 ? 1 : threads);
    bool more = true;
    FOR_EACH (RangeWorker, worker, workers)
        more = more && profile_until(reader, worker->from, 0, error) && adopt_range(reader, worker, error);
    if (more)
        profile_until(reader, INT64_MAX, row_limit, error);
    return source_file_check_unchanged(file, error) && (!*error || source_file_locate_error(file, error));
}
