/* The colour of an asset's state. */
#pragma once

#include "api/asset_status.h"
#include "cli/terminal/page.h"

static inline Style status_style(const AssetStatus *status)
{
    static const Style styles[] = {[ASSET_STATE_OK] = STYLE_GOOD,
                                   [ASSET_STATE_FAILED] = STYLE_BAD,
                                   [ASSET_STATE_RUNNING] = STYLE_ACCENT,
                                   [ASSET_STATE_NEVER_RUN] = STYLE_WARNING,
                                   [ASSET_STATE_NO_ASSET_FILE] = STYLE_FAINT};
    return status->state == ASSET_STATE_OK && !asset_status_is_healthy(status) ? STYLE_WARNING
                                                                               : styles[status->state];
}
