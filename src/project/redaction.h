/* Finding the values of secrets in a text, in any of the forms that they may have been encoded in. */
#pragma once

#include "base/collections.h"

/* What stands in the place of a secret. */
#define SECRET_MARK "[redacted]"

typedef struct {
    GStrv forms; /* hidden wherever they stand; longest first */
    GStrv words; /* too short for that */
} HiddenTexts;

/* The value, then each encoded form. Saved responses refer to a form by its index, so new ones go last. */
GStrv secret_forms(const char *value);

/* `value` may be NULL. */
void hidden_texts_add(HiddenTexts *texts, const char *value);

/* NULL when there is nothing to hide. What is part of one of the `spared` names stays. */
GString *redact(const HiddenTexts *texts, Strings spared, const char *bytes, size_t length);
