#include "cli/doctor/checkup.h"

static void add_check(Checkup *checkup, const char *name, const char *status, const char *detail)
{
    json_array_append_new(checkup->checks, json_pack("{s:s, s:s, s:o}", "name", name, "status", status,
                                                     "detail", json_text(detail)));
}

void checkup_pass(Checkup *checkup, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *detail = g_strdup_vprintf(format, args);
    va_end(args);
    add_check(checkup, name, "ok", detail);
}

void checkup_flag(Checkup *checkup, const char *name, Severity severity, GError **error)
{
    Problem *problem = problems_take(checkup->call->problems, error);
    problem_fields(problem)->severity = severity;
    if (problem_is(problem, PROBLEM_INSTALL_INCOMPLETE))
        problem_hint(problem,
                     "Install croft again, and keep its lib/croft/ folder beside the bin/ that holds it.");
    add_check(checkup, name, severity == SEVERITY_ERROR ? "error" : "warning", problem->message);
}
