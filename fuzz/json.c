/* JSON, as a file and as a spool. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_source(data, size, FORMAT_NDJSON, &(CsvOptions){0}, (CsvLocale){0});
    check_source(data, size, FORMAT_SPOOL, &(CsvOptions){0}, (CsvLocale){0});
    return 0;
}
