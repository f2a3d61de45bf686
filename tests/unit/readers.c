#include "memory_file.h"

/* "a|b / 1|2" for the names and rows, and then the codes of any notes; or the error's code and line. */
static char *read_as_text(const char *bytes, size_t length, Format format, const CsvOptions *csv)
{
    g_auto(Fd) fd = memory_file(bytes, length);
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(SourceFile) file = memory_source_file(fd, format, csv, notes, &error);
    if (!file)
        return g_strdup_printf("%s at %d", problem_code(error), problem_fields(error)->line);

    GString *text = g_string_new(NULL);
    for (int i = 0; i < (int)file->fields->len && source_file_loads(file, source_file_field(file, i)); i++)
        g_string_append_printf(text, "%s%s", i ? "|" : "", source_file_field(file, i)->name);
    g_autoptr(Reader) reader = reader_open(file, &error);
    while (reader_next(reader, &error)) {
        for (int i = 0; i < (int)file->fields->len && source_file_loads(file, source_file_field(file, i));
             i++) {
            const Cell *cell = reader_cell(reader, source_file_field(file, i));
            g_string_append(text, i ? "|" : " / ");
            if (cell)
                g_string_append_len(text, cell->text, cell->length);
        }
    }
    g_assert_no_error(error);
    FOR_EACH (const Problem, note, notes)
        g_string_append_printf(text, " %s", problem_code(note));
    return g_string_free(text, FALSE);
}

typedef struct {
    const char *file, *read;
    CsvOptions csv;
} Case;

static void check_cases(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *read = read_as_text(cases[i].file, strlen(cases[i].file), FORMAT_CSV, &cases[i].csv);
        if (!g_str_equal(read, cases[i].read))
            g_test_fail_printf("%s\n  was read as %s\n  and not as %s", cases[i].file, read, cases[i].read);
    }
}

static void test_delimiters(void)
{
    static const Case cases[] = {
        {"a;b\n1,5;2,5\n", .read = "a|b / 1,5|2,5"},
        {"name,tags\nx,a;b\ny,c;d;e\n", .read = "name|tags / x|a;b / y|c;d;e"},
        {"Name, first;n\nA, B;1\n", .read = "Name, first|n / A, B|1"},
        {"a\tb\nx, y\t1|2\n", .read = "a|b / x, y|1|2"},
        {"a,b,c\n1\n2\n3;4\n", .read = "a|b|c / 1|| / 2|| / 3;4|| SUSPECT_ROW"},
        {"a;b,c,d\n", .read = "a;b|c|d"},
        {"note\nplain\none; two\n", .read = "note / plain / one; two"},
        {"note\none; two\nthree; four\n", .read = "note / one; two / three; four"},
        {"name\nSmith, John\nDoe, Jane\n", .read = "FILE_UNREADABLE at 2"},
        {"Full name\nSmith, John\nDoe, Jane\n", .read = "FILE_UNREADABLE at 2"},
        {"amount\n1,5\n2,5\n", .read = "FILE_UNREADABLE at 2"},
        {"amount\n1,5\n2,5\n", "amount / 1,5 / 2,5", {.delimiter = ";"}},
        {"\"sep=|\"\na|b,c\n1|2,3\n", .read = "a|b,c / 1|2,3"},
        {"a,b,\n1,2,\n3,4,,,\n", .read = "a|b / 1|2 / 3|4"},
        {"a,b\t\n1,2\t\n", .read = "a|b / 1|2"},
        {"a,b;;\n1,2;;\n", .read = "a|b;; / 1|2;; AMBIGUOUS_FORMAT"},
        {"a;\n1,5;\n", .read = "a / 1,5"},
        {"May\nrent;8,50\npay;9,00\n",
         "column_1|column_2 / May| / rent|8,50 / pay|9,00",
         {.header = CHOICE_NO}},
        {"a,b,\n1,2,CR\n", .read = "a|b|column_3 / 1|2|CR"},
        {"a,b\r\n1,2\n3,4\r5,6\r\n\x1a", .read = "a|b / 1|2 / 3|4 / 5|6"},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static void test_quotes(void)
{
    static const Case cases[] = {
        {"a,b\n \"x\" , \"\"\"\"\n", .read = "a|b / x|\""},
        {"a,b,c\n=\"01\",\"=\"\"02\"\"\",\"=\"\"\"\"\"\n", .read = "a|b|c / 01|02|"},
        {"a,b\n\"Big\" Joe,\"12\" pipe\"\n", .read = "a|b / \"Big\" Joe|12\" pipe"},
        {"a,b\n\"say \"hi, you\" now\",2\n", .read = "FILE_UNREADABLE at 2"},
        {"a,b\n\"x, \"y\" z\",2\n", .read = "FILE_UNREADABLE at 2"},
        {"a,b\n\"x\r\ny\rz\",2\n1,2,3\n", .read = "FILE_UNREADABLE at 5"},
        {"a,b\n1,\"", .read = "FILE_UNREADABLE at 2"},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

#define SKIPPED " TITLE_LINES_SKIPPED"

static void test_titles(void)
{
    static const Case cases[] = {
        {"Report\nid,name\n1,x\n", .read = "id|name / 1|x" SKIPPED},
        {"Staff list\n\nname,city\nAnn,Rome\n", .read = "name|city / Ann|Rome" SKIPPED},
        {"Staff,,\nname,city,team\nAnn,Rome,A\n", .read = "name|city|team / Ann|Rome|A" SKIPPED},
        {"Report, 2026\na;b\nx;1,5\ny;2,5\n", .read = "a|b / x|1,5 / y|2,5" SKIPPED},
        {"Account:;123\nFrom:;01.01.2026\n\nday;sum\n25.01.2026;1\n",
         .read = "day|sum / 25.01.2026|1" SKIPPED},
        {"Name,Account,Balance\nMain,12,100\n\nday,text,in,out\n2026-01-01,x,1,2\n",
         .read = "day|text|in|out / 2026-01-01|x|1|2" SKIPPED},
        {"# made by a tool, v1, today\n# units: m\nx,y\n1,2\n", .read = "x|y / 1|2" SKIPPED},
        {"Account,Main,\nday,text,sum\n2026-01-01,x,1\n", .read = "day|text|sum / 2026-01-01|x|1" SKIPPED},
        {"# made by a tool, v1, today\nx,y,z\n1,2,3\n", .read = "x|y|z / 1|2|3" SKIPPED},
        {"Staff list\nname,city\nAnn,Rome\n", .read = "name|city / Ann|Rome" SKIPPED},
        {"Sales\n2026-01-31\nshop,n\nx,1\n", .read = "shop|n / x|1" SKIPPED},
        {"Order,,Sums,\nid,day,net,tax\n1,2026-01-01,2,3\n",
         .read = "id|day|net|tax / 1|2026-01-01|2|3" SKIPPED},
        {"Source,Census,\n\nUpdated,2026-01-01,\n\nplace,code,2020,2021,\nx,y,,2,\n",
         .read = "place|code|2020|2021 / x|y||2" SKIPPED},
        {"Item,,Sum\nOpening,,1\nCredits,,2\nClosing,,3\n\nday,text,in,out\n2026-01-01,x,1,2\n",
         .read = "day|text|in|out / 2026-01-01|x|1|2" SKIPPED},
        {"Report,Sales,,\nBy,Ann,,\nshop,city,n,sum\nx,y,1,2\n", .read = "shop|city|n|sum / x|y|1|2" SKIPPED},
        {"Report\n\nid,name\n", .read = "id|name" SKIPPED},
        {"Report\nid,name\n1,x\n", "FILE_UNREADABLE at 2", {.skip_given = true}},
        {"x\n\n,,\ny\na,b\n1,2\n", "a|b / 1|2", {.skip_given = true, .skip = 2}},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static void test_data_is_never_a_title(void)
{
    static const Case cases[] = {
        {"a,b\n1,2\nx,y,z\n3,4,5\n", .read = "FILE_UNREADABLE at 3"},
        {"name,n\na,1\nb,none,x\nc,3\n", .read = "FILE_UNREADABLE at 3"},
        {"name,city\nAnn,Paris,FR\nBob,Rome,IT\n", .read = "FILE_UNREADABLE at 2"},
        {"name,city\nAnn,Paris\n\nBob,Rome,IT\nCy,Oslo,NO\n", .read = "FILE_UNREADABLE at 4"},
        {"a,b\n1,2\n3,4\n\nx,y,z\n1,2,3\n", .read = "FILE_UNREADABLE at 5"},
        {"id\n1\n2\nx,y\n3,4\n", .read = "FILE_UNREADABLE at 4"},
        {"no,to,n\nA1,x,1\nA2,y,2\n\nunit,count,net,sum\nEUR,2,3,4\n", .read = "FILE_UNREADABLE at 5"},
        {"name,street\nAnn,Elm\nBob,Oak, Rome\nCy,Ash, 12\nDi,Yew, 14\n", .read = "FILE_UNREADABLE at 3"},
        {"job,by,,\nmow,Ann,,\ndig,Bob,late,soon\nsow,Cy,3,\n",
         .read = "job|by|column_3|column_4 / mow|Ann|| / dig|Bob|late|soon / sow|Cy|3|"},
        {"name,n\na,1\n\nb,none\nc,3\n", .read = "name|n / a|1 / b|none / c|3"},
        {",name\nx,Ann\ny,Bob\n", .read = "column_1|name / x|Ann / y|Bob"},
        {"#,name\n1,Ann\n", .read = "#|name / 1|Ann"},
        {"#id,name,n\nx,Ann,none\ny,Bob,2\nz,Cy,3\n",
         .read = "#id|name|n / x|Ann|none / y|Bob|2 / z|Cy|3 SUSPECT_ROW"},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

static void test_warnings(void)
{
    static const Case cases[] = {
        {"Ann,34\nBob,35\n", .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"Ann,9:00\nBob,10:00\n", .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"Ann,5%\nBob,-6.5 %\n", .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"0a1b2c3d-0000-4000-8000-00000000000a,x\n0a1b2c3d-0000-4000-8000-00000000000b,y\n",
         .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"25%,09:00\n1,5%\n", .read = "25%|09:00 / 1|5%"},
        {"a,b,\nw,,\nx,off,late\ny,9:00,9:30\n", .read = "a|b|column_3 / w|| / x|off|late / y|9:00|9:30"},
        {"place,2020,2021\nx,1,2\n", .read = "place|2020|2021 / x|1|2"},
        {"Ann,2020,2021\nBob,2018,\n", .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"Ann,1800,2021\nBob,1,2\n", .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"Report,,\n1,2,3\n4,5,6\n", .read = "CSV_HEADER_AMBIGUOUS at 1"},
        {"place,1/22/20\nx,1\n", .read = "place|1/22/20 / x|1"},
        {"t,v\ns,m\n1,2\n", .read = "t|v / s|m / 1|2 SUSPECT_ROW"},
        {"a,n\nx,1\ny,2\n,3\n", .read = "a|n / x|1 / y|2 / |3 SUSPECT_ROW"},
        {"a;n\nx;1\nSumme:;1\n;\n", .read = "a|n / x|1 / Summe:|1 SUSPECT_ROW"},
        {"a,b,n\nx,y,1\nSource: us\n", .read = "a|b|n / x|y|1 / Source: us|| SUSPECT_ROW"},
        {"a,n,p\nx,1,5%\ny,2,6%\n,3,5.5%\n", .read = "a|n|p / x|1|5% / y|2|6% / |3|5.5% SUSPECT_ROW"},
        {"area,size,\n,2020,2021\nx,1,2\n", .read = "area|size|column_3 / |2020|2021 / x|1|2 SUSPECT_ROW"},
        {"a,n\nTotal,1\nx,2\n", .read = "a|n / Total|1 / x|2"},
        {"film,by,n\nx,y,1\nTotal Recall,z,2\n", .read = "film|by|n / x|y|1 / Total Recall|z|2"},
        {"a,n\nx,1\nTotal,1\n", "a|n / x|1", {.skip_footer = 1}},
        {"a,n\nx,1\n", "a|n", {.skip_footer = 5}},
    };
    check_cases(cases, G_N_ELEMENTS(cases));
}

/* Whatever byte of the rows the input's first window ends at, they read the same. */
static void check_every_cut(Format format, const char *head, const char *rows, const char *read)
{
    enum {
        WINDOW_BYTES = (256 << 10) + 8
    };
    for (size_t cut = 0; cut <= strlen(rows); cut++) {
        g_autofree char *blank = g_strnfill(WINDOW_BYTES - strlen(head) - cut, '\n');
        g_autofree char *file = g_strconcat(head, blank, rows, NULL);
        g_autofree char *found = read_as_text(file, strlen(file), format, &(CsvOptions){0});
        g_assert_cmpstr(found, ==, read);
    }
}

static void test_window_edges(void)
{
    check_every_cut(FORMAT_CSV, "a,b\nx,y\n", "\"é\"\"\r\n\" ,😀 \r\n\"q\" r,z",
                    "a|b / x|y / é\"\r\n|😀 / \"q\" r|z");
    check_every_cut(FORMAT_JSON, "[",
                    "{\"a\":\"\\ud83d\\ude00é\", \"b\":[-Infinity, 1e-5]},\r\n{\"a\":false,\"b\":12}]",
                    "a|b / 😀é|[-Infinity,1e-5] / false|12");
}

static void test_spools(void)
{
    static const char whole[] = "{\"a\":5n,\"b\":[-5n,b\"aGk=\",null,\"b5n\"]}\n";
    g_autofree char *read = read_as_text(whole, strlen(whole), FORMAT_SPOOL, &(CsvOptions){0});
    g_assert_cmpstr(read, ==, "a|b / 5|[-5,\"aGk=\",null,\"b5n\"]");
    g_autofree char *nothing = read_as_text("", 0, FORMAT_SPOOL, &(CsvOptions){0});
    g_assert_cmpstr(nothing, ==, "");
    for (size_t length = 1; length < strlen(whole); length++) {
        g_autofree char *cut = read_as_text(whole, length, FORMAT_SPOOL, &(CsvOptions){0});
        g_assert_cmpstr(cut, ==, "FILE_UNREADABLE at 0");
    }
}

static void test_a_file_that_changes_between_readings_fails(void)
{
    g_auto(Fd) fd = memory_file("a\n1\n", 4);
    g_autoptr(Problems) notes = problems_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(SourceFile) file = memory_source_file(fd, FORMAT_CSV, &(CsvOptions){0}, notes, &error);
    g_autoptr(Reader) reader = reader_open(file, &error);
    g_assert_true(reader_next(reader, &error) && file_write_all(fd, "2\n", 2, "memory", &error));
    g_assert_false(reader_next(reader, &error));
    g_assert_cmpstr(error->message, ==, "in changed while it was being loaded");
}

static void test_pinned_fields(void)
{
    static const char text[] = "{\"old\": \"1.50\", \"new\": \"1.50\"}";
    g_auto(Fd) fd = memory_file(text, strlen(text));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GHashTable) typed = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(typed, "old");
    g_autoptr(SourceFile) file = source_file_new(path, "in", FORMAT_JSON, &(CsvOptions){0});
    file->pinned_fields = typed;
    g_autoptr(GError) error = NULL;
    g_assert_true(source_file_profile(file, 0, 1, NULL, &error));
    g_assert_cmpint(source_file_field(file, 0)->profile.text_formats.decimals, ==, 0);
    g_assert_cmpint(source_file_field(file, 1)->profile.text_formats.decimals, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv/delimiters", test_delimiters);
    g_test_add_func("/csv/quotes", test_quotes);
    g_test_add_func("/csv/titles", test_titles);
    g_test_add_func("/csv/data-is-never-a-title", test_data_is_never_a_title);
    g_test_add_func("/csv/warnings", test_warnings);
    g_test_add_func("/readers/window-edges", test_window_edges);
    g_test_add_func("/readers/spools", test_spools);
    g_test_add_func("/readers/changed-file", test_a_file_that_changes_between_readings_fails);
    g_test_add_func("/json/pinned-fields", test_pinned_fields);
    return g_test_run();
}
