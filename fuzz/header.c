/* The header of an SQL asset. */
#include "sql/header.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    if (!text)
        return 0;
    g_autoptr(Header) header = header_parse(text);
    FOR_EACH (const HeaderCheck, check, header->checks)
        g_assert(check->line >= 1 && g_utf8_validate(check->text, -1, NULL));
    FOR_EACH (const Problem, problem, header->problems)
        g_assert(g_utf8_validate(problem->message, -1, NULL));
    return 0;
}
