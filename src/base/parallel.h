/* Sharing a list of items out to threads. */
#pragma once

#include <glib.h>

/* Works on the items from `start` up to `end`. `share` counts from 0. */
typedef void ShareWork(int share, guint start, guint end, void *data);

/* Cuts `count` items into at most `threads` shares of at least `fewest`, and returns when all are done. Share
 * 0 is done by the calling thread. */
void parallel_shares(guint count, int threads, guint fewest, ShareWork *work, void *data);
