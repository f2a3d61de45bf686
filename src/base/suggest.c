#include "base/suggest.h"

enum {
    LONGEST_WORD = 128
};

/* Edits between two words, where swapping two neighbours is one edit. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int width = b_length + 1;
    g_autofree int *cost = g_new0(int, (size_t)(a_length + 1) * width);
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int at = i * width + j;
            if (i == 0 || j == 0) {
                cost[at] = i + j;
                continue;
            }
            cost[at] = MIN(cost[at - width], cost[at - 1]) + 1;
            cost[at] = MIN(cost[at], cost[at - width - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[at] = MIN(cost[at], cost[at - 2 * width - 2] + 1);
        }
    }
    return cost[a_length * width + b_length];
}

const char *suggest(const char *word, Strings candidates)
{
    g_autofree char *typed = g_ascii_strdown(word, -1);
    int length = (int)strlen(typed);
    if (length == 0 || length > LONGEST_WORD)
        return NULL;

    int allowed = MAX(1, (length + 1) / 3);
    int best_distance = G_MAXINT;
    const char *best = NULL;
    FOR_EACH_STRING (candidate, candidates) {
        g_autofree char *known = g_ascii_strdown(candidate, -1);
        int known_length = (int)strlen(known);
        if (known_length > LONGEST_WORD || g_str_equal(candidate, word))
            continue;
        int distance = edit_distance(typed, length, known, known_length);
        /* `author` for `author_login` is far by edits, and still the likely meaning. */
        bool part = MIN(length, known_length) >= 3 && (strstr(known, typed) || strstr(typed, known));
        if ((distance <= allowed || part) && distance < best_distance) {
            best_distance = distance;
            best = candidate;
        }
    }
    return best;
}
