#include "load/read/gzip.h"

#include "base/file.h"

#include <zlib.h>

enum {
    BLOCK_BYTES = 64 << 10,
    GZIP_FRAMING = 16, /* added to zlib's window bits */
};

struct Gzip {
    FILE *file;
    const char *name;
    z_stream stream;
    bool after_member;
    guint8 block[BLOCK_BYTES];
};

Gzip *gzip_new(FILE *file, const char *name)
{
    Gzip *gzip = g_new0(Gzip, 1);
    gzip->file = file;
    gzip->name = name;
    if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_FRAMING) != Z_OK)
        g_error("out of memory");
    return gzip;
}

void gzip_free(Gzip *gzip)
{
    inflateEnd(&gzip->stream);
    g_free(gzip);
}

static bool refuse(const Gzip *gzip, const char *fault, GError **error)
{
    fail(error, PROBLEM_FILE_UNREADABLE, "%s is a gzip file that is %s", gzip->name, fault);
    return problem_hint(*error, "Download or compress it again.");
}

/* False at the end of the file, and on an error. A member may be followed by another, or by zeros. */
static bool advance(Gzip *gzip, GError **error)
{
    z_stream *stream = &gzip->stream;
    if (stream->avail_in == 0) {
        stream->next_in = gzip->block;
        stream->avail_in = (uInt)fread(gzip->block, 1, sizeof gzip->block, gzip->file);
        if (ferror(gzip->file))
            return fail_errno(error, "read", gzip->name);
        if (stream->avail_in == 0)
            return !gzip->after_member && refuse(gzip, "cut short", error);
    }
    if (gzip->after_member && *stream->next_in == 0) {
        stream->next_in++;
        stream->avail_in--;
        return true;
    }
    if (gzip->after_member && *stream->next_in != (guint8)GZIP_MAGIC[0])
        return refuse(gzip, "followed by bytes that are not compressed", error);
    int status = inflate(stream, Z_NO_FLUSH);
    gzip->after_member = status == Z_STREAM_END;
    return (gzip->after_member ? inflateReset(stream) : status) == Z_OK || refuse(gzip, "damaged", error);
}

size_t gzip_read(Gzip *gzip, guint8 *to, size_t wanted, GError **error)
{
    gzip->stream.next_out = to;
    gzip->stream.avail_out = (uInt)wanted;
    while (gzip->stream.avail_out > 0 && advance(gzip, error))
        continue;
    return wanted - gzip->stream.avail_out;
}
