/* Where an S3 bucket is and who may write to it, from flags and the usual AWS settings. */
#pragma once
#include <glib.h>

/* Any but the bucket may be NULL. */
typedef struct {
    const char *bucket; /* "NAME", "NAME/PREFIX" or "s3://NAME/PREFIX" */
    const char *region, *endpoint, *access_key, *secret_key, *session_token;
} CpS3Options;

typedef struct {
    char *base_url;  /* of the bucket and prefix, to which a key is appended */
    char *base_name; /* the same as s3://BUCKET/PREFIX/ */
    char *region, *access_key, *secret_key;
    char *session_token, *ca_bundle; /* may be NULL */
} CpS3Access;

/* Reads variables and the profile in ~/.aws. Never asks an instance-metadata service. */
CpS3Access *cp_s3_access_new(const CpS3Options *options, GError **error);
void cp_s3_access_free(CpS3Access *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpS3Access, cp_s3_access_free)
