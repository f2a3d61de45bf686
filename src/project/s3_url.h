/* s3://BUCKET/KEY in an asset's `file`, and the secrets that it stands for. */
#pragma once

#include "project/code_options.h"
#include "project/secrets.h"

#define S3_TOKEN "AWS_SESSION_TOKEN"
#define S3_ENDPOINTS "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"

bool is_s3_url(const char *text);

/* Of a URL that s3_url_declare has passed. The key is all that follows the bucket, as it is: nothing is an
 * escape. */
char *s3_url_bucket(const char *url);
const char *s3_url_key(const char *url);

/* Judges a URL in the option `file`, and adds the keys to the asset's secrets. */
void s3_url_declare(const Options *options, const char *url);

/* Adds the session token to the secrets of an asset that has such a URL, if there is one: only temporary keys
 * have it. */
void s3_declare_token(Asset *asset, const Secrets *secrets);
