#include "run/objects.h"

#include "project/s3_url.h"
#include "run/host/host.h"
#include "run/ingest/glob.h"

/* The first of these variables that is set. They are no secrets: a region's name may well stand in a row. */
static bool read_setting(const Step *step, Strings names, const char *form, const char *example,
                         const char **value, GError **error)
{
    FOR_EACH_STRING (name, names) {
        if (!secrets_get(step->project->secrets, name))
            continue;
        *value = secrets_get(step->project->secrets, name);
        if (g_regex_match_simple(form, *value, G_REGEX_DOLLAR_ENDONLY, 0))
            return true;
        fail(error, PROBLEM_CONFIG_INVALID, "%s is not written as %s is", name, example);
        return problem_hint(*error, "Correct it in .env or in the environment.");
    }
    return true;
}

/* Takes `value`, which is what the job has under `task`. */
static Host *start(Step *step, const char *task, json_t *value, GError **error)
{
    g_autoptr(json_t) job = json_pack("{s:s, s:o}", "kind", "objects", task, value);
    const char *endpoint = NULL, *region = "us-east-1";
    if (!read_setting(step, WORDS(S3_ENDPOINTS), "^https?://[\\w.:\\[\\]-]+(/[\\w./-]*)?$",
                      "https://s3.example.com:9000", &endpoint, error) ||
        !read_setting(step, WORDS("AWS_REGION", "AWS_DEFAULT_REGION"), "^[\\w-]+$", "eu-central-1", &region,
                      error))
        return NULL;
    json_object_set_new(job, "settings",
                        json_pack("{s:s*, s:s, s:b}", "endpoint", endpoint, "region", region, "hasToken",
                                  strings_contain(STRINGS(step->asset->secrets), S3_TOKEN)));
    return host_start(step, job, NULL, error);
}

/* For a job that sends no message. Takes `value`. */
static bool carry_out(Step *step, const char *task, json_t *value, GError **error)
{
    g_autoptr(Host) host = start(step, task, value, error);
    const json_t *message = NULL;
    return host && host_next(host, &message, error);
}

/* The store is asked for what starts as the pattern does, and the rest is matched here. */
static json_t *search_for(const char *pattern)
{
    g_autofree char *bucket = s3_url_bucket(pattern);
    const char *key = s3_url_key(pattern);
    const char *wild = key + strcspn(key, "*?[{\\");
    const char *glob = !*wild ? NULL : strchr(wild, '/') || strstr(wild, "**") ? "deep" : "shallow";
    return json_pack("{s:s, s:s%, s:s*}", "bucket", bucket, "key", key, (size_t)(wild - key), "glob", glob);
}

/* A key that ends in a slash only marks a folder. */
static void add_matches(json_t *matches, const char *pattern, const json_t *objects)
{
    const char *glob = s3_url_key(pattern);
    FOR_EACH_JSON (object, objects) {
        const char *key = json_get_text(object, "key");
        if (!key || g_str_has_suffix(key, "/") || !glob_matches(glob, key))
            continue;
        g_autofree char *url = g_strdup_printf("%.*s%s", (int)(glob - pattern), pattern, key);
        json_object_set(matches, url, json_object_get(object, "etag"));
    }
}

json_t *objects_list(Step *step, Strings patterns, GError **error)
{
    json_t *searches = json_array();
    g_autoptr(json_t) found = json_array();
    FOR_EACH_STRING (pattern, patterns) {
        json_array_append_new(searches, search_for(pattern));
        json_array_append_new(found, json_object());
    }
    g_autoptr(Host) host = start(step, "list", searches, error);
    for (const json_t *message; host && host_next(host, &message, error);) {
        if (!message)
            return g_steal_pointer(&found);
        size_t search = (size_t)json_get_int(message, "search");
        if (search < json_array_size(found))
            add_matches(json_array_get(found, search), patterns[search], json_object_get(message, "objects"));
    }
    return NULL;
}

json_t *object_transfer(const char *url, const char *path, const char *etag)
{
    g_autofree char *bucket = s3_url_bucket(url);
    return json_pack("{s:s, s:s, s:s, s:s*}", "bucket", bucket, "key", s3_url_key(url), "path", path, "etag",
                     etag);
}

bool objects_download(Step *step, json_t *transfers, GError **error)
{
    return json_array_size(transfers) == 0 || carry_out(step, "download", json_incref(transfers), error);
}

bool object_upload(Step *step, const char *path, const char *url, GError **error)
{
    return carry_out(step, "upload", object_transfer(url, path, NULL), error);
}
