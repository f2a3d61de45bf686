#include "load/read/csv_layout.h"

#include "base/limits.h"
#include "load/value/profile.h"

enum {
    SAMPLE_RECORDS = 200,
    MOST_TITLES = 120,
    BODY_RECORDS = 40,
    FEW_ROWS = 12, /* as many as a summary has */
    FAR_MORE = 4,  /* times as many */
};

typedef enum {
    CLASS_BLANK,
    CLASS_TEXT,
    CLASS_NUMBER,
    CLASS_DATETIME,
    CLASS_BOOLEAN,
    CLASS_ADDRESS, /* of a mailbox or a web page */
    CLASS_TIME,    /* from here on, text that may as well name a column */
    CLASS_SHARE,
    CLASS_UUID,
    CLASS_COUNT,
} ValueClass;

typedef struct {
    int count, filled, width; /* as in CsvSplitter */
    uint8_t *classes;         /* for each of `width` positions */
    int texts, years;
    bool years_skip; /* one of its years is not next to the one before */
    bool after_blank;
    bool gapped;   /* a value says that it is missing, as no name of a column does */
    bool comment;  /* starts with # */
    bool labelled; /* its first value ends in a colon, and no other does */
    bool wordy;    /* its first value has a space */
    bool spaced;   /* a space follows its first delimiter, as in prose */
} CsvRecord;

/* The first records that are not empty. */
typedef GArray CsvSample;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvSample, g_array_unref)

static const CsvRecord *record_at(const CsvSample *sample, int index)
{
    return &g_array_index(sample, CsvRecord, index);
}

static ValueClass class_at(const CsvRecord *record, int position)
{
    return position < record->width ? record->classes[position] : CLASS_BLANK;
}

static bool is_address(const Cell *cell)
{
    const char *end = cell->text + cell->length;
    const char *at_sign = memchr(cell->text, '@', cell->length);
    bool mailbox = at_sign && at_sign > cell->text && memchr(at_sign, '.', (size_t)(end - at_sign));
    return (mailbox || g_strstr_len(cell->text, cell->length, "://")) &&
           !memchr(cell->text, ' ', cell->length);
}

static bool ends_in_colon(const Cell *cell)
{
    return cell->text[cell->length - 1] == ':';
}

/* In the shape, 0 stands for a digit and x for a hexadecimal one. */
static bool starts_like(const Cell *cell, const char *shape)
{
    for (uint32_t i = 0; shape[i]; i++) {
        char c = i < cell->length ? cell->text[i] : '\0';
        if (shape[i] == '0' ? !g_ascii_isdigit(c) : shape[i] == 'x' ? !g_ascii_isxdigit(c) : c != shape[i])
            return false;
    }
    return true;
}

static ValueClass classify_text(const Cell *cell, Traits traits)
{
    if (starts_like(cell, "0:00") || starts_like(cell, "00:00"))
        return CLASS_TIME;
    if (traits & LIKE_QUANTITY && cell->text[cell->length - 1] == '%')
        return CLASS_SHARE;
    return starts_like(cell, "xxxxxxxx-xxxx-xxxx-xxxx-xxxx") ? CLASS_UUID : CLASS_TEXT;
}

static ValueClass classify(const Cell *cell, Traits traits)
{
    Family family = family_of(traits);
    if (is_address(cell))
        return CLASS_ADDRESS;
    if (family == FAMILY_NUMBER || traits & LIKE_CODE)
        return CLASS_NUMBER;
    if (family == FAMILY_TEXT)
        return classify_text(cell, traits);
    return family == FAMILY_DATETIME ? CLASS_DATETIME : CLASS_BOOLEAN;
}

static CsvRecord describe_record(CsvSplitter *text, const CsvOptions *options)
{
    const Cell *first = &text->cells[0];
    CsvRecord record = {
        .count = text->count,
        .filled = text->filled,
        .width = csv_width(text),
        .classes = g_new0(uint8_t, csv_width(text)),
        .comment = first->field == 0 && first->text[0] == '#',
        .labelled = ends_in_colon(first) && (text->filled == 1 || !ends_in_colon(&text->cells[1])),
        .wordy = memchr(first->text, ' ', first->length) != NULL,
        .spaced = text->filled > 1 && text->cells[1].text[-1] == ' ',
    };
    csv_drop_nulls(text, STRINGS(options->nulls));
    record.gapped = text->filled < record.filled;
    int64_t last_year = 0;
    for (Cell *cell = text->cells; cell < text->cells + text->filled; cell++) {
        cell->kind = CELL_CSV; /* those of a sheet too are judged by how they look */
        Traits traits = cell_traits(cell);
        record.classes[cell->field] = classify(cell, traits);
        record.texts +=
            record.classes[cell->field] == CLASS_TEXT || record.classes[cell->field] >= CLASS_TIME;
        record.gapped |=
            cell_is_any_case(cell, "n/a") || cell_is_any_case(cell, "#n/a") || cell_is_any_case(cell, "null");
        if (traits & LIKE_YEAR) {
            int64_t year = g_ascii_strtoll(cell->text, NULL, 10);
            record.years_skip |= record.years++ > 0 && ABS(year - last_year) != 1;
            last_year = year;
        }
    }
    return record;
}

static void record_clear(gpointer record)
{
    g_free(((CsvRecord *)record)->classes);
}

static CsvSample *sample_take(CsvSplitter text, const CsvOptions *options, int64_t skip, guint most)
{
    g_autofree Cell *cells = text.cells = g_new(Cell, LIMIT_COLUMNS);
    CsvSample *sample = g_array_new(FALSE, FALSE, sizeof(CsvRecord));
    g_array_set_clear_func(sample, record_clear);
    for (bool after_blank = false; sample->len < most && csv_split(&text) == SPLIT_RECORD;) {
        bool blank = text.filled == 0;
        if (!blank && skip-- <= 0) {
            CsvRecord record = describe_record(&text, options);
            record.after_blank = after_blank;
            g_array_append_val(sample, record);
        }
        after_blank = blank;
    }
    return sample;
}

static int body_end(const CsvSample *sample, int from)
{
    return MIN((int)sample->len, from + BODY_RECORDS);
}

/* What most values at a position look like, from a record on. */
static ValueClass usual_class(const CsvSample *sample, int from, int position)
{
    int counts[CLASS_COUNT] = {0};
    for (int i = from; i < body_end(sample, from); i++)
        counts[class_at(record_at(sample, i), position)]++;
    counts[CLASS_BLANK] = 0;
    ValueClass usual = CLASS_BLANK;
    for (ValueClass class = CLASS_TEXT; class < CLASS_COUNT; class ++)
        if (counts[class] > 0 && counts[class] >= counts[usual])
            usual = class;
    return usual;
}

/* How a record's values compare with the columns of numbers, dates and booleans that start at `from`. */
typedef struct {
    int alike, unlike;
} ClassMatches;

static ClassMatches match_classes(const CsvSample *sample, const CsvRecord *record, int from)
{
    ClassMatches found = {0};
    for (int position = 0; position < record->width; position++) {
        ValueClass class = class_at(record, position);
        ValueClass usual = class == CLASS_BLANK ? CLASS_BLANK : usual_class(sample, from, position);
        if (usual > CLASS_TEXT && (usual < CLASS_TIME || class == usual))
            ++*(class == usual ? &found.alike : &found.unlike);
    }
    return found;
}

/* Years may head columns of other numbers. */
static bool heads_with_years(const CsvSample *sample, int index)
{
    const CsvRecord *record = record_at(sample, index);
    return record->years > 0 && record->years + record->texts == record->filled &&
           index + 1 < (int)sample->len && record_at(sample, index + 1)->years < record->years;
}

/* `contrast` counts the columns in which the header has a name above numbers or dates. */
static bool lone_cell_may_be_title(const CsvSample *sample, int index, const CsvRecord *header, int contrast)
{
    const CsvRecord *record = record_at(sample, index);
    if (record->width == header->width) /* the header of a table whose rows have names: ,score */
        return header->after_blank;
    bool in_a_series = record->texts == 0 && index > 0 && record_at(sample, index - 1)->texts == 0;
    if (in_a_series || contrast || header->after_blank || record->comment)
        return !in_a_series;

    /* It could as well name the one column of a file whose values have commas. */
    bool padded = record->count > 1 && header->filled >= 3;
    return record->width == 1 && (padded || (record->wordy && !header->spaced));
}

/* One line of values, such as an account's number and balance, set apart above a wider table. */
static bool is_lone_summary(const CsvSample *sample, int index, int header_index)
{
    const CsvRecord *header = record_at(sample, header_index);
    for (int i = 0; i < index; i++)
        if (class_at(record_at(sample, i), 0) > CLASS_TEXT)
            return false;
    return header->after_blank && header->texts == header->filled &&
           record_at(sample, index)->width < header->width;
}

static bool may_be_title(const CsvSample *sample, int index, int header_index, int contrast)
{
    const CsvRecord *record = record_at(sample, index);
    const CsvRecord *header = record_at(sample, header_index);
    if (record->filled == 1)
        return lone_cell_may_be_title(sample, index, header, contrast);
    if (class_at(record, 0) > CLASS_TEXT)
        return is_lone_summary(sample, index, header_index) && contrast;
    if (!contrast && !header->after_blank)
        return false;
    if (contrast && record->spaced && record->wordy && !header->spaced && record->count > header->count)
        return true;
    if (record->labelled || record->filled * 2 <= header->filled ||
        (record->comment && (record->count != header->count || contrast > 1)))
        return true;

    /* Of nearly the header's width, it could be the header or a row of a table that has a row too wide. */
    if (header->after_blank)
        return contrast &&
               (record->width < header->width || (header_index == 1 && record->texts < record->filled));
    ClassMatches matches = match_classes(sample, record, header_index + 1);
    return (contrast > 1 ? record->width : record->count) < header->width &&
           !(matches.alike > 0 && matches.unlike == 0);
}

/* Whether most rows below it are about as wide as it is, or there are none. */
static bool has_body(const CsvSample *sample, int index)
{
    const CsvRecord *header = record_at(sample, index);
    int fitting = 0, rows = body_end(sample, index + 1) - index - 1;
    for (int i = index + 1; i <= index + rows; i++)
        fitting += record_at(sample, i)->count >= MAX(header->width / 2 + 1, 2);
    return rows > 0 ? fitting * 2 >= rows : header->after_blank;
}

/* How the lines above a header compare with the table that it heads. */
typedef enum {
    PREAMBLE_TITLES,
    PREAMBLE_UNSURE,
    PREAMBLE_TABLE,
} Preamble;

static bool may_be_row(const CsvRecord *record)
{
    return !record->comment && !record->labelled && (record->filled > 1 || !record->wordy);
}

/* With no empty line between them, the header could be a row that has values to spare. */
static Preamble classify_wider_header(const CsvSample *sample, int index, int rows_above, int contrast)
{
    const CsvRecord *last = record_at(sample, index - 1);
    if (record_at(sample, index)->after_blank || last->filled < 2 || !may_be_row(last) ||
        last->width >= record_at(sample, index)->width || match_classes(sample, last, index + 1).unlike > 0)
        return PREAMBLE_TITLES;
    int fitting = rows_above, wider = 0;
    for (int i = index + 1; i < (int)sample->len; i++)
        ++*(record_at(sample, i)->width > last->width ? &wider : &fitting);
    if (wider > FAR_MORE * fitting)
        return contrast > 1 ? PREAMBLE_TITLES : PREAMBLE_UNSURE;
    return contrast > 1 ? PREAMBLE_UNSURE : PREAMBLE_TABLE;
}

/* Lines of one shape are a table themselves, unless they are a summary: a few rows above a longer table, or
 * names with one value each, as banks and instruments list them. */
static Preamble classify_preamble(const CsvSample *sample, int index, int contrast)
{
    int pairs = 0, rows = 0, below = (int)sample->len - index - 1;
    for (int i = 1; i < index; i++) {
        const CsvRecord *previous = record_at(sample, i - 1), *record = record_at(sample, i);
        if (may_be_row(previous) && may_be_row(record) && previous->count == record->count)
            ++*(record->filled > 2 ? &rows : &pairs);
    }
    int all = rows + pairs;
    if (rows > CLAMP(below, 1, FEW_ROWS) || all > MAX(below, FEW_ROWS))
        return PREAMBLE_TABLE;
    Preamble overflow = classify_wider_header(sample, index, all, contrast);
    return overflow == PREAMBLE_TITLES && all >= CLAMP(below, 2, FEW_ROWS) ? PREAMBLE_UNSURE : overflow;
}

static bool may_be_header(const CsvSample *sample, int index, bool *sure)
{
    const CsvRecord *header = record_at(sample, index);
    if (header->filled < 2 || header->gapped || !has_body(sample, index))
        return false;
    bool years = heads_with_years(sample, index);
    if (header->texts == 0 && !years)
        return false;
    ClassMatches matches = match_classes(sample, header, index + 1);
    if (matches.alike > 0 && !years)
        return false;
    int contrast = matches.unlike + (years ? header->years : 0);
    bool like_rows = false;
    for (int i = 0; i < index; i++) {
        if (!may_be_title(sample, i, index, contrast))
            return false;
        const CsvRecord *title = record_at(sample, i);
        bool marked = title->comment || title->labelled || title->filled == 1;
        like_rows |= !marked && (class_at(title, 0) > CLASS_TEXT || title->filled >= header->filled);
    }
    Preamble above = classify_preamble(sample, index, contrast);
    if (above == PREAMBLE_TABLE)
        return false;
    *sure = (contrast || header->after_blank) && !like_rows && above == PREAMBLE_TITLES;
    return true;
}

/* The last record that could head a table with nothing but titles above it. */
static int find_header(const CsvSample *sample, bool *sure)
{
    for (int index = MIN((int)sample->len - 1, MOST_TITLES); index > 0; index--) {
        /* A row of an all-text table has nothing but its width to go on. */
        const CsvRecord *above = record_at(sample, index - 1);
        const CsvRecord *record = record_at(sample, index);
        bool stands_out = above->comment || above->labelled || above->filled < record->filled ||
                          record->after_blank || (above->spaced && !record->spaced);
        if (stands_out && may_be_header(sample, index, sure))
            return index;
    }
    return 0;
}

/* How well the records from the header on form a table; 0 if the header has one column. */
static int table_score(const CsvSample *sample, int header_index)
{
    const CsvRecord *header = record_at(sample, header_index);
    if (header->count < 2)
        return 0;
    int score = 0, width = 0;
    for (int i = header_index; i < (int)sample->len; i++) {
        const CsvRecord *record = record_at(sample, i);
        width = MAX(width, record->width);
        if (record->count == header->count)
            score += 3;
        else if (record->count >= 2)
            score += record->width <= header->count ? 2 : 1;
    }
    return width > 1 ? score : 1; /* a delimiter that only ends lines yields to any that parts values */
}

/* Without a header, a title is a short row; the table starts where most lines are still to come. */
static int first_full_row(const CsvSample *sample)
{
    for (int index = 0; index * 2 < (int)sample->len; index++)
        if (record_at(sample, index)->count > 1)
            return index;
    return 0;
}

void csv_take_sep_line(CsvSplitter *text)
{
    const char *at = text->at + (*text->at == '"');
    if (g_ascii_strncasecmp(at, "sep=", 4) != 0 || text->end - at < 5 || (unsigned char)at[4] > '~' ||
        strchr("\"\r\n", at[4]))
        return;
    const char *end = at + 5 + strspn(at + 5, "\" ");
    end += strspn(end, (char[]){at[4], '\0'});
    if (end < text->end && *end != '\r' && *end != '\n')
        return;
    text->delimiter = text->delimiter ? text->delimiter : at[4];
    text->at = end == text->end ? end : end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    text->line++;
}

CsvLayout csv_find_layout(CsvSplitter text, const CsvOptions *options, char usual)
{
    /* Of delimiters that fit equally well, the one that is rarest inside values is meant. */
    const char given[] = {text.delimiter, '\0'};
    const char *delimiters = text.delimiter ? given : "\t;|,";

    CsvLayout best = {
        .delimiter = text.delimiter ? text.delimiter : usual, .skip = options->skip, .sure = true};
    int best_score = 0;
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        text.delimiter = *delimiter;
        g_autoptr(CsvSample) sample = sample_take(text, options, options->skip, SAMPLE_RECORDS);
        if (sample->len == 0)
            continue;
        bool sure = true;
        int titles = options->skip_given || options->header == CHOICE_NO ? 0 : find_header(sample, &sure);
        bool headless = options->header == CHOICE_NO && *delimiter != options->decimal;
        int score = table_score(sample, headless ? first_full_row(sample) : titles);

        /* A header alone has only its width to tell: a;b,c,d. */
        if (score > 1 && sample->len == 1)
            score += record_at(sample, 0)->count;
        if (score > best_score) {
            best = (CsvLayout){*delimiter, options->skip + titles, sure};
            best_score = score;
        }
    }
    return best;
}

/* Whether the record has text in a column where the rows below have values, and no text. */
static bool stands_above_values(const CsvSample *sample, int index)
{
    const CsvRecord *record = record_at(sample, index);
    for (int position = 0; position < record->width; position++) {
        int texts = 0, values = 0;
        for (int i = index + 1; i < (int)sample->len; i++) {
            ValueClass class = class_at(record_at(sample, i), position);
            texts += class == CLASS_TEXT;
            values += class > CLASS_TEXT && class < CLASS_ADDRESS;
        }
        /* The one text may be the label of a total. */
        if (class_at(record, position) == CLASS_TEXT && values > texts && texts <= (position == 0))
            return true;
    }
    return false;
}

/* Country,2019,2020 is a header, unless many values below it are years too. */
static bool starts_with_series_of_years(const CsvSample *sample)
{
    const CsvRecord *header = record_at(sample, 0);
    int years = 0, values = 0;
    for (int i = 1; i < (int)sample->len; i++) {
        years += record_at(sample, i)->years;
        values += record_at(sample, i)->filled - record_at(sample, i)->texts;
    }
    return header->years > 1 && !header->years_skip && heads_with_years(sample, 0) &&
           years * FAR_MORE <= values;
}

CsvHeaderSuspicions csv_suspect_header(CsvSplitter text, const CsvOptions *options)
{
    g_autoptr(CsvSample) sample = sample_take(text, options, 0, BODY_RECORDS + 2);
    CsvHeaderSuspicions suspicions = {0};
    if (sample->len == 0)
        return suspicions;
    const CsvRecord *header = record_at(sample, 0);
    bool typed = false;
    for (int position = 0; position < header->width; position++)
        typed |= class_at(header, position) > CLASS_TEXT;
    suspicions.header_like_data =
        typed && !starts_with_series_of_years(sample) &&
        (header->texts == 0 || sample->len == 1 || match_classes(sample, header, 1).alike > 0);
    if (sample->len < 2)
        return suspicions;

    const CsvRecord *first = record_at(sample, 1);
    suspicions.header_like_title = header->filled == 1 && first->filled >= 3 && first->width <= header->count;
    suspicions.first_row_like_header =
        (first->texts == first->filled && stands_above_values(sample, 1)) ||
        (class_at(first, 0) == CLASS_BLANK && first->years > 1 && heads_with_years(sample, 1));
    return suspicions;
}
