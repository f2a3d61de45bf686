/* The protocol's two streams, which carry one JSON message to a line. */
#pragma once

#include "base/problem.h"

typedef struct Channel Channel;

/* Takes standard input and output for itself, for good. Whatever else in the process then reads the one gets
 * nothing, and whatever prints to the other reaches standard error. */
Channel *channel_open(GError **error);
void channel_free(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_free)

/* Of a line longer than LIMIT_SOURCE_BYTES, `line` has only the two ends. */
typedef void (*LineHandler)(void *data, const GString *line, bool too_long);

/* Waits up to `timeout_ms`, and hands over each line that has arrived. False once no more will. */
bool channel_receive(Channel *channel, int timeout_ms, LineHandler handle, void *data);

/* Any thread may call these two. `message` has no line break. */
void channel_send(Channel *channel, const char *message);
bool channel_is_broken(Channel *channel);
