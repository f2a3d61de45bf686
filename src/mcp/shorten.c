#include "mcp/shorten.h"

#include "base/json.h"

#define LOG_PATH "data.lines"
#define ROWS_PATH "data.rows"

enum {
    NOTE_BYTES = 3000, /* set aside for `omitted` */
    MOST_NOTES = 10,
    PATH_CHARACTERS = 40,
    SHORT_TEXT_BYTES = 500,   /* lists are cut before texts get shorter than this */
    SHORT_OBJECT_FIELDS = 20, /* so a problem or a step keeps its shape, and only a wide row does not */
};

typedef struct {
    char *path;
    const char *unit;
    size_t kept, total;
} Omission;

/* One copy of the envelope, under two limits. */
typedef struct {
    size_t text_bytes, list_bytes;
    GString *out, *path;
    GPtrArray *omissions;
} Shortening;

static void omission_free(gpointer omission)
{
    g_free(((Omission *)omission)->path);
    g_free(omission);
}

static void note(Shortening *copy, const char *unit, size_t kept, size_t total)
{
    Omission omission = {g_strdup(copy->path->str), unit, kept, total};
    g_ptr_array_add(copy->omissions, g_memdup2(&omission, sizeof omission));
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static const char *skip_text(const char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
        at += 2;
    return at + 1;
}

static const char *skip_value(const char *at)
{
    if (*at != '[' && *at != '{')
        return *at == '"' ? skip_text(at) : at + strcspn(at, ",]}");
    int depth = 0;
    do {
        at += strcspn(at, "\"[]{}");
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_text(at) : at + 1;
    } while (depth);
    return at;
}

/* From the end of one entry of a list or an object, to the next or to the closing bracket. */
static const char *next_entry(const char *at)
{
    at = skip_space(at);
    return skip_space(at + (*at == ','));
}

/* Past one character of a JSON string, which may be an escape or a pair of them. */
static const char *next_character(const char *at)
{
    if (*at != '\\')
        return g_utf8_next_char(at);
    if (at[1] != 'u')
        return at + 2;
    bool is_pair =
        g_ascii_tolower(at[2]) == 'd' && strchr("89abAB", at[3]) && g_str_has_prefix(at + 6, "\\u");
    return at + (is_pair ? 12 : 6);
}

static const char *copy_text(Shortening *copy, const char *start)
{
    static const char mark[] = "…[cut]\"";
    const char *end = skip_text(start), *at = start + 1;
    if ((size_t)(end - at) <= copy->text_bytes + sizeof mark + strlen("\\ud83d\\ude00")) {
        g_string_append_len(copy->out, start, end - start);
        return end;
    }
    while ((size_t)(at - start) <= copy->text_bytes)
        at = next_character(at);
    g_string_append(g_string_append_len(copy->out, start, at - start), mark);
    note(copy, "bytes", (size_t)(at - start - 1), (size_t)(end - start - 2));
    return end;
}

static const char *copy_value(Shortening *copy, const char *at);

static const char *copy_entry(Shortening *copy, const char *at, bool is_field)
{
    size_t path_length = copy->path->len;
    if (is_field) {
        const char *end = skip_text(at);
        g_string_append_c(g_string_append_len(copy->out, at, end - at), ':');
        g_string_append_len(g_string_append(copy->path, path_length ? "." : ""), at + 1, end - at - 2);
        at = skip_space(skip_space(end) + 1);
    } else {
        g_string_append(copy->path, "[]");
    }
    at = copy_value(copy, at);
    g_string_truncate(copy->path, path_length);
    return at;
}

static const char *skip_entry(const char *at, bool is_field)
{
    return skip_value(is_field ? skip_space(skip_space(skip_text(at)) + 1) : at);
}

/* Passes over the first lines of a log until the rest fits, and counts them. */
static const char *skip_log_start(const Shortening *copy, const char *at, size_t *skipped)
{
    size_t longest = copy->text_bytes + 40, left = 0; /* a line as copy_text may leave it */
    for (const char *line = at; *line != ']'; line = next_entry(skip_value(line)))
        left += MIN((size_t)(skip_value(line) - line), longest) + 1;
    for (; left > copy->list_bytes && *next_entry(skip_value(at)) != ']'; at = next_entry(skip_value(at))) {
        left -= MIN((size_t)(skip_value(at) - at), longest) + 1;
        ++*skipped;
    }
    return at;
}

static const char *copy_entries(Shortening *copy, const char *at)
{
    bool is_object = *at == '{', is_full = false;
    size_t start = copy->out->len, kept = 0, total = 0;
    g_string_append_c(copy->out, *at);
    at = skip_space(at + 1);
    if (!is_object && g_str_equal(copy->path->str, LOG_PATH))
        at = skip_log_start(copy, at, &total);
    for (; *at != ']' && *at != '}'; at = next_entry(at), total++) {
        if (is_full) {
            at = skip_entry(at, is_object);
            continue;
        }
        size_t before = copy->out->len;
        guint notes_before = copy->omissions->len;
        g_string_append(copy->out, kept ? "," : "");
        at = copy_entry(copy, at, is_object);
        bool may_go =
            is_object ? kept >= SHORT_OBJECT_FIELDS && !g_str_equal(copy->path->str, "data") : kept > 0;
        is_full = may_go && copy->out->len - start > copy->list_bytes;
        kept += !is_full;
        if (is_full) {
            g_string_truncate(copy->out, before);
            g_ptr_array_set_size(copy->omissions, (int)notes_before);
        }
    }
    if (kept < total)
        note(copy, is_object ? "fields" : "items", kept, total);
    g_string_append_c(copy->out, *at);
    return at + 1;
}

static const char *copy_value(Shortening *copy, const char *at)
{
    if (*at == '"')
        return copy_text(copy, at);
    if (*at == '[' || *at == '{')
        return copy_entries(copy, at);
    const char *end = skip_value(at);
    g_string_append_len(copy->out, at, end - at);
    return end;
}

static bool fits(Shortening *copy, const char *envelope)
{
    g_string_truncate(copy->out, 0);
    g_ptr_array_set_size(copy->omissions, 0);
    copy_value(copy, envelope);
    return copy->out->len <= RESULT_BYTES - NOTE_BYTES;
}

/* Leaves the copy made with about the highest `*limit` that fits, or with `least` if none does. */
static bool fit_by(Shortening *copy, const char *envelope, size_t *limit, size_t least)
{
    *limit = least;
    if (!fits(copy, envelope))
        return false;
    for (size_t too_high = RESULT_BYTES; too_high - least > 16;) {
        *limit = (least + too_high) / 2;
        *(fits(copy, envelope) ? &least : &too_high) = *limit;
    }
    *limit = least;
    return fits(copy, envelope);
}

/* What no limit makes fit, such as a column's name of many pages, goes with all of `data`. */
static void drop_data(Shortening *copy)
{
    const char *data = strstr(copy->out->str, "\"data\":") + strlen("\"data\":");
    gssize start = data - copy->out->str, length = skip_value(data) - data;
    g_string_insert(g_string_erase(copy->out, start, length), start, "{}");
    g_ptr_array_set_size(copy->omissions, 0);
    g_string_assign(copy->path, "data");
    note(copy, "bytes", 0, (size_t)length);
}

/* A query's `truncatedRows` counts every row that is not shown. */
static void count_rows_as_truncated(GString *out, size_t rows)
{
    const char *field = strstr(out->str, "\"truncatedRows\":");
    if (!field)
        return;
    const char *digits = field + strlen("\"truncatedRows\":");
    char *end = NULL;
    g_autofree char *count = g_strdup_printf("%" G_GUINT64_FORMAT, g_ascii_strtoull(digits, &end, 10) + rows);
    gssize start = digits - out->str;
    g_string_insert(g_string_erase(out, start, end - digits), start, count);
}

/* One entry for all the omissions at a path. The outer ones matter most, and were noted last. */
static json_t *omissions_to_json(const GPtrArray *omissions)
{
    g_autoptr(json_t) by_path = json_object();
    json_t *parts = json_array();
    for (guint i = omissions->len; i-- > 0;) {
        const Omission *omission = omissions->pdata[i];
        g_autofree char *key = g_strconcat(omission->unit, omission->path, NULL);
        json_t *part = json_object_get(by_path, key);
        if (!part && json_array_size(parts) < MOST_NOTES) {
            g_autofree char *path =
                g_utf8_substring(omission->path, 0, MIN(g_utf8_strlen(omission->path, -1), PATH_CHARACTERS));
            part = json_pack("{s:o, s:s}", "path", json_text(path), "unit", omission->unit);
            json_array_append_new(parts, part);
            json_object_set(by_path, key, part);
        }
        json_object_set_new(part, "kept",
                            json_integer(json_get_int(part, "kept") + (json_int_t)omission->kept));
        json_object_set_new(part, "total",
                            json_integer(json_get_int(part, "total") + (json_int_t)omission->total));
    }
    return parts;
}

char *envelope_shorten(const char *envelope, const char *hint)
{
    if (strlen(envelope) <= RESULT_BYTES)
        return g_strdup(envelope);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GPtrArray) omissions = g_ptr_array_new_with_free_func(omission_free);
    Shortening copy = {
        .list_bytes = RESULT_BYTES, .out = g_string_new(NULL), .path = path, .omissions = omissions};
    if (!fit_by(&copy, envelope, &copy.text_bytes, SHORT_TEXT_BYTES) &&
        !fit_by(&copy, envelope, &copy.list_bytes, 0))
        drop_data(&copy);
    FOR_EACH (const Omission, omission, omissions)
        if (g_str_equal(omission->path, ROWS_PATH))
            count_rows_as_truncated(copy.out, omission->total - omission->kept);

    g_autoptr(json_t) omitted = json_pack("{s:i, s:o, s:s}", "limitBytes", RESULT_BYTES, "parts",
                                          omissions_to_json(omissions), "hint", hint);
    g_autofree char *text = json_print(omitted);
    g_string_truncate(copy.out, copy.out->len - 1);
    g_string_append_printf(copy.out, ",\"omitted\":%s}", text);
    return g_string_free(copy.out, FALSE);
}
