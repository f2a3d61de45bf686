#include "run/ingest/commit.h"

#include "base/words.h"
#include "run/host/host.h"
#include "run/staged.h"

enum {
    STAGED_S = 60 * 60,
    COLUMNS_NAMED = 5,
};

static bool ask_to_rebuild(Step *step, GError **error)
{
    g_autofree char *rows = count_of(step->state->rows, "row");
    g_autofree char *summary = g_strdup_printf("rebuilding %s moves its %s to the trash, and loads it anew",
                                               step->asset->name, rows);
    Impact impact = {
        .asset = step->asset->name, .action = "rebuild", .rows = step->state->rows, .summary = summary};
    return step_ask(step, &impact, PROBLEM_CONFIRMATION_REQUIRED, error);
}

bool ingest_begin_fetch(Ingest *ingest, GError **error)
{
    Step *step = ingest->step;
    if (step->restart_needs_consent && !(host_check_secrets(step, error) && ask_to_rebuild(step, error)))
        return false;
    const char *scratch = step_scratch(step, error);
    if (scratch)
        ingest->loader = loader_new(step->project->duck, scratch, &ingest->code->load);
    return scratch != NULL;
}

TableWrite ingest_write_of(const Ingest *ingest, const Relation *relation, Transaction *tx)
{
    TableWrite write = relation_write(relation, tx);
    write.key = STRINGS(ingest->key);
    write.more_to_come = ingest->step->coverage.partial;
    return write;
}

bool ingest_shrink(Problem *problem, int64_t rows)
{
    return problem_detail(problem, "rows", json_integer(rows));
}

Problem *ingest_only_warn(Problems *problems, GError **error)
{
    Problem *warning = problems_take(problems, error);
    problem_fields(warning)->severity = SEVERITY_WARNING;
    return warning;
}

char *ingest_columns_text(Strings columns)
{
    GString *text = g_string_new(NULL);
    int count = strings_count(columns);
    for (int i = 0; i < MIN(count, COLUMNS_NAMED); i++)
        g_string_append_printf(text, "%s`%s`", i == 0 ? "" : i == count - 1 ? " and " : ", ", columns[i]);
    if (count > COLUMNS_NAMED)
        g_string_append_printf(text, " and %d more", count - COLUMNS_NAMED);
    return g_string_free(text, FALSE);
}

char *ingest_key_text_sql(const Ingest *ingest)
{
    GString *sql = g_string_new(NULL);
    FOR_EACH_STRING (name, ingest->key)
        sql_item(sql, " || ', ' || ", "%L || ' = ' || left(%I::VARCHAR, 80)", name, name);
    return g_string_free(sql, FALSE);
}

static bool guard_replacement(const Ingest *ingest, Transaction *tx, GError **error)
{
    int64_t before = ingest->stored_rows, after = tx->state->rows;
    if (!ingest_replaces(ingest) || ingest->step->coverage.partial || after * 2 >= before)
        return true;
    g_autofree char *from = count_of(before, "row");
    g_autofree char *to = count_text(after);
    fail(error, PROBLEM_SHRINK_GUARD, "%s would shrink from %s to %s", ingest->asset->name, from, to);
    problem_hint(*error,
                 "Check the source. If the rows are really gone, use `croft run %s%s --allow-shrink`.",
                 ingest->asset->name, ingest->reconciles ? " --reconcile" : "");
    if (ingest->step->target->durable)
        return ingest_shrink(*error, before - after);
    problem_effect(ingest_only_warn(tx->warnings, error), "A run that gets these rows stops here.");
    return true;
}

static Relation *keyed_relation(const Ingest *ingest, Transaction *tx, GError **error)
{
    LoadSpec spec = {
        .shape = ingest->saved->known ? SHAPE_EVOLVE : SHAPE_AFRESH,
        .continues = ingest->step->target->baseline && ingest->saved->known,
        .key = STRINGS(ingest->key),
        .raw = ingest->code->cursor.field,
        .presence = ingest->code->keeps_missing,
    };
    g_autoptr(Relation) relation = loader_relation(ingest->loader, tx->session, tx->state, &spec, error);
    FOR_EACH_STRING (column, relation ? spec.key : NULL)
        if (!relation_require(relation, column, PROBLEM_KEY_NULL, error))
            return NULL;
    return g_steal_pointer(&relation);
}

static bool try_commit(Ingest *ingest, IngestWriter *write, const void *data, bool agreed, GError **error)
{
    Step *step = ingest->step;
    g_autoptr(Session) session = session_open(step->target->warehouse, ACCESS_WRITE, error);
    if (!session || (agreed && !step_trash(step, session, "shrink", error)))
        return false;
    g_autoptr(Relation) relation = NULL;
    g_autoptr(Transaction) tx = step_begin(step, session, error);
    if (!tx || !(relation = keyed_relation(ingest, tx, error)))
        return false;

    if (!write(ingest, tx, relation, data, error) || !guard_replacement(ingest, tx, error)) {
        if (!agreed || !problem_is(*error, PROBLEM_SHRINK_GUARD))
            return false;
        g_clear_error(error);
    }
    json_decref(tx->state->source);
    tx->state->source = ingest_state_to_json(ingest->saved);
    return step_commit(step, tx, NULL, error);
}

static bool ask_to_shrink(Step *step, const Problem *guard, GError **error)
{
    g_autofree char *summary = g_strdup_printf("%s; the table as it is goes to the trash", guard->message);
    Impact impact = {
        .asset = step->asset->name,
        .action = "shrink",
        .rows = json_get_int(problem_fields(guard)->details, "rows"),
        .summary = summary,
    };
    return step_ask(step, &impact, PROBLEM_CONFIRMATION_REQUIRED, error);
}

bool ingest_commit(Ingest *ingest, IngestWriter *write, const void *data, GError **error)
{
    ingest->step->result.metrics.rows_in = ingest->committed_rows + loader_rows(ingest->loader);
    if (try_commit(ingest, write, data, false, error))
        return true;
    bool agreed = ingest->asset->code->allows_shrink;
    if (!(agreed || ingest->allow_shrink) || !problem_is(*error, PROBLEM_SHRINK_GUARD))
        return false;
    g_autoptr(GError) guard = g_steal_pointer(error);
    if (agreed)
        step_log(ingest->step, "%s; `allowShrink` lets the table as it is go to the trash", guard->message);
    return (agreed || ask_to_shrink(ingest->step, guard, error)) &&
           try_commit(ingest, write, data, true, error);
}

/* A fetch that a person was asked about serves only their confirmation: any other run looks at the source
 * anew. */
static char *staged_basis(const Ingest *ingest, bool for_answer)
{
    const Step *step = ingest->step;
    return g_strdup_printf(
        "ingest %s version=%" G_GINT64_FORMAT " saved=%" G_GINT64_FORMAT " restart=%d answer=%d from=%s%s",
        ingest->asset->fingerprint, step->state->version, step->state->success_us, step->restart, for_answer,
        ingest->from ? ingest->from : "", ingest->reconciles ? " reconcile" : "");
}

static bool confirms_shrink(const Ingest *ingest)
{
    return ingest->step->run->confirming && ingest->allow_shrink && !ingest->step->restart;
}

json_t *ingest_find_staged(Ingest *ingest)
{
    g_autofree char *basis = staged_basis(ingest, confirms_shrink(ingest));
    json_t *note = staged_find(ingest->step, basis, STAGED_S);
    ingest->uses_staged = note != NULL;
    if (note)
        string_set(&ingest->step->result.reason, "loaded what the last run had fetched");
    return note;
}

void ingest_settle_staged(Ingest *ingest, const json_t *note, Strings files, Problem *failure)
{
    ExitStatus exit = failure ? problem_fields(failure)->exit : EXIT_DONE;
    /* A token may be out from an earlier run, whose fetch this one has displaced. */
    bool for_answer = exit == EXIT_PERSON || problem_is(failure, PROBLEM_SHRINK_GUARD);
    if (exit != EXIT_BUSY && !for_answer) {
        staged_drop(ingest->step);
        return;
    }
    /* Saving it again would make it seem younger. */
    bool saved = ingest->uses_staged && confirms_shrink(ingest) == for_answer;
    g_autofree char *basis = staged_basis(ingest, for_answer);
    g_autoptr(GError) unsaved = NULL;
    saved = saved || staged_save(ingest->step, basis, note, files, &unsaved);
    if (unsaved)
        step_log(ingest->step, "what was fetched could not be kept: %s", unsaved->message);
    else if (saved && exit == EXIT_BUSY)
        problem_effect(failure,
                       "Nothing was written. What was fetched is kept for an hour, for the next run.");
}
