#include "schedule/crontab.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/hash.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>

#define ENVIRONMENT_FILE "cron.env"

enum {
    MARK_DIGITS = 12,
    LONGEST_LINE_BYTES = 990, /* Debian's cron takes no more */
    PRIVATE_MODE = 0600,
};

/* Cron gives a job next to none of these. */
static const Strings KEPT_VARIABLES = WORDS(
    "PATH", "LANG", "TZ", "TMPDIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy",
    "no_proxy", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "DBUS_SESSION_BUS_ADDRESS");

static bool save_environment(const Project *project, GError **error)
{
    g_autoptr(GString) script =
        g_string_new("# For the crontab's line. `croft schedule on` writes it anew.\n");
    FOR_EACH_STRING (name, KEPT_VARIABLES) {
        g_autofree char *value = g_getenv(name) ? g_shell_quote(g_getenv(name)) : NULL;
        if (value)
            g_string_append_printf(script, "export %s=%s\n", name, value);
    }
    g_autofree char *path = project_state_path(project, ENVIRONMENT_FILE);
    return fault_point("schedule.environment", error) &&
           file_write(path, script->str, -1, PRIVATE_MODE, error);
}

/* Cron takes a bare % for the end of the command, and some crons two backslashes for one. */
static char *cron_quote(const char *text)
{
    g_autofree char *quoted = g_shell_quote(text);
    GString *word = g_string_new(NULL);
    for (const char *at = quoted; *at; at++) {
        if (*at == '%')
            g_string_append(word, "'\\%'");
        else if (*at == '\\' && strchr("\\%", at[1]))
            g_string_append(word, "\\''");
        else
            g_string_append_c(word, *at);
    }
    return g_string_free(word, FALSE);
}

/* A link on the PATH outlasts an upgrade, which the file that it leads to may not. */
static char *own_path(void)
{
    g_autofree char *own = realpath("/proc/self/exe", NULL);
    g_autofree char *found = g_find_program_in_path("croft");
    g_autofree char *target = found ? realpath(found, NULL) : NULL;
    return target && g_strcmp0(target, own) == 0 ? g_steal_pointer(&found) : g_steal_pointer(&own);
}

static char *mark_of(const Project *project, const char *root)
{
    g_autofree char *name = g_strjoin("\n", root, project->config->environment, NULL);
    g_autofree char *hash = hash_text(name);
    return g_strdup_printf(" # croft %.*s", MARK_DIGITS, hash);
}

/* Cron mails whatever a job prints, which would be every minute once the project is gone. */
static char *job_line(const Project *project, GError **error)
{
    g_autofree char *path = own_path();
    g_autofree char *program = cron_quote(path ? path : "croft");
    g_autofree char *folder = cron_quote(project->root);
    g_autofree char *mark = mark_of(project, project->root);
    const char *environment = project->config->environment;
    g_autofree char *state = project_state_folder(environment);
    g_autofree char *line = g_strdup_printf(
        "* * * * * (cd %s && . ./%s/" ENVIRONMENT_FILE " && exec %s run --due --quiet%s%s >%s/" TICK_LOG
        " 2>&1) 2>/dev/null%s",
        folder, state, program, environment ? " --env " : "", environment ? environment : "", state, mark);
    if (!strpbrk(line, "\r\n") && strlen(line) <= LONGEST_LINE_BYTES)
        return g_steal_pointer(&line);
    fail(error, PROBLEM_CRONTAB_FAILED, "the path of the project or of croft %s for a crontab",
         strpbrk(line, "\r\n") ? "has a line break, which will not do" : "is too long");
    problem_hint(*error, "Move it, or use `croft schedule on --no-os-job` and `croft serve`.");
    return NULL;
}

static void read_from(gpointer fd)
{
    dup2(*(int *)fd, STDIN_FILENO);
}

/* Returns what it printed. */
static char *call_crontab(const char *argument, const char *input, GError **error)
{
    g_auto(Fd) fd = memfd_create("crontab", MFD_CLOEXEC);
    if (fd < 0 || pwrite(fd, input, strlen(input), 0) != (ssize_t)strlen(input)) {
        fail_errno(error, "prepare", "the crontab");
        return NULL;
    }
    /* Its words for a user without a crontab are looked for. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)WORDS("crontab", argument), environment, G_SPAWN_SEARCH_PATH, read_from,
                      &fd, &output, &complaint, &status, error)) {
        fail_as(error, PROBLEM_CRONTAB_FAILED);
        problem_reword(*error, "cannot start `crontab`");
        problem_hint(*error,
                     "Install cron, or use `croft schedule on --no-os-job` and keep `croft serve` running.");
        return NULL;
    }
    bool has_none = g_str_equal(argument, "-l") && !*output &&
                    (strstr(complaint, "no crontab") || strstr(complaint, "No such file"));
    if (status == 0 || has_none)
        return g_steal_pointer(&output);
    fail(error, PROBLEM_CRONTAB_FAILED, "`crontab %s` failed: %s", argument,
         g_strdelimit(g_strstrip(complaint), "\n", ' '));
    problem_effect(*error, "The crontab is as it was.");
    return NULL;
}

/* `line` takes the place of the first that it replaces, and so stays under the same variables. */
static char *with_line(const char *table, const char *line, const char *mark, const char *former_mark)
{
    GString *edited = g_string_new(NULL);
    g_autofree char *copy = g_strdup(table);
    for (char *rest = copy; rest && *rest;) {
        const char *old = strsep(&rest, "\n");
        bool replaced = g_str_has_suffix(old, mark) || g_str_has_suffix(old, former_mark);
        if (!replaced || line)
            g_string_append_printf(edited, "%s\n", replaced ? g_steal_pointer(&line) : old);
    }
    if (line)
        g_string_append_printf(edited, "%s\n", line);
    return g_string_free(edited, FALSE);
}

static bool replace_line(const Project *project, const char *former_root, const char *line, GError **error)
{
    /* Two projects that edit the crontab at once must not lose one of the edits. */
    g_auto(Fd) home = open(g_get_home_dir(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(home, LOCK_EX);
    g_autofree char *table = call_crontab("-l", "", error);
    if (!table)
        return false;
    g_autofree char *mark = mark_of(project, project->root);
    g_autofree char *former_mark = mark_of(project, former_root ? former_root : project->root);
    g_autofree char *edited = with_line(table, line, mark, former_mark);
    if (g_str_equal(edited, table))
        return true;
    g_autofree char *output =
        fault_point("schedule.crontab", error) ? call_crontab("-", edited, error) : NULL;
    return output != NULL;
}

bool crontab_install(const Project *project, const char *former_root, GError **error)
{
    g_autofree char *line = job_line(project, error);
    return line && save_environment(project, error) && replace_line(project, former_root, line, error);
}

bool crontab_remove(const Project *project, const char *former_root, GError **error)
{
    g_autofree char *path = project_state_path(project, ENVIRONMENT_FILE);
    if (!replace_line(project, former_root, NULL, error))
        return false;
    path_remove(path);
    return true;
}
