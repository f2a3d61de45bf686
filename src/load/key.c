#include "load/key.h"

#include "load/read/reader.h"

static bool is_key_of_fractions(const Draft *draft, Strings key)
{
    const Profile *profile = &draft->profile;
    FOR_EACH_STRING (name, key)
        if (g_ascii_strcasecmp(name, draft->name) == 0)
            return draft->values == profile->count && profile_all(profile, IS_LOOSE | IS_NUMBER) &&
                   profile->any & IS_FRACTIONAL;
    return false;
}

static int written_decimals(const Cell *cell, Style style, bool *ends_in_zero)
{
    const char *mark = memchr(cell->text, style.decimal_comma ? ',' : '.', cell->length);
    int count = 0;
    while (mark && mark + count + 1 < cell->text + cell->length && g_ascii_isdigit(mark[count + 1]))
        count++;
    *ends_in_zero = count > 0 && mark[count] == '0';
    return count;
}

bool key_find_padded(const Draft *draft, Strings key, Misfit *found, GError **error)
{
    if (!is_key_of_fractions(draft, key))
        return true;
    int fewest = INT_MAX, most_padded = 0;
    for (guint i = 0; i < draft->taps->len && !*error; i++) {
        const Tap *tap = draft_tap(draft, i);
        g_autoptr(Reader) reader = tap->field->profile.count > 0 ? reader_open(tap->part, error) : NULL;
        while (reader && reader_next(reader, error)) {
            const Cell *cell = reader_cell(reader, tap->field);
            bool padded = false;
            int decimals = cell ? written_decimals(cell, tap->style, &padded) : fewest;
            fewest = MIN(fewest, decimals);
            if (padded && decimals > most_padded) {
                most_padded = decimals;
                misfit_clear(found);
                *found = (Misfit){cell_excerpt(cell), tap->part, reader->place};
            }
            if (most_padded > fewest)
                return true;
        }
    }
    misfit_clear(found);
    return !*error;
}
