#include "base/hash.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    BLOCK_BYTES = 256 << 10
};

static char *hex(XXH128_hash_t hash)
{
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

char *hash_text(const char *text)
{
    return hex(XXH3_128bits(text, strlen(text)));
}

char *hash_file(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    ssize_t length = -1;
    while (fd >= 0 && (length = read(fd, block, BLOCK_BYTES)) > 0)
        XXH3_128bits_update(&state, block, (size_t)length);
    if (length < 0) {
        fail_errno(error, "read", path);
        return NULL;
    }
    return hex(XXH3_128bits_digest(&state));
}
