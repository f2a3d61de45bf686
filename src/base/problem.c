#include "base/problem.h"

#include "base/suggest.h"

#include <errno.h>

static const struct {
    const char *name;
    ExitStatus exit;
    const char *hint;
} CODES[] = {
#define CODE(name, exit, hint) {#name, EXIT_##exit, hint},
#include "base/codes.def"
#undef CODE
};

static const char *const SEVERITIES[] = {"error", "warning", "info", NULL};

typedef ProblemFields CroftErrorPrivate;

static void croft_error_private_init(ProblemFields *fields)
{
    fields->offset = -1;
}

static void croft_error_private_copy(const ProblemFields *from, ProblemFields *to)
{
    *to = *from;
    to->user_code = g_strdup(from->user_code);
    to->hint = g_strdup(from->hint);
    to->asset = g_strdup(from->asset);
    to->file = g_strdup(from->file);
    to->effect = g_strdup(from->effect);
    to->details = json_deep_copy(from->details);
}

static void croft_error_private_clear(ProblemFields *fields)
{
    g_free(fields->user_code);
    g_free(fields->hint);
    g_free(fields->asset);
    g_free(fields->file);
    g_free(fields->effect);
    json_decref(fields->details);
}

GQuark croft_error_quark(void);
G_DEFINE_EXTENDED_ERROR(CroftError, croft_error)

ProblemFields *problem_fields(const Problem *problem)
{
    g_assert(problem->domain == croft_error_quark());
    return croft_error_get_private(problem);
}

/* Messages quote users' bytes, and must be fit for JSON. */
G_GNUC_PRINTF(2, 0) static void set_text(char **field, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    g_free(*field);
    *field = g_utf8_make_valid(text, -1);
}

static Problem *problem_new(Severity severity, ProblemCode code)
{
    Problem *problem = g_error_new_literal(croft_error_quark(), (int)code, "");
    problem_fields(problem)->severity = severity;
    problem_recode(problem, code);
    return problem;
}

bool fail(GError **error, ProblemCode code, const char *format, ...)
{
    g_assert(error && !*error);
    *error = problem_new(SEVERITY_ERROR, code);
    va_list args;
    va_start(args, format);
    set_text(&(*error)->message, format, args);
    va_end(args);
    return false;
}

bool fail_errno(GError **error, const char *verb, const char *path)
{
    int cause = errno;
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return fail(error, full ? PROBLEM_DISK_FULL : PROBLEM_IO_ERROR, "cannot %s %s: %s", verb, path,
                g_strerror(cause));
}

bool fail_as(GError **error, ProblemCode code)
{
    g_autoptr(GError) cause = g_steal_pointer(error);
    bool full = g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
    return fail(error, full ? PROBLEM_DISK_FULL : code, "%s", cause->message);
}

bool problem_hint(Problem *problem, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_text(&problem_fields(problem)->hint, format, args);
    va_end(args);
    return false;
}

bool problem_effect(Problem *problem, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_text(&problem_fields(problem)->effect, format, args);
    va_end(args);
    return false;
}

bool problem_reword(Problem *problem, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_text(&problem->message, format, args);
    va_end(args);
    return false;
}

bool problem_at(Problem *problem, const char *file, int line, int column)
{
    ProblemFields *fields = problem_fields(problem);
    string_set(&fields->file, file);
    fields->line = line;
    fields->column = column;
    return false;
}

bool problem_detail(Problem *problem, const char *name, json_t *value)
{
    ProblemFields *fields = problem_fields(problem);
    if (!fields->details)
        fields->details = json_object();
    json_object_set_new(fields->details, name, value);
    return false;
}

bool problem_recode(Problem *problem, ProblemCode code)
{
    problem->code = (int)code;
    problem_fields(problem)->exit = CODES[code].exit;
    return problem_hint(problem, "%s", CODES[code].hint);
}

bool problem_suggest(Problem *problem, const char *word, Strings candidates)
{
    const char *near = suggest(word, candidates);
    if (near)
        problem_hint(problem, "Did you mean `%s`? %s", near, problem_fields(problem)->hint);
    return false;
}

void problem_attribute(Problem *problem, const char *asset, const char *file)
{
    ProblemFields *fields = problem_fields(problem);
    string_set(&fields->asset, asset);
    if (!fields->file)
        fields->file = g_strdup(file);
}

bool problem_is(const Problem *problem, ProblemCode code)
{
    return g_error_matches(problem, croft_error_quark(), (int)code);
}

const char *problem_code(const Problem *problem)
{
    const char *user_code = problem_fields(problem)->user_code;
    return user_code ? user_code : CODES[problem->code].name;
}

const char *problem_code_name(ProblemCode code)
{
    return CODES[code].name;
}

static bool problem_code_parse(const char *name, ProblemCode *code)
{
    for (int i = 0; i < PROBLEM_CODE_COUNT; i++) {
        if (g_strcmp0(name, CODES[i].name) == 0) {
            *code = (ProblemCode)i;
            return true;
        }
    }
    return false;
}

bool problem_code_is_known(const char *name)
{
    ProblemCode code = 0;
    return problem_code_parse(name, &code);
}

json_t *problem_to_json(const Problem *problem)
{
    const ProblemFields *fields = problem_fields(problem);
    g_autofree char *docs = g_strconcat("croft docs ", CODES[problem->code].name, NULL);
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:o*, s:o*, s:o*, s:o*, s:s*, s:o*}", //
                     "severity", SEVERITIES[fields->severity],                        //
                     "code", problem_code(problem),                                   //
                     "message", problem->message,                                     //
                     "hint", fields->hint,                                            //
                     "docs", docs,                                                    //
                     "asset", fields->asset ? json_text(fields->asset) : NULL,        //
                     "file", fields->file ? json_text(fields->file) : NULL,           //
                     "line", fields->line ? json_integer(fields->line) : NULL,        //
                     "column", fields->column ? json_integer(fields->column) : NULL,  //
                     "effect", fields->effect,                                        //
                     "details", json_deep_copy(fields->details));
}

Problem *problem_from_json(const json_t *json)
{
    ProblemCode code = PROBLEM_ASSET_CODE_ERROR;
    bool known = problem_code_parse(json_get_text(json, "code"), &code);
    int severity = strings_index(SEVERITIES, json_get_text(json, "severity"));
    const char *message = json_get_text(json, "message");
    const char *hint = json_get_text(json, "hint");

    Problem *problem = problem_new((Severity)MAX(severity, 0), code);
    problem_reword(problem, "%s", message ? message : "");
    if (hint)
        problem_hint(problem, "%s", hint);
    problem_at(problem, json_get_text(json, "file"), (int)json_get_int(json, "line"),
               (int)json_get_int(json, "column"));

    ProblemFields *fields = problem_fields(problem);
    fields->user_code = known ? NULL : g_strdup(json_get_text(json, "code"));
    fields->asset = g_strdup(json_get_text(json, "asset"));
    fields->effect = g_strdup(json_get_text(json, "effect"));
    fields->details = json_deep_copy(json_object_get(json, "details"));
    return problem;
}

Problems *problems_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
}

Problem *problems_add(Problems *problems, Severity severity, ProblemCode code, const char *format, ...)
{
    Problem *problem = problem_new(severity, code);
    va_list args;
    va_start(args, format);
    set_text(&problem->message, format, args);
    va_end(args);
    g_ptr_array_add(problems, problem);
    return problem;
}

Problem *problems_take(Problems *problems, GError **error)
{
    Problem *problem = g_steal_pointer(error);
    g_ptr_array_add(problems, problem);
    return problem;
}

Problem *problems_take_as_warning(Problems *problems, GError **error)
{
    problem_fields(*error)->severity = SEVERITY_WARNING;
    return problems_take(problems, error);
}

void problems_copy(Problems *problems, const Problems *from)
{
    FOR_EACH (const Problem, problem, from)
        g_ptr_array_add(problems, g_error_copy(problem));
}

Problem *problems_first_error(const Problems *problems)
{
    FOR_EACH (Problem, problem, problems)
        if (problem_fields(problem)->severity == SEVERITY_ERROR)
            return problem;
    return NULL;
}

ExitStatus problems_exit(const Problems *problems)
{
    static const ExitStatus precedence[] = {EXIT_INTERRUPTED, EXIT_FAILED, EXIT_INVALID,
                                            EXIT_PERSON,      EXIT_BUSY,   EXIT_CHECKS};
    for (size_t i = 0; i < G_N_ELEMENTS(precedence); i++) {
        FOR_EACH (const Problem, problem, problems) {
            const ProblemFields *fields = problem_fields(problem);
            if (fields->severity == SEVERITY_ERROR && fields->exit == precedence[i])
                return precedence[i];
        }
    }
    return EXIT_DONE;
}
