#include "base/parallel.h"

typedef struct {
    int number;
    guint start, end;
    ShareWork *work;
    void *data;
    GThread *thread;
} WorkShare;

static void *do_share(void *data)
{
    const WorkShare *share = data;
    share->work(share->number, share->start, share->end, share->data);
    return NULL;
}

void parallel_shares(guint count, int threads, guint fewest, ShareWork *work, void *data)
{
    guint64 parts = CLAMP(count / fewest, 1, (guint)threads);
    g_autofree WorkShare *shares = g_new(WorkShare, parts);
    for (guint64 i = parts; i-- > 0;) {
        shares[i] = (WorkShare){(int)i, (guint)(count * i / parts), (guint)(count * (i + 1) / parts), work,
                                .data = data};
        if (i > 0)
            shares[i].thread = g_thread_new("share", do_share, &shares[i]);
        else
            do_share(&shares[i]);
    }
    for (guint64 i = 1; i < parts; i++)
        g_thread_join(shares[i].thread);
}
