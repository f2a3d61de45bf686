/* Converts a cell to a value of a given type: exactly, or not at all. */
#pragma once

#include "duck/vector.h"
#include "load/value/profile.h"

/* How far a value may be from its type's own form. */
typedef enum {
    /* It is what asset code gets for such a value. This passes an input's types through. */
    FIT_SAME,

    /* Also: anything is text, any JSON value is JSON, and a date is its midnight. */
    FIT_STORED,

    /* Also: text is the number or boolean that it spells, 0 and 1 are booleans, a midnight is its date, and a
     * time without an offset is in the project's zone. */
    FIT_PINNED,
} Fit;

typedef struct {
    Fit fit;
    CsvLocale locale;
    uint32_t currency; /* the only one that a number may have */
    GTimeZone *zone;
    bool stand_ins; /* a string may stand for what JSON lacks: bytes in base64, "NaN", "Infinity" */
    bool any_year;  /* a date may be BC, or have more than four digits, as PostgreSQL writes it */
    bool embedding; /* of an array of FLOAT, which rounds */
} Conversion;

/* Writes the cell into a row of the vector, or returns false if that would change it. Without a vector it
 * only tells. */
bool cell_store(const Cell *cell, const Conversion *conversion, const Storage *storage, Vector *vector,
                size_t row);

/* Whether a merged profile proves that cell_store takes all of its values. If not, they may fit all the same.
 */
bool profile_proves_fit(const Profile *profile, const Storage *storage, Fit fit);
