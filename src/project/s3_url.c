#include "project/s3_url.h"

#define SCHEME "s3://"

bool is_s3_url(const char *text)
{
    return g_ascii_strncasecmp(text, SCHEME, strlen(SCHEME)) == 0;
}

char *s3_url_bucket(const char *url)
{
    return g_strndup(url + strlen(SCHEME), strcspn(url + strlen(SCHEME), "/"));
}

const char *s3_url_key(const char *url)
{
    return strchr(url + strlen(SCHEME), '/') + 1;
}

/* A wrong one is not quoted, since it may hold the keys. */
void s3_url_declare(const Options *options, const char *url)
{
    Asset *asset = options->asset;
    asset->uses_s3 = true;
    FOR_EACH_STRING (name, WORDS("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
        strings_add(&asset->secrets, name);
    if (!g_regex_match_simple("^s3://[A-Za-z0-9][A-Za-z0-9._-]*/.*[^/]$", url, G_REGEX_DOTALL, 0))
        problem_hint(
            option_problem(options, "file", "the s3:// URL in `file` does not name a bucket and then a file"),
            "Write it as in \"s3://exports/orders/%s.csv\". The keys belong in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
            asset->kind == ASSET_INGEST ? "*" : "latest");
}

void s3_declare_token(Asset *asset, const Secrets *secrets)
{
    if (asset->uses_s3 && secrets_get(secrets, S3_TOKEN))
        strings_add(&asset->secrets, S3_TOKEN);
}
