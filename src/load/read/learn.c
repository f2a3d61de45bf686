/* A large file is cut into stretches, and a scout reads each but the first on a thread of its own. A scout
 * can only guess that a line starts a row. The one reader that began at the top proves it by arriving at the
 * same mark, and then takes over what the scout found. Otherwise, or if the scout met anything to tell the
 * user, it reads the stretch itself. */
#include "load/read/learn.h"

#include "base/file.h"
#include "load/read/reader.h"

#include <stdatomic.h>
#include <sys/stat.h>

enum {
    STRETCH_BYTES_MIN = 4 << 20,
    TAIL_BYTES = 256 << 10, /* no scout reads the last rows, which are judged by all that came before */
};

typedef struct {
    Part *found; /* its rows and lines count from where the scout began */
    int64_t from, to;
    GThread *thread;
    atomic_bool recalled;

    Mark first, last; /* the stretch's first row, and the one after it */
    bool reliable;
} Scout;

static void profile_row(Reader *reader)
{
    Part *part = reader->learning;
    int64_t bytes = 0;
    for (const Cell *cell = reader->cells; cell < reader->cells + reader->count; cell++) {
        profile_add(&part_field(part, cell->field)->profile, cell, &reader->place);
        bytes += cell->length;
    }
    part->longest_row = MAX(part->longest_row, bytes);
    if (++part->rows % MARK_ROWS == 0 && input_can_seek(reader->input)) {
        Mark mark = reader_mark(reader);
        g_array_append_val(part->marks, mark);
    }
}

/* Reads rows until one ends at `offset` or later. False if there is none, and on an error. */
static bool learn_until(Reader *reader, int64_t offset, int64_t row_limit, GError **error)
{
    Part *part = reader->learning;
    while (input_offset(reader->input) < offset) {
        reader->place.row = part->rows;
        if (!reader->next(reader, error))
            return false;
        if (row_limit > 0 && part->rows == row_limit) {
            part->partial = true;
            return false;
        }
        profile_row(reader);
    }
    return true;
}

static void *scout_read(void *data)
{
    Scout *scout = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(Reader) reader = reader_open_to_learn(scout->found, notes, &error);
    if (!reader || !input_seek_line(reader->input, scout->from, &error) || !reader->next(reader, &error))
        return NULL;
    scout->first = reader_mark(reader);
    guint old_notes = notes->len;
    for (int64_t offset = scout->from; offset < scout->to;) {
        offset = MIN(offset + STRETCH_BYTES_MIN, scout->to);
        if (scout->recalled || !learn_until(reader, offset, 0, &error))
            return NULL;
    }
    scout->last = reader_mark(reader);
    scout->reliable = reader->next(reader, &error) && notes->len == old_notes;
    return NULL;
}

static void scout_join(Scout *scout)
{
    g_clear_pointer(&scout->thread, g_thread_join);
}

static void scout_free(void *data)
{
    Scout *scout = data;
    scout->recalled = true;
    scout_join(scout);
    part_free(scout->found);
    g_free(scout);
}

static GPtrArray *send_scouts(const Reader *reader, int threads)
{
    const Part *part = reader->part;
    GPtrArray *scouts = g_ptr_array_new_with_free_func(scout_free);
    struct stat info;
    if (part->format == FORMAT_TEXT || part->format == FORMAT_SPOOL || part->csv->skip_footer > 0 ||
        !input_can_seek(reader->input) || stat(part->path, &info) != 0)
        return scouts;
    int64_t bytes = info.st_size - TAIL_BYTES;
    int64_t stretches = MIN(threads, bytes / STRETCH_BYTES_MIN);
    for (int64_t i = 1; i < stretches; i++) {
        Scout *scout = g_new0(Scout, 1);
        scout->found = part_new(part->path, part->label, part->format, part->csv);
        scout->found->typed_fields = part->typed_fields;
        scout->from = bytes * i / stretches;
        scout->to = bytes * (i + 1) / stretches;
        scout->thread = g_thread_new("scout", scout_read, scout);
        g_ptr_array_add(scouts, scout);
    }
    return scouts;
}

/* New fields and second currencies are rare, and the order in which they come matters. */
static bool knows_fields(const Part *part, const Part *found)
{
    FOR_EACH (const Field, other, found->fields) {
        const Field *field = part_find_field(part, other->name, other->nth);
        if (!field || (field->profile.currency && other->profile.currency &&
                       field->profile.currency != other->profile.currency))
            return false;
    }
    return true;
}

static bool take_over(Reader *reader, Scout *scout, GError **error)
{
    scout_join(scout);
    Part *part = reader->learning;
    if (!scout->reliable || !learn_until(reader, scout->first.offset, 0, error))
        return !*error;
    Mark here = reader_mark(reader);
    if (here.offset != scout->first.offset || here.state != scout->first.state ||
        !knows_fields(part, scout->found))
        return true;

    Place origin = {part->number, part->rows, here.line - scout->first.line};
    FOR_EACH (const Field, other, scout->found->fields)
        profile_append(&part_find_field(part, other->name, other->nth)->profile, &other->profile, origin);
    g_array_append_val(scout->found->marks, scout->last);
    for (guint i = 0; i < scout->found->marks->len; i++) {
        here = g_array_index(scout->found->marks, Mark, i);
        here.row += origin.row;
        here.line += origin.line;
        g_array_append_val(part->marks, here);
    }
    part->rows = here.row;
    part->longest_row = MAX(part->longest_row, scout->found->longest_row);
    return reader_go_to(reader, &here, error);
}

bool part_learn(Part *part, int64_t row_limit, int threads, Problems *notes, GError **error)
{
    if (part->format != FORMAT_SPOOL)
        part->identity = file_identity(part->path);
    g_autoptr(Reader) reader = reader_open_to_learn(part, notes, error);
    if (!reader)
        return false;
    g_autoptr(GPtrArray) scouts = send_scouts(reader, row_limit > 0 ? 1 : threads);
    bool more = true;
    FOR_EACH (Scout, scout, scouts)
        more = more && learn_until(reader, scout->from, 0, error) && take_over(reader, scout, error);
    if (more)
        learn_until(reader, INT64_MAX, row_limit, error);
    return part_check_unchanged(part, error) && (!*error || blame_part(part, error));
}
