/* The file that a publish makes of its input, wherever that is to go. */
#pragma once

#include "run/publish/destination.h"

/* Writes all of the input, in the order of its key, to export_file_path. Refuses a place from which an ingest
 * that feeds the publish would load it. */
bool export_file_write(Publication *publication, Session *session, GError **error);

/* In the step's scratch folder. */
char *export_file_path(const Publication *publication);
