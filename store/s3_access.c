#include "config.h"
#include "store/s3_access.h"

#include "store/error.h"

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* A setting of the profile, from the credentials file or else the config file. */
static char *from_profile(const char *key)
{
    static const char *const files[][3] = {{"AWS_SHARED_CREDENTIALS_FILE", "credentials", ""},
                                           {"AWS_CONFIG_FILE", "config", "profile "}};
    const char *profile = variable("AWS_PROFILE") ? variable("AWS_PROFILE") : "default";
    char *value = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(files) && !value; i++) {
        g_autofree char *path = variable(files[i][0])
                                    ? g_strdup(variable(files[i][0]))
                                    : g_build_filename(g_get_home_dir(), ".aws", files[i][1], NULL);
        g_autofree char *group =
            g_strconcat(g_str_equal(profile, "default") ? "" : files[i][2], profile, NULL);
        g_autoptr(GKeyFile) file = g_key_file_new();
        if (g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL))
            value = g_key_file_get_value(file, group, key, NULL);
    }
    return value ? g_strstrip(value) : NULL;
}

static char *first_of(const char *given, const char *name, const char *other_name, const char *key)
{
    const char *value = given ? given : variable(name) ? variable(name) : variable(other_name);
    return value ? g_strdup(value) : from_profile(key);
}

/* The three go together: a token is only valid with the keys that it was issued for. */
static gboolean find_keys(CpS3Access *access, const CpS3Options *options, GError **error)
{
    const char *ambient = variable("AWS_ACCESS_KEY_ID");
    if (options->access_key || ambient) {
        access->access_key = g_strdup(options->access_key ? options->access_key : ambient);
        access->secret_key =
            g_strdup(options->secret_key ? options->secret_key : variable("AWS_SECRET_ACCESS_KEY"));
        if (!ambient || g_str_equal(ambient, access->access_key))
            access->session_token = g_strdup(variable("AWS_SESSION_TOKEN"));
    } else {
        access->access_key = from_profile("aws_access_key_id");
        access->secret_key = from_profile("aws_secret_access_key");
        access->session_token = from_profile("aws_session_token");
    }
    if (options->session_token) {
        g_free(access->session_token);
        access->session_token = g_strdup(options->session_token);
    }
    if (!access->access_key || !access->secret_key)
        return cp_store_misused(error,
                                "no keys for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                                "or AWS_PROFILE");
    const char *const keys[] = {access->access_key, access->secret_key, access->session_token};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i] && strpbrk(keys[i], "\r\n"))
            return cp_store_misused(error, "a key for S3 has a line break in it");
    return TRUE;
}

static gboolean is_name(const char *text)
{
    return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._")];
}

static gboolean find_bucket(CpS3Access *access, const CpS3Options *options, GError **error)
{
    const char *place =
        options->bucket + (g_str_has_prefix(options->bucket, "s3://") ? strlen("s3://") : 0);
    g_autofree char *bucket = g_strndup(place, strcspn(place, "/"));
    g_autofree char *path = g_canonicalize_filename(place + strlen(bucket), "/");
    g_autofree char *prefix = g_strconcat(path, g_str_has_suffix(path, "/") ? NULL : "/", NULL);
    g_autofree char *escaped = g_uri_escape_string(prefix, "/", FALSE);
    g_autofree char *endpoint =
        first_of(options->endpoint, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "endpoint_url");
    if (!is_name(bucket) || !is_name(access->region))
        return cp_store_misused(
            error,
            "the names of a bucket and a region have only letters, digits, '-', '.' and '_'");
    if (endpoint &&
        (!(g_str_has_prefix(endpoint, "https://") || g_str_has_prefix(endpoint, "http://")) ||
         strpbrk(endpoint, "@?# ")))
        return cp_store_misused(error, "an S3 endpoint goes as https://HOST[:PORT], without keys");
    for (gsize length = endpoint ? strlen(endpoint) : 0; length && endpoint[length - 1] == '/';
         length--)
        endpoint[length - 1] = '\0';
    access->base_name = g_strconcat("s3://", bucket, prefix, NULL);
    if (endpoint)
        access->base_url = g_strconcat(endpoint, "/", bucket, escaped, NULL);
    else if (strchr(bucket, '.')) /* AWS's certificate covers one level of names */
        access->base_url =
            g_strdup_printf("https://s3.%s.amazonaws.com/%s%s", access->region, bucket, escaped);
    else
        access->base_url =
            g_strdup_printf("https://%s.s3.%s.amazonaws.com%s", bucket, access->region, escaped);
    return TRUE;
}

CpS3Access *cp_s3_access_new(const CpS3Options *options, GError **error)
{
    g_autoptr(CpS3Access) access = g_new0(CpS3Access, 1);
    access->region = first_of(options->region, "AWS_REGION", "AWS_DEFAULT_REGION", "region");
    if (!access->region)
        access->region = g_strdup("us-east-1");
    access->ca_bundle = first_of(NULL, "AWS_CA_BUNDLE", "SSL_CERT_FILE", "ca_bundle");
    return find_bucket(access, options, error) && find_keys(access, options, error)
               ? g_steal_pointer(&access)
               : NULL;
}

void cp_s3_access_free(CpS3Access *access)
{
    char *texts[] = {access->base_url,   access->base_name,  access->region,
                     access->access_key, access->secret_key, access->session_token,
                     access->ca_bundle};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(access);
}
