/* The checks that a table fails, as one problem. */
#pragma once

#include "sql/check.h"

enum {
    CHECK_SAMPLE_ROWS = 3,
    CHECK_SAMPLE_CHARACTERS = 80, /* of a longer value, only the length is shown */
};

typedef struct {
    json_t *failures; /* [{rule, count, samples: [text]}]; NULL while there is none */
    GString *message;
    int line;
    bool key_failed;
} CheckReport;

void check_report_clear(CheckReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckReport, check_report_clear)

/* `count` is of the rows that break the check or, for min_rows, of all. */
void check_report_add(CheckReport *report, const Check *check, int64_t count, json_t *samples);

/* Fails with CHECK_FAILED if any was added. */
bool check_report_raise(const CheckReport *report, GError **error);

/* Makes a warning of the problem of a check that stops no write: one that only warns, or that a preview
 * cannot settle. */
void check_warn(const Check *check, Problems *warnings, GError **error);

/* What a key demands, if there is one: unique, and not_null. */
GPtrArray *key_checks(Strings key);

/* What a sample shows of a row: its key, the columns that the check names, and then as many others as fit. */
GStrv check_sample_columns(const Check *check, const Columns *columns, Strings key);
