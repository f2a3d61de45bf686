/* Reading the options of an ingest into its CodeDefinition. */
#pragma once

#include "project/code_options.h"

void ingest_options_read(const Options *options);
