/* Loops over GLib's arrays, and lists of names. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A borrowed, NULL-terminated list of strings. NULL is the empty list. An owned one is a GStrv. */
typedef const char *const *Strings;
#define STRINGS(strv) ((Strings)(strv))

/* A list written out: WORDS("csv", "json"). */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Declares `Type *item` and sets it to each element of a GPtrArray, which holds no NULL. */
#define FOR_EACH(Type, item, array)                                             \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (Type * item; /* NOLINT(bugprone-macro-parentheses) */              \
             item##_index < (array)->len && ((item) = (array)->pdata[item##_index], 1); item##_index++)

/* Declares `const char *item` and sets it to each string of a GStrv or Strings. */
#define FOR_EACH_STRING(item, list)                                      \
    for (Strings item##_at = STRINGS(list); item##_at; item##_at = NULL) \
        for (const char *item; ((item) = *item##_at); item##_at++)

/* Replaces an owned string with a copy of `value`, which may be NULL or the string itself. */
void string_set(char **field, const char *value);

int strings_count(Strings list);

/* Where `text` stands in the list, or -1. */
int strings_index(Strings list, const char *text);
bool strings_contain(Strings list, const char *text);
bool strings_equal(Strings a, Strings b);

/* A copy that is never NULL. */
GStrv strings_copy(Strings list);

/* Frees the list that is there, and takes `list`. */
void strings_replace(GStrv *field, GStrv list);

/* Appends a copy of `text` unless the list has it. For short lists. */
void strings_add(GStrv *list, const char *text);
char *strings_join(Strings list, const char *separator);

/* The string keys of a hash table, sorted. */
GStrv sorted_keys(GHashTable *table);
