/* A CSV file. The bits of the first byte are its options. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    uint8_t bits = data[0];
    CsvOptions options = {
        .header = (Choice)((bits & 3) % 3),
        .skip_footer = bits >> 2 & 1,
        .encoding = bits >> 3 & 1 ? "utf-16" : NULL,
        .nulls = bits >> 4 & 1 ? (char *[]){"-", NULL} : NULL,
    };
    check_source(data + 1, size - 1, FORMAT_CSV, &options, (CsvLocale){bits >> 5 & 1, bits >> 6 & 1});
    return 0;
}
