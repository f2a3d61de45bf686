#include "store/replica/checkpoint.h"

#include <unistd.h>

enum {
    WORD_BYTES = 8,
    HEADER_BYTES = HEADERS_BYTES / 3,
    SMALLEST_BLOCK_BYTES = 16 << 10,
    LARGEST_BLOCK_BYTES = 256 << 10,

    /* A metadata block is cut into pages. A pointer has the page in its top byte, and the block below. */
    PAGES_PER_BLOCK = 64,
    PAGE_SHIFT = 56,
};

/* The words of a checkpoint's header. */
enum {
    AT_CHECKSUM,
    AT_ITERATION,
    AT_CATALOG,
    AT_FREE_LIST,
    AT_BLOCK_COUNT,
    AT_BLOCK_BYTES,
};

#define NO_PAGE UINT64_MAX

static uint64_t word_at(const guint8 *bytes, size_t index)
{
    uint64_t word = 0;
    memcpy(&word, bytes + index * WORD_BYTES, WORD_BYTES);
    return word;
}

bool block_is_whole(const guint8 *bytes, size_t length)
{
    uint64_t sum = 5381;
    for (size_t i = 1; i < length / WORD_BYTES; i++)
        sum ^= word_at(bytes, i) * UINT64_C(0xbf58476d1ce4e5b9);
    return sum == word_at(bytes, AT_CHECKSUM);
}

bool checkpoint_read(int fd, Checkpoint *checkpoint)
{
    const guint8 *first = checkpoint->headers + HEADER_BYTES;
    const guint8 *second = first + HEADER_BYTES;
    if (pread(fd, checkpoint->headers, HEADERS_BYTES, 0) != HEADERS_BYTES ||
        memcmp(checkpoint->headers + WORD_BYTES, "DUCK", strlen("DUCK")) != 0 ||
        !block_is_whole(first, HEADER_BYTES) || !block_is_whole(second, HEADER_BYTES))
        return false;
    const guint8 *header = word_at(first, AT_ITERATION) > word_at(second, AT_ITERATION) ? first : second;
    checkpoint->checksum = word_at(header, AT_CHECKSUM);
    checkpoint->iteration = (int64_t)word_at(header, AT_ITERATION);
    checkpoint->free_list = word_at(header, AT_FREE_LIST);
    checkpoint->block_count = (int64_t)word_at(header, AT_BLOCK_COUNT);
    checkpoint->block_bytes = (int64_t)word_at(header, AT_BLOCK_BYTES);
    return checkpoint->block_bytes >= SMALLEST_BLOCK_BYTES &&
           checkpoint->block_bytes <= LARGEST_BLOCK_BYTES && checkpoint->block_count >= 0 &&
           checkpoint->block_count <= G_MAXINT;
}

int64_t checkpoint_block_offset(const Checkpoint *checkpoint, int64_t block)
{
    return HEADERS_BYTES + block * checkpoint->block_bytes;
}

/* A stream of bytes over a chain of pages, each of which starts with a pointer to the next. */
typedef struct {
    const Checkpoint *checkpoint;
    int fd;
    guint8 *page;
    size_t page_bytes, at;
    bool failed; /* from then on every number is 0 */
} PageChain;

static bool chain_load(PageChain *chain, uint64_t pointer)
{
    int64_t block = (int64_t)(pointer & ((UINT64_C(1) << PAGE_SHIFT) - 1));
    if (block >= chain->checkpoint->block_count)
        return false;
    int64_t offset = checkpoint_block_offset(chain->checkpoint, block) + WORD_BYTES +
                     (int64_t)((pointer >> PAGE_SHIFT) * chain->page_bytes);
    chain->at = WORD_BYTES;
    return pread(chain->fd, chain->page, chain->page_bytes, offset) == (ssize_t)chain->page_bytes;
}

static uint64_t chain_number(PageChain *chain, size_t bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++) {
        if (!chain->failed && chain->at == chain->page_bytes)
            chain->failed = !chain_load(chain, word_at(chain->page, 0));
        if (chain->failed)
            return 0;
        number |= (uint64_t)chain->page[chain->at++] << (8 * i);
    }
    return number;
}

/* A count, and then that many block numbers, each followed by `extra_bytes` that are of no use here. */
static void chain_mark(PageChain *chain, GByteArray *uses, BlockUse use, size_t extra_bytes)
{
    uint64_t count = chain_number(chain, WORD_BYTES);
    chain->failed |= count > G_MAXINT;
    for (uint64_t i = 0; i < count && !chain->failed; i++) {
        uint64_t block = chain_number(chain, WORD_BYTES);
        chain_number(chain, extra_bytes);
        if (block < uses->len && use != BLOCK_DATA)
            uses->data[block] = use;
    }
}

GByteArray *checkpoint_block_uses(const Checkpoint *checkpoint, int fd)
{
    g_autoptr(GByteArray) uses =
        g_byte_array_new_take(g_malloc0((size_t)checkpoint->block_count), (size_t)checkpoint->block_count);
    if (checkpoint->free_list == NO_PAGE)
        return uses->len == 0 ? g_steal_pointer(&uses) : NULL;

    size_t page_bytes =
        (size_t)(checkpoint->block_bytes - WORD_BYTES) / PAGES_PER_BLOCK / WORD_BYTES * WORD_BYTES;
    g_autofree guint8 *page = g_malloc(page_bytes);
    PageChain chain = {checkpoint, fd, page, .page_bytes = page_bytes};
    chain.failed = !chain_load(&chain, checkpoint->free_list);
    chain_mark(&chain, uses, BLOCK_FREE, 0);
    chain_mark(&chain, uses, BLOCK_DATA, sizeof(uint32_t)); /* those that several columns share */
    chain_mark(&chain, uses, BLOCK_METADATA, WORD_BYTES);
    return chain.failed ? NULL : g_steal_pointer(&uses);
}
