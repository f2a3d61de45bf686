#include "project/secrets_file.h"

static char *value_in(const char *text, const char *name)
{
    g_autoptr(GPtrArray) entries = env_file_parse(text);
    const char *value = NULL;
    FOR_EACH (const EnvEntry, entry, entries)
        if (g_str_equal(entry->name, name))
            value = entry->value;
    return g_strdup(value);
}

static void test_values(void)
{
    static const char *const cases[][2] = {
        {"K=v", "v"},
        {"\xEF\xBB\xBFK=v\r\nL=w\r\n", "v"},
        {"  export K = two words  # why\n", "two words"},
        {"K=a#b=c$D", "a#b=c$D"},
        {"K= # nothing", ""},
        {"K='a\\n #b'", "a\\n #b"},
        {"K=\"a\\n\\\"b\\q\" # why", "a\n\"b\\q"},
        {"K=\"one\r\nL=two\"\r\n", "one\nL=two"},
        {"K=old\nnot a line\nK=new", "new"},
        {"# K=v", NULL},
        {"K=\"open\nL=\"w\"", "\"open"},
        {"K=\"-----BEGIN KEY-----\nMIIB\n", NULL},
        {"K=\"{\n  \"type\": \"account\"\n}\"\n", NULL},
        {"L=\"open\nK=\"v\"", "v"},
        {"K: two words # why", "two words"},
        {"K:'one\ntwo'", "one\ntwo"},
        {"export 'K' = v", "v"},
        {"L=1\n\xEF\xBB\xBFK\xC2\xA0=v", "v"},
        {"K='it\\'s'", "it's"},
        {"K='it\\'s\nlong' # why", "it's\nlong"},
        {"K='it's'", "it's"},
        {"K=\"{\"a\": \"b\"}\" # \"why\"", "{\"a\": \"b\"}"},
        {"K=\"C:\\temp\\\"\nL=\"w\"", "C:\\temp\\"},
        {"K=\"Big #1\" Joe # why", "\"Big #1\" Joe"},

        /* The further forms yield to the usual ones. */
        {"K=v\nK: a remark", "v"},
        {"K='C:\\dir\\'", "C:\\dir\\"},
        {"L: \"open\nK=v\nM=5\"", "v"},
        {"L='it\\'s\nK=v\nM=5'", "v"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *value = value_in(cases[i][0], "K");
        g_assert_cmpstr(value, ==, cases[i][1]);
    }
}

static void test_any_value_reads_back(void)
{
    static const char *const files[] = {"",
                                        "A=1",
                                        "K= # set me\nA=1\n",
                                        "export K='x\ny'\r\nA=1\r\nK=z",
                                        "A=1\nB='open\nC=\"open\n",
                                        "A=1\nB=\"open\nK=\"old\"\nC=5\"",
                                        "A=1\n'K': \"x\nK: y\"\n",
                                        NULL};
    static const char alphabet[] = "a\"'`\\n#= \t\r\n$";
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) value = g_string_new(NULL);
        for (int i = g_rand_int_range(chance, 1, 7); i > 0; i--)
            g_string_append_c(value, alphabet[g_rand_int_range(chance, 0, sizeof alphabet - 1)]);
        FOR_EACH_STRING (file, files) {
            g_autofree char *text = secrets_file_with(file, "K", value->str);
            g_autofree char *read = value_in(text, "K");
            g_autofree char *other = value_in(text, "A");
            g_assert_cmpstr(read, ==, value->str);
            g_assert_cmpstr(other, ==, *file ? "1" : NULL);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/env/values", test_values);
    g_test_add_func("/env/set", test_any_value_reads_back);
    return g_test_run();
}
