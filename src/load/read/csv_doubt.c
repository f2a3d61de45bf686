#include "load/read/csv_doubt.h"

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

bool csv_spans_rows(const char *start, const CsvSplitter *record)
{
    int lines = 0;
    for (const char *at = start; at < record->at; at++) {
        const char *line = at;
        int values = 1;
        for (; at < record->at && *at != '\n' && *at != '\r'; at++)
            values += *at == record->delimiter && (*at != ',' || at[1] != ' ');
        if (at > line && values != record->count)
            return false;
        lines += at > line;
    }
    return lines > 1 && record->count > (lines == 2 ? 2 : 1);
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

const char *csv_doubt_last_row(const CsvSplitter *record, int header_width, const Profile *first,
                               int64_t rows_above)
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
    bool out_of_place = label && label->field == 0 && first->count > 0 && first->families[FAMILY_TEXT] == 0;
    bool first_always_filled = rows_above > 1 && first->count == rows_above;
    if (label && word > 0 && (label->length <= word + 1 || out_of_place || (texts == 1 && numbers > 0)))
        return "a total";
    if (numbers == record->filled && record->cells[0].field > 0 && first_always_filled)
        return "a total";
    if (!label || record->filled > 1 || header_width < 2)
        return NULL;
    return header_width > 2 || (label->field == 0 && g_strstr_len(label->text, label->length, ": "))
               ? "a note"
               : NULL;
}
