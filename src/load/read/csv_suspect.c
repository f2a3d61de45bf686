#include "load/read/csv_suspect.h"

#include "load/value/number.h"

#include <math.h>

static bool is_in_every_line(char delimiter, const char *at, const char *end)
{
    enum {
        LINES_COMPARED = 20
    };
    int lines = 0, usual = 0;
    while (at < end && lines < LINES_COMPARED) {
        const char *start = at;
        int count = 0;
        for (; at < end && *at != '\n' && *at != '\r'; at++)
            count += *at == delimiter;
        if (at++ == start)
            continue;
        if (count == 0 || (lines++ > 0 && count != usual))
            return false;
        usual = count;
    }
    return lines >= 2;
}

char csv_find_hidden_delimiter(const char *at, const char *end)
{
    for (const char *delimiter = "\t;|,^~"; *delimiter; delimiter++)
        if (is_in_every_line(*delimiter, at, end))
            return *delimiter;
    return 0;
}

/* Whether the line starts with a number or a date, as the record does. */
static bool starts_like_record(const char *line, const char *end, const CsvSplitter *record)
{
    const char *delimiter = memchr(line, record->delimiter, (size_t)(end - line));
    if (!delimiter || delimiter == line || record->filled == 0)
        return false;
    Family family = family_of(
        cell_traits(&(Cell){.text = line, .length = (uint32_t)(delimiter - line), .kind = CELL_CSV}));
    return family != FAMILY_TEXT && family == family_of(cell_traits(&record->cells[0]));
}

/* Text has tabs and line ends together by mistake, mostly, so there a line that is no row is passed over. But
 * two lines with one comma each may well be an address. */
bool csv_spans_rows(const char *start, const CsvSplitter *record, int columns)
{
    bool tabs = record->delimiter == '\t';
    int lines = 0, full_lines = 0;
    const char *last = start;
    for (const char *at = start; at < record->at; at++) {
        const char *line = at;
        int values = 1;
        for (; at < record->at && *at != '\n' && *at != '\r'; at++)
            values += *at == record->delimiter && (*at != ',' || at[1] != ' ');
        if (at == line)
            continue;
        bool full = values == columns || values == record->count;
        if (!tabs && (values < 2 || !full))
            return false;
        if (values < 2)
            continue;
        lines++;
        full_lines += full;
        last = line;
    }
    if (lines < 2 || full_lines == 0)
        return false;
    return lines > 2 || columns > 2 || record->delimiter != ',' ||
           starts_like_record(last, record->at, record);
}

static bool starts_with_word(const Cell *cell, const char *word)
{
    size_t length = strlen(word);
    return cell->length >= length && g_ascii_strncasecmp(cell->text, word, length) == 0 &&
           (cell->length == length || !g_ascii_isalnum(cell->text[length]));
}

/* How many bytes of the cell are a word for a total. */
static size_t total_word_length(const Cell *cell)
{
    static const char *const words[] = {
        "total",           "totals",         "grand total", "subtotal", "sum",         "overall",
        "closing balance", "ending balance", "summe",       "gesamt",   "gesamtsumme", "insgesamt",
        "totaux",          "somme",          "totale",      "totales",  "totaal",      "totalt",
        "summa",           "suma",           "razem",       "celkem",   "toplam",      "Итого",
        "Всего",           "合计",           "合計",        "总计",     "總計",        "합계",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (starts_with_word(cell, words[i]))
            return strlen(words[i]);
    return 0;
}

/* Words that are data as often as not, and so count only beside a sum. */
static bool hints_at_total(const Cell *cell)
{
    g_autofree char *text = g_strndup(cell->text, cell->length);
    return g_regex_match_simple("\\b(totals?|sum|all|everything|combined|net|balance|value|saldo)\\b", text,
                                G_REGEX_CASELESS, 0);
}

static int significant_digits(const Number *number)
{
    int digits = number->precision;
    for (Uint128 rest = number->digits; rest > 0 && rest % 10 == 0; rest /= 10)
        digits--;
    return digits;
}

/* How unlikely it is that the number equals the sum by chance, from 0 up; negative if it does not. 10 + 20 is
 * 30 in many a table, but many digits are no accident, and nor is one value as large as several together. */
static int weigh_sum(const Number *number, Sum sum, bool labelled)
{
    enum {
        ROUNDED_DIGITS = 5, /* a total of so many may be of values that were rounded afterwards */
        MOST_UNITS_OFF = 3,
    };
    int64_t terms = sum.terms[0] + sum.terms[1];
    bool one_sign = sum.terms[0] == 0 || sum.terms[1] == 0;
    int digits = significant_digits(number);
    double total = number_to_double(number);
    double units_off = digits >= ROUNDED_DIGITS ? MIN((double)terms / 2, MOST_UNITS_OFF) : 0;
    double slack = units_off * pow(10, -number_scale(number)) + fabs(total) * 1e-10;
    if (!isfinite(total) || !(fabs(total - sum.value) <= slack))
        return -1;
    if (terms < 2 || digits == 0)
        return 0;
    int per_term = one_sign + (number->precision > 1);
    return digits - 1 + per_term * (int)MIN(terms - 2, 2) + labelled;
}

/* The same for a cell, in whichever locale its column allows. 0 unless both are numbers. */
static int weigh_cell(const Cell *cell, const Profile *above, bool labelled)
{
    int weights[2] = {0};
    for (int comma = 0; comma < 2; comma++) {
        Number number;
        bool allowed =
            !(above->any & (comma ? NEEDS_POINT : NEEDS_COMMA)) && above->families[FAMILY_NUMBER] > 0;
        bool read = allowed && number_read(cell, comma ? ',' : '.', &number);
        weights[comma] = read ? weigh_sum(&number, profile_sum(above, comma), labelled) : INT_MIN;
    }
    int best = MAX(weights[0], weights[1]);
    return best == INT_MIN ? 0 : best;
}

/* Sums speak for a total, and so do a label and gaps where the rows above have none. Other numbers speak
 * against it, but only so far, since they may be averages; and so does an id or a date at its start. */
static bool adds_up(const CsvSplitter *record, const SourceFile *file, bool labelled)
{
    enum {
        ENOUGH = 2,
        MOST_AGAINST = 3,
    };
    int sums = 0, against = 0, gaps = 0;
    FOR_EACH (const Field, field, file->fields)
        gaps += field->profile.count == file->rows;
    for (const Cell *cell = record->cells; cell < record->cells + record->filled; cell++) {
        const Profile *above = &source_file_field(file, cell->field)->profile;
        int weight = weigh_cell(cell, above, labelled);
        sums += MAX(weight, 0);
        against += weight < 0;
        gaps -= above->count == file->rows;
    }
    Family first = family_of(cell_traits(record->cells));
    if (!labelled && record->cells->field == 0 && (first == FAMILY_NUMBER || first == FAMILY_DATETIME))
        against += 2;
    return sums > 0 && sums + labelled + (gaps > 0) - MIN(against, MOST_AGAINST) >= ENOUGH;
}

const char *csv_suspect_last_row(const CsvSplitter *record, int header_width, const SourceFile *file)
{
    g_assert(record->cells && record->filled > 0);
    const Profile *first = &source_file_field(file, 0)->profile;
    int texts = 0, numbers = 0;
    const Cell *label = NULL;
    for (const Cell *cell = record->cells; cell < record->cells + record->filled; cell++) {
        Family family = family_of(cell_traits(cell));
        if (family == FAMILY_TEXT && texts++ == 0 && cell == record->cells)
            label = cell;
        numbers += family == FAMILY_NUMBER || (family == FAMILY_TEXT && g_ascii_isdigit(cell->text[0]));
    }
    size_t word = label ? total_word_length(label) : 0;
    bool out_of_place = label && label->field == 0 && first->count > 0 && first->families[FAMILY_TEXT] == 0;
    bool first_always_filled = file->rows > 1 && first->count == file->rows;
    if (label && word > 0 && (label->length <= word + 1 || out_of_place || (texts == 1 && numbers > 0)))
        return "a total";
    if (numbers == record->filled && record->cells[0].field > 0 && first_always_filled)
        return "a total";
    if (adds_up(record, file, out_of_place || (label && hints_at_total(label))))
        return "the sum of the rows above it";
    if (!label || record->filled > 1 || header_width < 2)
        return NULL;
    return header_width > 2 || (label->field == 0 && g_strstr_len(label->text, label->length, ": "))
               ? "a note"
               : NULL;
}
