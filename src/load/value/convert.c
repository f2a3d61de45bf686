#include "load/value/convert.h"

#include "load/value/datetime.h"
#include "load/value/json_cursor.h"
#include "load/value/number.h"
#include "load/value/word.h"

#include <math.h>

enum {
    DAY_S = 86400,
    NANO_DIGITS = 9,
};

/* Where a value goes. */
typedef struct {
    const Storage *storage;
    Vector *vector; /* may be NULL */
    size_t row;
} VectorSlot;

static inline bool put_whole(VectorSlot slot, Int128 value)
{
    if (slot.vector)
        vector_set_whole(slot.vector, slot.row, value);
    return true;
}

static inline bool put_bytes(VectorSlot slot, const char *bytes, size_t length)
{
    if (slot.vector)
        vector_set_bytes(slot.vector, slot.row, bytes, length);
    return true;
}

static inline bool is_text(const Cell *cell)
{
    return cell->kind == CELL_STRING || cell->kind == CELL_CSV;
}

static bool is_one_of(const Cell *cell, Strings words)
{
    FOR_EACH_STRING (word, words)
        if (cell_is_any_case(cell, word))
            return true;
    return false;
}

static bool store_boolean(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    if (cell->kind == CELL_BOOLEAN)
        return put_whole(slot, cell->text[0] == 't');
    bool pinned = conversion->fit == FIT_PINNED;
    if (!pinned && cell->kind != CELL_CSV)
        return false;
    Cell word = cell_trimmed(cell);
    if (cell_is_any_case(&word, "true") || (pinned && is_one_of(&word, WORDS("1", "t", "yes", "y"))))
        return put_whole(slot, true);
    if (cell_is_any_case(&word, "false") || (pinned && is_one_of(&word, WORDS("0", "f", "no", "n"))))
        return put_whole(slot, false);
    return false;
}

static inline bool read_number(const Cell *cell, const Conversion *conversion, const Storage *storage,
                               Number *number)
{
    bool pinned = conversion->fit == FIT_PINNED;
    if (cell->kind == CELL_STRING) {
        bool as_decimal = storage->kind == STORAGE_DECIMAL &&
                          (conversion->fit == FIT_STORED || storage->precision > NUMBER_SAFE_DIGITS);
        if (!pinned && !as_decimal)
            return conversion->stand_ins && number_read(cell, '.', number) &&
                   number->class >= NUMBER_INFINITE;
    } else if (cell->kind != CELL_NUMBER && cell->kind != CELL_JS_NUMBER && cell->kind != CELL_CSV) {
        return false;
    }
    return number_read(cell, conversion->locale.decimal_comma ? ',' : '.', number) &&
           (!number->code || (pinned && number->fractional)) &&
           (!number->currency || number->currency == conversion->currency);
}

static inline bool in_range(Int128 value, const Storage *storage)
{
    if (storage->bytes == sizeof value)
        return true;
    Int128 span = (Int128)1 << (8 * storage->bytes);
    return storage->is_unsigned ? value >= 0 && value < span : value >= -span / 2 && value < span / 2;
}

static inline bool store_exact_number(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    const Storage *storage = slot.storage;
    Number number;
    Int128 value = 0;
    if (!read_number(cell, conversion, storage, &number) ||
        !number_to_integer(&number, storage->scale, &value))
        return false;
    bool fits = storage->kind == STORAGE_DECIMAL
                    ? number_whole_digits(&number) <= storage->precision - storage->scale
                    : in_range(value, storage);
    return fits && put_whole(slot, value);
}

static inline bool store_real(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    Number number;
    if (!read_number(cell, conversion, slot.storage, &number))
        return false;
    double value = number_to_double(&number);
    bool fits = slot.storage->kind == STORAGE_DOUBLE ? number_fits_double(&number)
                : conversion->embedding ? isfinite((float)value) || number.class >= NUMBER_INFINITE
                                        : number_fits_float(&number);
    if (fits && slot.vector)
        vector_set_real(slot.vector, slot.row, value);
    return fits;
}

static bool store_infinite_time(const Cell *cell, VectorSlot slot)
{
    int64_t end = slot.storage->kind == STORAGE_DATE ? INT32_MAX : INT64_MAX;
    return (cell_is(cell, "infinity") && put_whole(slot, end)) ||
           (cell_is(cell, "-infinity") && put_whole(slot, -end));
}

/* A time that the zone's clocks skipped is no instant. A day still has a start. */
static bool find_offset(GTimeZone *zone, DateTime *datetime)
{
    gint64 written = (gint64)datetime->days * DAY_S + datetime->seconds;
    gint64 shown = written;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &shown);
    datetime->offset_s = g_time_zone_get_offset(zone, interval) - (int32_t)(shown - written);
    return shown == written || !datetime->has_time;
}

static bool store_timestamp(DateTime *datetime, const Conversion *conversion, VectorSlot slot)
{
    static const int32_t powers[] = {1,      10,      100,      1000,      10000,
                                     100000, 1000000, 10000000, 100000000, 1000000000};
    int decimals = slot.storage->scale;
    if (!datetime_fits_decimals(datetime, decimals) || (!datetime->has_time && conversion->fit == FIT_SAME))
        return false;
    bool zoned = slot.storage->kind == STORAGE_TIMESTAMPTZ;
    if (datetime->has_offset != zoned && (!zoned || (datetime->has_time && conversion->fit != FIT_PINNED) ||
                                          !find_offset(conversion->zone, datetime)))
        return false;

    int64_t seconds = (int64_t)datetime->days * DAY_S + datetime->seconds - datetime->offset_s;
    Int128 units = (Int128)seconds * powers[decimals] + datetime->nanos / powers[NANO_DIGITS - decimals];
    return units > -INT64_MAX && units < INT64_MAX && put_whole(slot, units);
}

static inline bool store_datetime(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    DateTime datetime;
    if (!is_text(cell))
        return false;
    if (!datetime_read(cell, conversion->locale.day_first, &datetime) &&
        !(conversion->any_year && datetime_read_any_year(cell, &datetime)))
        return cell->kind == CELL_STRING && store_infinite_time(cell, slot);
    if (slot.storage->kind != STORAGE_DATE)
        return store_timestamp(&datetime, conversion, slot);
    bool midnight = datetime.seconds == 0 && datetime_fits_decimals(&datetime, 0) && datetime.offset_s == 0;
    return (!datetime.has_time || (midnight && conversion->fit == FIT_PINNED)) &&
           put_whole(slot, datetime.days);
}

static bool store_blob(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    if (cell->kind != CELL_BYTES && !(conversion->stand_ins && cell->kind == CELL_STRING))
        return conversion->fit == FIT_PINNED && is_text(cell) && put_bytes(slot, cell->text, cell->length);
    g_autofree char *base64 = g_strndup(cell->text, cell->length);
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(base64, &length);
    g_autofree char *again = cell->kind == CELL_BYTES ? NULL : g_base64_encode(bytes, length);
    return (!again || cell_is(cell, again)) && put_bytes(slot, (const char *)bytes, length);
}

/* A copy with the padding that a JsonCursor needs. */
static char *padded(const Cell *cell)
{
    char *copy = g_malloc(cell->length + WORD_PADDING);
    memset(mempcpy(copy, cell->text, cell->length), 0, WORD_PADDING);
    return copy;
}

static bool store_member(Cell member, const Conversion *conversion, VectorSlot slot)
{
    g_autofree char *room = member.has_escapes ? g_malloc(member.length) : NULL;
    if (room)
        json_cell_unescape(&member, room);
    return member.kind == CELL_NULL || cell_store(&member, conversion, slot.storage, slot.vector, slot.row);
}

/* A CSV cell may hold JSON. */
static bool store_parsed(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    g_autofree char *text = padded(cell);
    JsonCursor cursor = {.at = text};
    Cell value;
    if (!json_cursor_value(&cursor, 0, &value))
        return false;
    json_cursor_skip_space(&cursor);
    return cursor.at == text + cell->length && store_member(value, conversion, slot);
}

static bool store_json(const Cell *cell, VectorSlot slot)
{
    if (!slot.vector || (cell->kind != CELL_STRING && cell->kind != CELL_BYTES))
        return put_bytes(slot, cell->text, cell->length);
    g_autoptr(GString) json = g_string_sized_new(cell->length + 2);
    append_json_string(json, cell->text, cell->length);
    return put_bytes(slot, json->str, json->len);
}

static VectorSlot member_slot(VectorSlot slot, guint member, size_t row)
{
    return (VectorSlot){storage_member(slot.storage, member),
                        slot.vector ? &slot.vector->members[member] : NULL, row};
}

/* The values of valid JSON that is an array; or of an object, each after its name. */
static GArray *members_of(const char *text)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Cell));
    JsonCursor cursor = {.at = text + 1};
    for (bool more = text[1] != '}' && text[1] != ']'; more; more = json_cursor_take(&cursor, ',')) {
        Cell cell;
        if (*text == '{' && json_cursor_name(&cursor, &cell))
            g_array_append_val(members, cell);
        if (json_cursor_value(&cursor, 0, &cell))
            g_array_append_val(members, cell);
    }
    return members;
}

static bool store_items(const GArray *items, const Conversion *conversion, VectorSlot slot)
{
    size_t start = slot.row * items->len;
    if (slot.storage->kind == STORAGE_ARRAY && items->len != (guint)slot.storage->size)
        return false;
    if (slot.storage->kind == STORAGE_LIST && slot.vector)
        start = vector_set_list(slot.vector, slot.row, items->len);
    for (guint i = 0; i < items->len; i++)
        if (!store_member(g_array_index(items, Cell, i), conversion, member_slot(slot, 0, start + i)))
            return false;
    return true;
}

static bool names_differ(const GArray *members)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < members->len; i += 2) {
        const Cell *name = &g_array_index(members, Cell, i);
        if (!g_hash_table_add(names, g_strndup(name->text, name->length)))
            return false;
    }
    return true;
}

static bool store_entries(const GArray *members, const Conversion *conversion, VectorSlot slot)
{
    size_t start = slot.vector ? vector_set_list(slot.vector, slot.row, members->len / 2) : 0;
    Conversion of_keys = *conversion;
    of_keys.fit = FIT_PINNED;
    for (guint i = 0; i < members->len; i += 2) {
        VectorSlot entry = member_slot(slot, 0, start + i / 2);
        if (entry.vector)
            vector_set_valid(entry.vector, entry.row);
        if (!store_member(g_array_index(members, Cell, i), &of_keys, member_slot(entry, 0, entry.row)) ||
            !store_member(g_array_index(members, Cell, i + 1), conversion, member_slot(entry, 1, entry.row)))
            return false;
    }
    return true;
}

static int member_named(const Storage *storage, Cell name)
{
    g_autofree char *room = name.has_escapes ? g_malloc(name.length) : NULL;
    if (room)
        json_cell_unescape(&name, room);
    FOR_EACH (const Storage, member, storage->members)
        if (cell_is(&name, member->label))
            return (int)member_index;
    return -1;
}

static bool store_fields(const GArray *members, const Conversion *conversion, VectorSlot slot)
{
    for (guint i = 0; i < members->len; i += 2) {
        int member = member_named(slot.storage, g_array_index(members, Cell, i));
        if (member < 0 || !store_member(g_array_index(members, Cell, i + 1), conversion,
                                        member_slot(slot, (guint)member, slot.row)))
            return false;
    }
    return true;
}

static bool store_nested(const Cell *cell, const Conversion *conversion, VectorSlot slot)
{
    StorageKind kind = slot.storage->kind;
    bool object = kind == STORAGE_MAP || kind == STORAGE_STRUCT;
    if (cell->kind != CELL_NESTED || cell->text[0] != (object ? '{' : '['))
        return false;
    Conversion inner = *conversion;
    inner.fit = conversion->fit == FIT_PINNED ? FIT_PINNED : FIT_SAME;
    inner.stand_ins = true;
    inner.embedding = kind == STORAGE_ARRAY;

    g_autofree char *text = padded(cell);
    g_autoptr(GArray) members = members_of(text);
    if (slot.vector)
        vector_set_valid(slot.vector, slot.row);
    if (!object)
        return store_items(members, &inner, slot);
    return names_differ(members) &&
           (kind == STORAGE_MAP ? store_entries(members, &inner, slot) : store_fields(members, &inner, slot));
}

bool cell_store(const Cell *cell, const Conversion *conversion, const Storage *storage, Vector *vector,
                size_t row)
{
    VectorSlot slot = {storage, vector, row};
    switch (storage->kind) {
    case STORAGE_VARCHAR:
        return (conversion->fit != FIT_SAME || is_text(cell)) && put_bytes(slot, cell->text, cell->length);
    case STORAGE_TEXT_TO_CAST:
        return cell->kind != CELL_NESTED && cell->kind != CELL_BYTES &&
               put_bytes(slot, cell->text, cell->length);
    case STORAGE_BOOLEAN:
        return store_boolean(cell, conversion, slot);
    case STORAGE_INTEGER:
    case STORAGE_DECIMAL:
        return store_exact_number(cell, conversion, slot);
    case STORAGE_FLOAT:
    case STORAGE_DOUBLE:
        return store_real(cell, conversion, slot);
    case STORAGE_DATE:
    case STORAGE_TIMESTAMP:
    case STORAGE_TIMESTAMPTZ:
        return store_datetime(cell, conversion, slot);
    case STORAGE_BLOB:
        return store_blob(cell, conversion, slot);
    case STORAGE_JSON:
        return cell->kind == CELL_CSV ? store_parsed(cell, conversion, slot) : store_json(cell, slot);
    default:
        return cell->kind == CELL_CSV ? store_parsed(cell, conversion, slot)
                                      : store_nested(cell, conversion, slot);
    }
}

static bool proves_number(const Profile *profile, const Storage *storage)
{
    int digits = profile->whole_digits[0];
    if (!profile_all(profile, IS_NUMBER) || profile->any & HAS_OTHER_CURRENCY)
        return false;
    if (storage->kind == STORAGE_DOUBLE)
        return profile_all(profile, FITS_DOUBLE);
    if (storage->kind == STORAGE_DECIMAL)
        return !(profile->any & IS_NOT_FINITE) && profile->scale[0] <= storage->scale &&
               digits <= storage->precision - storage->scale;
    if (storage->is_unsigned || !profile_all(profile, storage->bytes > 8 ? FITS_HUGEINT : FITS_BIGINT))
        return false;
    return storage->bytes >= 8 || digits <= storage->bytes * 9 / 4;
}

bool profile_proves_fit(const Profile *profile, const Storage *storage, Fit fit)
{
    bool datetimes = profile_all(profile, IS_DATETIME) && !(profile->any & HAS_NANOS);
    bool times = fit != FIT_SAME || profile_all(profile, HAS_TIME);
    switch (storage->kind) {
    case STORAGE_VARCHAR:
        return fit != FIT_SAME || profile_all(profile, IS_STRING);
    case STORAGE_JSON:
        return !(profile->any & IS_CSV);
    case STORAGE_BLOB:
        return profile_all(profile, IS_BYTES);
    case STORAGE_BOOLEAN:
        return profile_all(profile, IS_BOOLEAN);
    case STORAGE_INTEGER:
    case STORAGE_DECIMAL:
    case STORAGE_DOUBLE:
        return proves_number(profile, storage);
    case STORAGE_DATE:
        return datetimes && !(profile->any & HAS_TIME);
    case STORAGE_TIMESTAMP:
        return datetimes && times && !(profile->any & HAS_OFFSET) && storage->scale == 6;
    case STORAGE_TIMESTAMPTZ:
        return datetimes && times && !(profile->any & HAS_LOCAL_TIME);
    default:
        return false;
    }
}
