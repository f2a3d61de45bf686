#include "load/read/xlsx/archive.h"

/* The records of the format: their signatures, and the bytes of their fixed parts. */
enum {
    LOCAL = 0x04034b50,
    LOCAL_BYTES = 30,
    ENTRY = 0x02014b50,
    ENTRY_BYTES = 46,
    END = 0x06054b50,
    END_BYTES = 22,
    END64 = 0x06064b50,
    END64_BYTES = 56,
    LOCATOR = 0x07064b50,
    LOCATOR_BYTES = 20,

    ZIP64_FIELD = 1,
    ENCRYPTED_FLAG = 1,
    STORED = 0,
};

typedef struct {
    const uint8_t *bytes;
    uint64_t length;
} ZipBytes;

/* A little-endian number; 0 past the end. */
static uint64_t number_at(ZipBytes zip, uint64_t offset, int bytes)
{
    uint64_t number = 0;
    if (offset > zip.length || zip.length - offset < (uint64_t)bytes)
        return 0;
    while (bytes-- > 0)
        number = number << 8 | zip.bytes[offset + (uint64_t)bytes];
    return number;
}

static bool has_record(ZipBytes zip, uint64_t offset, uint32_t signature, uint64_t bytes)
{
    return number_at(zip, offset, 4) == signature && zip.length - offset >= bytes;
}

/* The end record comes last, but for a comment. */
static bool find_list(ZipBytes zip, uint64_t *offset)
{
    for (uint64_t back = END_BYTES; back <= MIN(zip.length, END_BYTES + G_MAXUINT16); back++) {
        uint64_t end = zip.length - back;
        if (!has_record(zip, end, END, END_BYTES))
            continue;
        bool located = has_record(zip, end - LOCATOR_BYTES, LOCATOR, LOCATOR_BYTES);
        uint64_t end64 = located ? number_at(zip, end - LOCATOR_BYTES + 8, 8) : zip.length;
        *offset = has_record(zip, end64, END64, END64_BYTES) ? number_at(zip, end64 + 48, 8)
                                                             : number_at(zip, end + 16, 4);
        return true;
    }
    return false;
}

/* Each of the numbers that did not fit its own field stands in an extra one, in this order. */
static void widen(ZipBytes extra, uint64_t *const *numbers)
{
    uint64_t at = 0;
    while (at < extra.length && number_at(extra, at, 2) != ZIP64_FIELD)
        at += 4 + number_at(extra, at + 2, 2);
    for (at += 4; *numbers; numbers++) {
        if (**numbers != G_MAXUINT32)
            continue;
        **numbers = number_at(extra, at, 8);
        at += 8;
    }
}

static void entry_free(gpointer data)
{
    g_free(((ZipEntry *)data)->name);
    g_free(data);
}

/* Reads the entry at `*at` of the list, and moves past it. */
static ZipEntry *read_entry(ZipBytes zip, uint64_t *at)
{
    uint64_t start = *at, name_bytes = number_at(zip, start + 28, 2),
             extra_bytes = number_at(zip, start + 30, 2);
    *at += ENTRY_BYTES + name_bytes + extra_bytes + number_at(zip, start + 32, 2);
    if (*at > zip.length)
        return NULL;
    ZipEntry entry = {.encrypted = number_at(zip, start + 8, 2) & ENCRYPTED_FLAG,
                      .method = (int)number_at(zip, start + 10, 2),
                      .checksum = (uint32_t)number_at(zip, start + 16, 4),
                      .packed_bytes = number_at(zip, start + 20, 4),
                      .bytes = number_at(zip, start + 24, 4)};
    uint64_t local = number_at(zip, start + 42, 4);
    const uint8_t *name = zip.bytes + start + ENTRY_BYTES;
    widen((ZipBytes){name + name_bytes, extra_bytes},
          (uint64_t *[]){&entry.bytes, &entry.packed_bytes, &local, NULL});
    uint64_t data = local + LOCAL_BYTES + number_at(zip, local + 26, 2) + number_at(zip, local + 28, 2);
    if (!has_record(zip, local, LOCAL, LOCAL_BYTES) || data > zip.length ||
        entry.packed_bytes > zip.length - data)
        return NULL;
    entry.packed = zip.bytes + data;
    entry.name = g_strndup((const char *)name, name_bytes);
    return g_memdup2(&entry, sizeof entry);
}

GPtrArray *zip_entries(const uint8_t *bytes, size_t length)
{
    ZipBytes zip = {bytes, length};
    uint64_t at = 0;
    if (!find_list(zip, &at))
        return NULL;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    while (has_record(zip, at, ENTRY, ENTRY_BYTES)) {
        ZipEntry *entry = read_entry(zip, &at);
        if (!entry)
            return NULL;
        g_ptr_array_add(entries, entry);
    }
    bool whole = has_record(zip, at, END, END_BYTES) || has_record(zip, at, END64, END64_BYTES);
    return whole ? g_steal_pointer(&entries) : NULL;
}

bool zip_stream_open(ZipStream *stream, const ZipEntry *entry)
{
    *stream = (ZipStream){.entry = entry};
    return entry->method == STORED ||
           (entry->method == Z_DEFLATED && inflateInit2(&stream->inflater, -MAX_WBITS) == Z_OK);
}

void zip_stream_clear(ZipStream *stream)
{
    inflateEnd(&stream->inflater);
}

static uInt unpack(ZipStream *stream, uint8_t *to, uInt wanted)
{
    const uint8_t *from = stream->entry->packed + stream->taken;
    uInt left = (uInt)MIN(stream->entry->packed_bytes - stream->taken, G_MAXINT);
    if (stream->entry->method == STORED) {
        memcpy(to, from, MIN(wanted, left));
        stream->taken += MIN(wanted, left);
        return MIN(wanted, left);
    }
    z_stream *inflater = &stream->inflater;
    inflater->next_in = (Bytef *)from;
    inflater->avail_in = left;
    inflater->next_out = to;
    inflater->avail_out = wanted;
    int result = inflate(inflater, Z_NO_FLUSH);
    stream->taken += left - inflater->avail_in;
    return result == Z_OK || result == Z_STREAM_END ? wanted - inflater->avail_out : 0;
}

int zip_stream_read(ZipStream *stream, void *to, int room)
{
    if (stream->given == stream->entry->bytes)
        return stream->checksum == stream->entry->checksum ? 0 : -1;
    uInt got = unpack(stream, to, (uInt)MIN((uint64_t)room, stream->entry->bytes - stream->given));
    stream->given += got;
    stream->checksum = (uint32_t)crc32(stream->checksum, to, got);
    return got > 0 ? (int)got : -1;
}
