/* A file on this machine as a destination. Its receipt is {file, identity, hash}. */
#pragma once

#include "run/publish/destination.h"

extern const Destination LOCAL_FILE_DESTINATION;
