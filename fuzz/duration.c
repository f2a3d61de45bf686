/* Lengths of time and rates. */
#include "base/duration.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    int64_t ms = 0, again_ms = 0;
    if (text && duration_parse(text, &ms)) {
        g_autofree char *spelled = duration_spell(ms);
        g_assert(ms >= 0 && duration_parse(spelled, &again_ms) && again_ms == ms);
    }
    Rate rate;
    if (text && rate_parse(text, &rate))
        g_assert(rate.count >= 1 && rate.period_ms >= 1);
    return 0;
}
