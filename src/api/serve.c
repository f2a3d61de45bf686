#include "api/serve.h"

#include "base/clock.h"
#include "base/file.h"
#include "store/replica/pool.h"

#include <sys/random.h>

#define TOKEN_VARIABLE "CROFT_SERVE_TOKEN"
#define ANNOUNCEMENT_FILE "serve.json"
#define ACTING_TOKEN_FILE "acting-token"
#define REDIRECT_FILE "open-page.html"

enum {
    TOKEN_BYTES = 24
};

struct ServeClaim {
    char *root, *environment, *token, *acting_token;
    ProjectAddress address;
    char *announcement, *acting_token_path, *redirect_path; /* files */
    Lock *lock;
    Config *config;
    char *config_path, *config_identity;
};

/* What the server and its processes have left is cleared away. */
static void claim_free(ServeClaim *claim)
{
    if (claim->lock) {
        serve_claim_withdraw(claim);
        lock_release(claim->lock);
        g_autoptr(GError) left_for_a_run = NULL;
        g_autoptr(Project) project =
            project_open(&claim->address, PROJECT_TO_READ, &(WaitPolicy){0}, &left_for_a_run);
        if (project) {
            replica_pool_tidy(warehouse_primary(project->warehouse));
            project_tidy_scratch(project);
        }
    }
    g_clear_pointer(&claim->config, config_free);
    g_free(claim->config_identity);
    g_free(claim->config_path);
    g_free(claim->announcement);
    g_free(claim->acting_token_path);
    g_free(claim->redirect_path);
    g_free(claim->acting_token);
    g_free(claim->token);
    g_free(claim->environment);
    g_free(claim->root);
    g_free(claim);
}

static bool draw_token(char **token, GError **error)
{
    guint8 bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return fail_errno(error, "make", "a token");
    *token = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
    return true;
}

static bool choose_token(ServeClaim *claim, const Secrets *secrets, GError **error)
{
    const char *given = secrets_get(secrets, TOKEN_VARIABLE);
    if (given) {
        claim->token = g_strdup(given);
        if (g_regex_match_simple("^[!-~]+\\z", given, G_REGEX_RAW, 0))
            return true;
        fail(error, PROBLEM_CONFIG_INVALID, TOKEN_VARIABLE " has a character that no header can carry");
        return problem_hint(*error,
                            "Use ASCII without spaces, such as the output of `openssl rand -hex 24`.");
    }
    return draw_token(&claim->token, error);
}

static bool fail_served(const ServeClaim *claim, GError **error)
{
    g_autoptr(json_t) other = json_load_file(claim->announcement, 0, NULL);
    const char *url = json_get_text(other, "url");
    fail(error, PROBLEM_SERVE_UNAVAILABLE, "this project is already being served%s%s", url ? " at " : "",
         url ? url : "");
    problem_detail(*error, "url", json_text(url));
    return problem_hint(
        *error, url ? "Use that server, or stop it: it is process %d." : "Use that server, or stop it.",
        (int)json_get_int(other, "pid"));
}

bool serve_found_another(const Problem *problem)
{
    return problem_is(problem, PROBLEM_SERVE_UNAVAILABLE) &&
           json_get_text(problem_fields(problem)->details, "url");
}

ServeClaim *api_serve_claim(Operation *op, GError **error)
{
    g_autoptr(Project) project = clock_check(error)
                                     ? project_open(&(ProjectAddress){op->folder, op->environment},
                                                    PROJECT_TO_READ, &(WaitPolicy){0}, error)
                                     : NULL;
    if (!project)
        return NULL;
    ServeClaim *claim = OPERATION_OWN(op, g_new0(ServeClaim, 1), claim_free);
    claim->root = g_strdup(project->root);
    claim->environment = g_strdup(op->environment);
    claim->address = (ProjectAddress){claim->root, claim->environment};
    claim->announcement = project_state_path(project, ANNOUNCEMENT_FILE);
    claim->acting_token_path = project_state_path(project, ACTING_TOKEN_FILE);
    claim->redirect_path = project_state_path(project, REDIRECT_FILE);
    claim->config_path = g_build_filename(project->root, "croft.json", NULL);
    claim->lock = replica_pool_keep(warehouse_primary(project->warehouse), error);
    if (!claim->lock && !*error)
        fail_served(claim, error);
    if (!claim->lock || !choose_token(claim, project->secrets, error) ||
        !draw_token(&claim->acting_token, error))
        return NULL;
    claim->config = g_steal_pointer(&project->config);
    return claim;
}

const ProjectAddress *serve_claim_address(const ServeClaim *claim)
{
    return &claim->address;
}

const char *serve_claim_token(const ServeClaim *claim)
{
    return claim->token;
}

const char *serve_claim_acting_token(const ServeClaim *claim)
{
    return claim->acting_token;
}

const ServeConfig *serve_claim_config(ServeClaim *claim)
{
    g_autofree char *identity = file_identity(claim->config_path);
    if (g_strcmp0(identity, claim->config_identity) != 0) {
        string_set(&claim->config_identity, identity);
        g_autoptr(GError) told_by_status = NULL;
        Config *config = config_load(claim->root, claim->environment, &told_by_status);
        if (config) {
            config_free(claim->config);
            claim->config = config;
        }
    }
    return &claim->config->serve;
}

ServerLink serve_claim_link(const ServeClaim *claim, const char *url)
{
    return (ServerLink){url, claim->acting_token, claim->redirect_path};
}

char *server_link_address(const ServerLink *link)
{
    return g_strdup_printf("%s/#token=%s", link->url, link->acting_token);
}

static bool write_redirect(const ServerLink *link, GError **error)
{
    g_autofree char *address = server_link_address(link);
    g_autofree char *html = g_markup_printf_escaped("<!doctype html>\n"
                                                    "<meta charset=\"utf-8\">\n"
                                                    "<meta name=\"color-scheme\" content=\"light dark\">\n"
                                                    "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n"
                                                    "<title>croft</title>\n"
                                                    "<a href=\"%s\">Open the page</a>\n",
                                                    address, address);
    return file_write(link->redirect_path, html, -1, 0600, error);
}

/* `root` tells a reader that the file came with a copy of the project. */
bool serve_claim_announce(ServeClaim *claim, const char *url, GError **error)
{
    g_autoptr(json_t) json = json_pack("{s:s, s:s, s:i, s:o}", "url", url, "token", claim->token, "pid",
                                       (int)getpid(), "root", json_text(claim->root));
    g_autofree char *text = json_print(json);
    ServerLink link = serve_claim_link(claim, url);
    serve_claim_withdraw(claim); /* a file that is replaced keeps its mode */
    return file_write(claim->acting_token_path, claim->acting_token, -1, 0600, error) &&
           write_redirect(&link, error) && file_write(claim->announcement, text, -1, 0600, error);
}

void serve_claim_withdraw(ServeClaim *claim)
{
    path_remove(claim->announcement);
    path_remove(claim->acting_token_path);
    path_remove(claim->redirect_path);
}

const ServerLink *api_serve_link(Operation *op, GError **error)
{
    Project *project = operation_project(op, PROJECT_TO_READ, error);
    if (!project)
        return NULL;
    g_autofree char *path = project_state_path(project, ANNOUNCEMENT_FILE);
    g_autofree char *token_path = project_state_path(project, ACTING_TOKEN_FILE);
    g_autoptr(json_t) announced = json_load_file(path, 0, NULL);
    char *token = NULL;
    if (!json_get_text(announced, "url") || !g_file_get_contents(token_path, &token, NULL, NULL)) {
        fail(error, PROBLEM_SERVE_UNAVAILABLE, "the project is being served, but %s cannot be read",
             token_path);
        problem_hint(*error, "Try again as the user who started the server, or start that anew.");
        return NULL;
    }
    ServerLink *link = OPERATION_RESULT(op, ServerLink);
    *link = (ServerLink){OPERATION_OWN(op, g_strdup(json_get_text(announced, "url")), g_free),
                         OPERATION_OWN(op, token, g_free),
                         OPERATION_OWN(op, project_state_path(project, REDIRECT_FILE), g_free)};
    return link;
}
