/* What a run does with an asset, in words. */
#pragma once

#include "project/asset.h"

/* A few sentences. The asset is not broken. */
char *behaviour_text(const Asset *asset);
