#include "api/doctor/diagnosis.h"

static void add_check(Diagnosis *diagnosis, const char *name, const char *status, const char *detail)
{
    json_array_append_new(diagnosis->checks, json_pack("{s:s, s:s, s:o}", "name", name, "status", status,
                                                       "detail", json_text(detail)));
}

void diagnosis_pass(Diagnosis *diagnosis, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *detail = g_strdup_vprintf(format, args);
    va_end(args);
    add_check(diagnosis, name, "ok", detail);
}

void diagnosis_flag(Diagnosis *diagnosis, const char *name, Severity severity, GError **error)
{
    Problem *problem = problems_take(diagnosis->op->problems, error);
    problem_fields(problem)->severity = severity;
    if (problem_is(problem, PROBLEM_INSTALL_INCOMPLETE))
        problem_hint(problem,
                     "Install croft again, and keep its lib/croft/ folder beside the bin/ that holds it.");
    add_check(diagnosis, name, severity == SEVERITY_ERROR ? "error" : "warning", problem->message);
}
