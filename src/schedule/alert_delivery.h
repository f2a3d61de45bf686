/* Sends one alert, by way of the worker: runtime/alert.ts. */
#pragma once

#include "project/project.h"

/* Those of "webhook" and "desktop" that croft.json sets. */
GStrv alert_channels(const Config *config);

/* `alert` is {id, channel, body}. An error never shows the webhook's URL, which is as good as a password. */
bool alert_deliver(const Project *project, const json_t *alert, GError **error);
