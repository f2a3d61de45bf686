/* An object in S3 as a destination. It needs no receipt. */
#pragma once

#include "run/publish/destination.h"

extern const Destination OBJECT_DESTINATION;
