#include "run/ingest/since.h"

#include "load/names.h"
#include "load/time_argument.h"

#include <math.h>

#define ISO_PATTERN "^(\\d{4})-(\\d\\d)-(\\d\\d)(?:([Tt ])(\\d\\d):(\\d\\d)(?::(\\d\\d)([.,]\\d+)?)?(.*))?$"
#define NUMBER_PATTERN "^[-+]?\\d+(\\.\\d+)?([eE][-+]?\\d+)?$"
#define LAST_OFFSET_PATTERN "^.*(UTC|GMT|[-+]\\d\\d(?::?\\d\\d)?)"

enum {
    ISO_YEAR = 1,
    ISO_MONTH,
    ISO_DAY,
    ISO_SEPARATOR,
    ISO_HOUR,
    ISO_MINUTE,
    ISO_SECOND,
    ISO_FRACTION,
    ISO_OFFSET,
    ISO_PARTS
};

enum {
    MS_PER_S = 1000,
    TIE_MS = 1000
};

/* The parts of an ISO date or time, each empty where it has none; NULL for other text. */
static GStrv iso_parts(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(ISO_PATTERN, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    GStrv parts = g_new0(char *, ISO_PARTS + 1);
    for (int i = 0; i < ISO_PARTS; i++)
        parts[i] = i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i) : g_strdup("");
    return parts;
}

static int iso_number(GStrv parts, int part)
{
    return (int)g_ascii_strtoll(parts[part], NULL, 10);
}

/* NULL when there is no such day or time. */
static GDateTime *iso_in_zone(GStrv parts, GTimeZone *zone)
{
    return g_date_time_new(zone, iso_number(parts, ISO_YEAR), iso_number(parts, ISO_MONTH),
                           iso_number(parts, ISO_DAY), iso_number(parts, ISO_HOUR),
                           iso_number(parts, ISO_MINUTE), MIN(iso_number(parts, ISO_SECOND), 59));
}

/* The zone of its offset, or the project's when it has none. NULL when what follows the time is no offset. */
static GTimeZone *iso_zone(const Ingest *ingest, GStrv parts)
{
    g_autofree char *offset = g_strstrip(g_ascii_strup(parts[ISO_OFFSET], -1));
    return g_time_zone_new_identifier(*offset ? offset : ingest->step->project->config->timezone);
}

/* The clock's reading, with the parts, separator, fraction and offset of `form`. */
static char *iso_spell(GDateTime *clock, GStrv form)
{
    g_autofree char *format = g_strconcat("%Y-%m-%d", form[ISO_SEPARATOR], *form[ISO_HOUR] ? "%H:%M" : "",
                                          *form[ISO_SECOND] ? ":%S" : "", NULL);
    g_autofree char *text = g_date_time_format(clock, format);
    int digits = (int)strcspn(text, "-");
    return g_strdup_printf("%.*s%s%s%s", 4 - digits, "000", text, form[ISO_FRACTION], form[ISO_OFFSET]);
}

static char *iso_look_back(GStrv parts, int64_t seconds)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) clock = iso_in_zone(parts, utc);
    g_autoptr(GDateTime) earlier = clock ? g_date_time_add(clock, -seconds * G_TIME_SPAN_SECOND) : NULL;
    return earlier ? iso_spell(earlier, parts) : g_strdup(parts[0]);
}

static bool is_number(const char *text)
{
    return g_regex_match_simple(NUMBER_PATTERN, text, 0, 0);
}

/* Only the whole part changes, so no digit of a fraction passes through a double. */
static char *number_look_back(const char *text, int64_t units)
{
    char *rest = NULL;
    int64_t whole = g_ascii_strtoll(text, &rest, 10);
    if (strpbrk(rest, "eE") || whole == G_MAXINT64 || whole < G_MININT64 / 2)
        return g_strdup_printf("%.0f", floor(g_ascii_strtod(text, NULL)) - (double)units);
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", whole - units, rest);
}

const Pin *cursor_format_pin(const Ingest *ingest)
{
    const LoadOptions *options = &ingest->code->load;
    g_autofree char *column = name_clean(ingest->code->cursor.field);
    for (int i = 0; i < options->pin_count; i++) {
        g_autofree char *pinned = name_clean(options->pins[i].column);
        if (options->pins[i].format && g_ascii_strcasecmp(pinned, column) == 0)
            return &options->pins[i];
    }
    return NULL;
}

bool pin_has_zone(const Pin *pin)
{
    return strstr(pin->format, "%z") || strstr(pin->format, "%Z");
}

/* DuckDB would write the project's offset, in a spelling of its own. So that of `model` becomes part of the
 * format, and the time is moved to its clock. The SQL gives NULL where that does not apply. */
static char *with_offset_of_sql(const char *model, const Pin *pin, const char *time)
{
    g_auto(GStrv) around = g_regex_split_simple("%[zZ]", pin->format, 0, 0);
    g_auto(GStrv) offset = g_regex_split_simple(LAST_OFFSET_PATTERN, model ? model : "", 0, 0);
    if (g_strv_length(around) != 2 || g_strv_length(offset) < 2)
        return g_strdup("NULL");
    g_autofree char *format = g_strjoinv(offset[1], around);
    return sql_format(
        "strftime(try_strptime(%L, %L) + to_microseconds(epoch_us(%s) - epoch_us(try_strptime(%L, %L))), %L)",
        model, format, time, model, pin->format, format);
}

/* A pin's format is DuckDB's, so DuckDB spells it. `time` is SQL. */
static char *pin_spell(const Ingest *ingest, const Pin *pin, const char *time, GError **error)
{
    g_autofree char *as_saved = with_offset_of_sql(ingest->saved->cursor.text, pin, time);
    g_autoptr(Db) db = db_connect(ingest->step->project->duck, error);
    g_autoptr(Rows) rows =
        db ? db_query(db, error, "SELECT coalesce(%s, strftime(%s, %L))", as_saved, time, pin->format) : NULL;
    return rows && rows_next(rows) ? rows_text(rows, 0) : NULL;
}

/* A cursor that was saved before the pin got this format stays as it is. */
static char *pin_look_back(const Ingest *ingest, const Pin *pin, const char *text, int64_t seconds,
                           GError **error)
{
    g_autofree char *time = sql_format("try_strptime(%L, %L) - to_seconds(%D)", text, pin->format, seconds);
    char *earlier = pin_spell(ingest, pin, time, error);
    return earlier || *error ? earlier : g_strdup(text);
}

bool cursor_blame_option(const Ingest *ingest, Problem *problem)
{
    return problem_at(problem, ingest->asset->file, code_option_line(ingest->asset, "incremental"), 0);
}

static bool fail_lookback(const Ingest *ingest, const CursorValue *cursor, GError **error)
{
    const char *field = ingest->code->cursor.field;
    bool number = is_number(cursor->text);
    fail(error, PROBLEM_CURSOR_INVALID, "`lookback` needs a time, and the cursor `%s` holds %s, such as %s",
         field, number ? "plain numbers" : "text", cursor->text);
    problem_hint(
        *error,
        number ? "If they count from 1970, add `unit: \"s\"` or `unit: \"ms\"`; otherwise remove `lookback`."
               : "Pin the column with the `format` of its times, or remove `lookback`.");
    return cursor_blame_option(ingest, *error);
}

bool cursor_look_back(const Ingest *ingest, const CursorValue *cursor, CursorValue *since, GError **error)
{
    const CursorOption *option = &ingest->code->cursor;
    const Pin *pin = cursor_format_pin(ingest);
    g_auto(GStrv) iso = pin ? NULL : iso_parts(cursor->text);
    bool epoch = option->unit != CURSOR_UNIT_UNSTATED && is_number(cursor->text);
    bool timestamp = pin ? g_ascii_strcasecmp(pin->type, "DATE") != 0 : epoch || (iso && *iso[ISO_HOUR]);
    int64_t ms = option->lookback_ms >= 0 ? option->lookback_ms : timestamp && ingest->key[0] ? TIE_MS : 0;
    int64_t seconds = (ms + MS_PER_S - 1) / MS_PER_S;

    since->quoted = cursor->quoted;
    if (ms == 0) {
        since->text = g_strdup(cursor->text);
    } else if (pin) {
        since->text = pin_look_back(ingest, pin, cursor->text, seconds, error);
    } else if (iso) {
        since->text = iso_look_back(iso, seconds);
    } else if (epoch) {
        since->text = number_look_back(cursor->text, option->unit == CURSOR_UNIT_MS ? ms : seconds);
    } else {
        fail_lookback(ingest, cursor, error);
    }
    return since->text != NULL;
}

static char *iso_from(const Ingest *ingest, GDateTime *instant, GStrv form)
{
    g_autoptr(GTimeZone) zone = iso_zone(ingest, form);
    g_autoptr(GDateTime) clock = zone ? g_date_time_to_timezone(instant, zone) : NULL;
    g_strdelimit(form[ISO_FRACTION], "123456789", '0');
    return iso_spell(clock ? clock : instant, form);
}

static bool fail_from(const Ingest *ingest, bool timeless, GError **error)
{
    const CursorValue *saved = &ingest->saved->cursor;
    if (!timeless) {
        fail(error, PROBLEM_USAGE_ERROR, "--from %s is neither a date nor a time ago", ingest->from);
        return problem_hint(*error, "Write it as 2026-01-31, 2026-01-31T08:00:00Z or -90d.");
    }
    fail(error, PROBLEM_USAGE_ERROR, "--from %s is a time, and the cursor `%s` is not: it is at %s",
         ingest->from, ingest->code->cursor.field, saved->text);
    return problem_hint(
        *error, "Give --from one of the cursor's own values%s.",
        is_number(saved->text) ? ", or add `unit: \"s\"` or `unit: \"ms\"` if they count from 1970" : "");
}

/* A value of the cursor's own kind, where that is no ISO time, goes to the code as it was typed. */
static bool from_as_typed(const Ingest *ingest, CursorValue *since, GError **error)
{
    const CursorValue *saved = &ingest->saved->cursor;
    g_auto(GStrv) iso = saved->text ? iso_parts(saved->text) : NULL;
    bool wants_number = !saved->text || is_number(saved->text);
    bool fits = !iso && !cursor_format_pin(ingest) &&
                (!wants_number || g_regex_match_simple("^(0|[1-9]\\d*)(\\.\\d+)?$", ingest->from, 0, 0));
    if (!fits)
        return fail_from(ingest, false, error);
    *since = (CursorValue){g_strdup(ingest->from), saved->text && saved->quoted};
    return true;
}

/* A cursor such as 2026-03-01T09 is compared as text, though a person may mean a time by the same spelling.
 */
static bool is_like_text_cursor(const Ingest *ingest)
{
    const char *saved = ingest->saved->cursor.text;
    if (!saved || is_number(saved) || cursor_format_pin(ingest) || *ingest->from == '-')
        return false;
    g_auto(GStrv) saved_iso = iso_parts(saved);
    g_auto(GStrv) typed_iso = iso_parts(ingest->from);
    return !saved_iso && !typed_iso;
}

static bool since_from(const Ingest *ingest, CursorValue *since, GError **error)
{
    TimeRange range;
    g_autoptr(GDateTime) instant =
        time_argument_parse(ingest->from, ingest->step->project->config->timezone, &range)
            ? g_date_time_new_from_unix_utc(range.first_us / G_USEC_PER_SEC)
            : NULL;
    if (!instant || is_like_text_cursor(ingest))
        return from_as_typed(ingest, since, error);
    const CursorValue *saved = &ingest->saved->cursor;
    const Pin *pin = cursor_format_pin(ingest);
    CursorUnit unit = ingest->code->cursor.unit;
    g_auto(GStrv) form = saved->text ? iso_parts(saved->text) : NULL;
    int64_t epoch_s = g_date_time_to_unix(instant);

    since->quoted = true;
    if (pin) {
        g_autofree char *time = sql_format("to_timestamp(%D)", epoch_s);
        since->text = pin_spell(ingest, pin, time, error);
    } else if (form) {
        since->text = iso_from(ingest, instant, form);
    } else if (unit != CURSOR_UNIT_UNSTATED) {
        since->text = g_strdup_printf("%" G_GINT64_FORMAT, epoch_s * (unit == CURSOR_UNIT_MS ? MS_PER_S : 1));
        since->quoted = saved->text && saved->quoted;
    } else if (!saved->text) {
        since->text = *ingest->from == '-' ? g_date_time_format_iso8601(instant) : g_strdup(ingest->from);
    } else {
        fail_from(ingest, true, error);
    }
    return since->text != NULL;
}

bool cursor_since(const Ingest *ingest, CursorValue *since, GError **error)
{
    if (ingest->from)
        return since_from(ingest, since, error);
    const CursorValue *start = cursor_start(ingest->saved);
    return !start->text || cursor_look_back(ingest, start, since, error);
}

static bool pin_moment(const Ingest *ingest, const Pin *pin, double *moment_s, GError **error)
{
    g_autoptr(Db) db = db_connect(ingest->step->project->duck, error);
    g_autoptr(Rows) rows = db ? db_query(db, error, "SELECT epoch(try_strptime(%L, %L))",
                                         ingest->saved->cursor.text, pin->format)
                              : NULL;
    if (rows && rows_next(rows) && !rows_is_null(rows, 0))
        *moment_s = rows_real(rows, 0) - (pin_has_zone(pin) ? 0 : DAY_S);
    return rows != NULL;
}

/* Times in a text column may have slashes, and a zone's name after their offset. */
static void iso_moment(const char *text, double *moment_s)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(text), "/", '-');
    g_auto(GStrv) parts = iso_parts(dashed);
    if (!parts)
        return;
    g_autofree char *offset = g_strchug(g_ascii_strup(parts[ISO_OFFSET], -1));
    offset[strcspn(offset, " [")] = '\0';
    g_autoptr(GTimeZone) zone = *offset ? g_time_zone_new_identifier(offset) : NULL;
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = iso_in_zone(parts, zone ? zone : utc);
    if (time)
        *moment_s = (double)(g_date_time_to_unix(time) - (zone ? 0 : DAY_S));
}

bool cursor_moment(const Ingest *ingest, double *moment_s, GError **error)
{
    const char *text = ingest->saved->cursor.text;
    const Pin *pin = text ? cursor_format_pin(ingest) : NULL;
    CursorUnit unit = ingest->code->cursor.unit;
    if (pin)
        return pin_moment(ingest, pin, moment_s, error);
    if (text && unit != CURSOR_UNIT_UNSTATED && is_number(text))
        *moment_s = g_ascii_strtod(text, NULL) / (unit == CURSOR_UNIT_MS ? MS_PER_S : 1);
    else if (text)
        iso_moment(text, moment_s);
    return true;
}

char *cursor_spell(const Ingest *ingest, int64_t seconds, bool instant, GError **error)
{
    const Pin *pin = cursor_format_pin(ingest);
    if (pin) {
        g_autofree char *time =
            sql_format(instant ? "make_timestamptz(%D)" : "make_timestamp(%D)", seconds * G_USEC_PER_SEC);
        return pin_spell(ingest, pin, time, error);
    }
    g_auto(GStrv) form = iso_parts(ingest->saved->cursor.text);
    g_autoptr(GDateTime) time = form ? g_date_time_new_from_unix_utc(seconds) : NULL;
    if (!time)
        return NULL;
    g_strdelimit(form[ISO_FRACTION], "123456789", '0');
    return instant ? iso_from(ingest, time, form) : iso_spell(time, form);
}
