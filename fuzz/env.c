/* A .env file, and setting a secret in it. */
#include "fuzz.h"
#include "project/secrets_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    if (!text)
        return 0;
    g_autoptr(GPtrArray) entries = env_file_parse(text);
    FOR_EACH (const EnvEntry, entry, entries)
        g_assert(entry->start < entry->end && entry->end <= strlen(text));

    g_autofree char *changed = secrets_file_with(text, "K", "new");
    g_autoptr(GPtrArray) again = env_file_parse(changed);
    const char *value = NULL;
    FOR_EACH (const EnvEntry, entry, again)
        value = g_str_equal(entry->name, "K") ? entry->value : value;
    g_assert_cmpstr(value, ==, "new");
    return 0;
}
