/* Jansson, with scope cleanup and accessors that take a missing field in their stride. */
#pragma once

#include "base/collections.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Declares `json_t *item` and sets it to each element of an array. Anything else, and NULL, has none. */
#define FOR_EACH_JSON(item, array)                                                                    \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                      \
        for (json_t * item;                                                                           \
             /* NOLINT(bugprone-macro-parentheses) */ ((item) = json_array_get(array, item##_index)); \
             item##_index++)

/* The same for an object: it declares `const char *name` and `json_t *value`. */
#define FOR_EACH_MEMBER(name, value, object) /* NOLINTBEGIN(bugprone-macro-parentheses) */ \
    for (json_t * value, *name##_of = (json_t *)(object); name##_of; name##_of = NULL)     \
        for (const char *name = ""; name; name = NULL)                                     \
            json_object_foreach (name##_of, name, value) /* NOLINTEND(bugprone-macro-parentheses) */

/* A JSON string, with bytes that are not UTF-8 replaced; null for NULL. */
json_t *json_text(const char *text);
json_t *json_from_strings(Strings list);

/* The number of a run, which programs get as text. */
json_t *json_from_id(int64_t id);

/* A field of an object: NULL, 0, false or an empty list when it is missing or of another type. */
const char *json_get_text(const json_t *object, const char *name);
int64_t json_get_int(const json_t *object, const char *name);
bool json_get_bool(const json_t *object, const char *name);
GStrv json_get_strings(const json_t *object, const char *name);

typedef enum {
    NUMBERS_EXACT,
    NUMBERS_AS_REALS
} JsonNumbers;

/* Any value, as json_loadb gives it with NUL allowed in strings, or NULL. Several times as fast on compact
 * text, for what every command has to read. */
json_t *json_parse(const char *text, size_t length, JsonNumbers numbers);

/* Compact text, to be freed with g_free. */
char *json_print(const json_t *json);

/* The same for people to read: 0.1 has one digit and not 17, if that changes none of the numbers. */
char *json_print_brief(const json_t *json);

/* Removes the fields that the accessors above would give for missing ones, and returns the object. */
json_t *json_drop_empty(json_t *object);

/* Gives a field another name, in place of any that has it. Returns whether that changed anything. */
bool json_rename(json_t *object, const char *old_name, const char *new_name);

/* The merge patch (RFC 7386) that makes the object `to` of the object `from`, and its use. */
json_t *json_diff(json_t *from, json_t *to);
void json_apply(json_t *object, json_t *patch);
