#include "base/json.h"

/* The copy has no terminator, so that the sanitizer sees a read past its end. */
static void assert_as_jansson(const char *text, size_t length)
{
    g_autofree char *copy = g_memdup2(text, MAX(length, 1));
    for (JsonNumbers numbers = NUMBERS_EXACT; numbers <= NUMBERS_AS_REALS; numbers++) {
        size_t flags =
            JSON_DECODE_ANY | JSON_ALLOW_NUL | (numbers == NUMBERS_AS_REALS ? JSON_DECODE_INT_AS_REAL : 0);
        g_autoptr(json_t) expected = json_loadb(copy, length, flags, NULL);
        g_autoptr(json_t) found = json_parse(copy, length, numbers);
        g_autofree char *expected_text = json_print(expected);
        g_autofree char *found_text = json_print(found);
        g_assert_cmpstr(found_text, ==, expected_text);
        g_assert_true(!found == !expected);
    }
}

static void test_texts_and_their_damage(void)
{
    static const char *const texts[] = {
        "{\"b\":[0,12,-3,-0,1.5e3,true,false,null,{},[]],\"a\":{\"é\":\"ü😀\",\"\":\"\"},\"b2\":1,\"b2\":2}",
        "[\"a\\\"b\\\\\",\"\\u0000\\ud83d\\ude00\\n\",{\"k\\ty\":1}]",
        "[999999999999999999,9007199254740993,9223372036854775807]",
        "[18446744073709551615]",
        " { \"a\" : [ 1 , \"b\" ] } ",
        "\"text\"",
        NULL,
    };
    static const char damage[] = "\"\\,:[]{}0-e \n\x80\xff";
    FOR_EACH_STRING (text, texts) {
        size_t length = strlen(text);
        for (size_t at = 0; at <= length; at++)
            assert_as_jansson(text, at);
        for (size_t at = 0; at < length; at++) {
            g_autofree char *damaged = g_strdup(text);
            for (size_t i = 0; damage[i]; i++) {
                damaged[at] = damage[i];
                assert_as_jansson(damaged, length);
            }
        }
    }
}

static void test_depth(void)
{
    for (size_t depth = 150; depth < 100000; depth *= 3) {
        g_autofree char *opening = g_strnfill(depth, '[');
        g_autofree char *closing = g_strnfill(depth, ']');
        g_autofree char *text = g_strconcat(opening, closing, NULL);
        assert_as_jansson(text, 2 * depth);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json_parse/damage", test_texts_and_their_damage);
    g_test_add_func("/json_parse/depth", test_depth);
    return g_test_run();
}
