/* The condition of --redo or --where, which chooses rows of a transform's inputs. */
#pragma once

#include "project/asset.h"
#include "store/session.h"

typedef struct {
    char *sql;    /* safe between parentheses */
    GStrv inputs; /* those whose columns it fits; at least one */
} RowCondition;

/* `flag` names it in problems. Its SQL is for this session. */
RowCondition *row_condition_new(Session *session, const Library *library, const Asset *asset,
                                const char *flag, const char *text, GError **error);
void row_condition_free(RowCondition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowCondition, row_condition_free)

/* Its SQL if it fits that input; else NULL. `condition` may be NULL. */
const char *row_condition_for(const RowCondition *condition, const char *input);
