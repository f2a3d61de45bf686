/* Reading the options of a transform into its CodeDefinition. */
#pragma once

#include "project/code_options.h"

void transform_options_read(const Options *options);
