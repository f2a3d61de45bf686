#include "load/csv_doubt.h"

#include "load/profile.h"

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

const char *csv_doubt_last_row(const CsvSplitter *record, int header_width, bool first_always_filled)
{
    g_assert(record->cells && record->filled > 0);
    int texts = 0, numbers = 0;
    const Cell *label = NULL;
    for (const Cell *cell = record->cells; cell < record->cells + record->filled; cell++) {
        Family family = family_of(cell_traits(cell));
        if (family == FAMILY_TEXT && texts++ == 0 && cell == record->cells)
            label = cell;
        numbers += family == FAMILY_NUMBER || (family == FAMILY_TEXT && g_ascii_isdigit(cell->text[0]));
    }
    size_t word = label ? total_word_length(label) : 0;
    if (label && word > 0 && (label->length <= word + 1 || (texts == 1 && numbers > 0)))
        return "a total";
    if (numbers == record->filled && record->cells[0].field > 0 && first_always_filled)
        return "a total";
    return label && record->filled == 1 && header_width >= 3 ? "a note" : NULL;
}
