#include "config.h"
#include "store/s3.h"

#include "store/error.h"

#ifndef HAVE_CURL

char *cp_s3_put(G_GNUC_UNUSED const CpS3Access *access, G_GNUC_UNUSED int fd,
                G_GNUC_UNUSED const char *ending, G_GNUC_UNUSED gboolean *added, GError **error)
{
    cp_store_misused(
        error,
        "this commsperf was built without S3; install libcurl4-openssl-dev and build it again");
    return NULL;
}

#else

#include <curl/curl.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PART_BYTES = 16 << 20,
    MOST_PARTS = 10000,
    ATTEMPTS = 5,
    FIRST_PAUSE_US = 100000,
    LONGEST_ANSWER = 1 << 20,
};

typedef struct {
    const CpS3Access *access;
    CURL *curl;
    char *url, *name;
    int fd;
    guint64 size;
    char *part; /* room for one */
    gsize part_bytes;

    /* The last answer. */
    long status;
    GString *body, *etag;
} Transfer;

static size_t take_body(char *bytes, size_t size, size_t count, void *body)
{
    g_string_append_len(body, bytes, (gssize)(size * count));
    return ((GString *)body)->len > LONGEST_ANSWER ? 0 : size * count;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *etag)
{
    g_autofree char *line = g_strndup(bytes, size * count);
    if (g_ascii_strncasecmp(line, "etag:", strlen("etag:")) == 0)
        g_string_assign(etag, g_strstrip(line + strlen("etag:")));
    return size * count;
}

/* S3's answers are flat, and these elements hold plain text. */
static char *find_element(const Transfer *transfer, const char *name)
{
    g_autofree char *tag = g_strdup_printf("<%s>", name);
    const char *start = strstr(transfer->body->str, tag);
    return start ? g_strndup(start + strlen(tag), strcspn(start + strlen(tag), "<\r\n")) : NULL;
}

static CURLcode attempt(Transfer *transfer, const char *method, const char *url, const char *bytes,
                        gsize count)
{
    const CpS3Access *access = transfer->access;
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, count);
    g_autofree char *of_content = g_strconcat("x-amz-content-sha256: ", hash, NULL);
    g_autofree char *of_token = g_strconcat("x-amz-security-token: ", access->session_token, NULL);
    g_autofree char *signing = g_strdup_printf("aws:amz:%s:s3", access->region);
    struct curl_slist *headers = curl_slist_append(NULL, of_content);
    headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
    if (access->session_token)
        headers = curl_slist_append(headers, of_token);

    CURL *curl = transfer->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, signing);
    curl_easy_setopt(curl, CURLOPT_USERNAME, access->access_key);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, access->secret_key);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)g_str_equal(method, "HEAD"));
    if (method[0] == 'P') {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)count);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, bytes);
    }
    if (access->ca_bundle)
        curl_easy_setopt(curl, CURLOPT_CAINFO, access->ca_bundle);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, g_string_truncate(transfer->body, 0));
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, g_string_truncate(transfer->etag, 0));
    CURLcode code = curl_easy_perform(curl);
    transfer->status = 0;
    if (code == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl_slist_free_all(headers);
    return code;
}

/* The end of a multipart upload can fail after its status has gone out as 200. */
static gboolean succeeded(const Transfer *transfer)
{
    return transfer->status / 100 == 2 && !strstr(transfer->body->str, "<Error>");
}

static gboolean may_pass(const Transfer *transfer, CURLcode code)
{
    if (code != CURLE_OK)
        return code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE &&
               code != CURLE_URL_MALFORMAT;
    return transfer->status / 100 == 2 || transfer->status >= 500 || transfer->status == 429 ||
           strstr(transfer->body->str, "<Code>RequestTimeout<");
}

static gboolean explain(const Transfer *transfer, CURLcode code, GError **error)
{
    const CpS3Access *access = transfer->access;
    if (code != CURLE_OK)
        return cp_store_refused(error, "%s: %s", access->base_url, curl_easy_strerror(code));
    g_autofree char *kind = find_element(transfer, "Code"),
                    *message = find_element(transfer, "Message");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s%s%s", kind ? kind : "refused", message ? ": " : "",
                    message ? message : "");
    const char *const keys[] = {access->session_token, access->secret_key, access->access_key};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i] && *keys[i])
            g_string_replace(text, keys[i], "***", 0);
    return cp_store_refused(error, "%s: %.300s (HTTP %ld)", access->base_name, text->str,
                            transfer->status);
}

/* libcurl signs the query as it is given, so it must be sorted and escaped. */
static gboolean request(Transfer *transfer, const char *method, const char *query,
                        const char *bytes, gsize count, GError **error)
{
    g_autofree char *url = g_strconcat(transfer->url, query, NULL);
    for (int tried = 1;; tried++) {
        CURLcode code = attempt(transfer, method, url, bytes, count);
        if (succeeded(transfer))
            return TRUE;
        if (tried == ATTEMPTS || !may_pass(transfer, code))
            return explain(transfer, code, error);
        g_usleep((gulong)((FIRST_PAUSE_US << (tried - 1)) * g_random_double_range(1, 2)));
    }
}

/* Returns the count of bytes, or -1. */
static gssize read_part(Transfer *transfer, guint64 offset, GError **error)
{
    gssize count = (gssize)MIN(transfer->part_bytes, transfer->size - offset);
    errno = EIO; /* for a file that has shrunk */
    if (pread(transfer->fd, transfer->part, (gsize)count, (off_t)offset) == count)
        return count;
    cp_store_refused(error, "cannot read the file to store: %s", g_strerror(errno));
    return -1;
}

static gboolean name_object(Transfer *transfer, const char *ending, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint64 offset = 0; offset < transfer->size; offset += transfer->part_bytes) {
        gssize count = read_part(transfer, offset, error);
        if (count < 0)
            return FALSE;
        g_checksum_update(checksum, (const guchar *)transfer->part, count);
    }
    transfer->url =
        g_strconcat(transfer->access->base_url, g_checksum_get_string(checksum), ending, NULL);
    transfer->name =
        g_strconcat(transfer->access->base_name, g_checksum_get_string(checksum), ending, NULL);
    return TRUE;
}

static gboolean put_parts(Transfer *transfer, const char *id, const char *of_upload, GError **error)
{
    g_autoptr(GString) list = g_string_new("<CompleteMultipartUpload>");
    int number = 1;
    for (guint64 offset = 0; offset < transfer->size; offset += transfer->part_bytes, number++) {
        g_autofree char *query = g_strdup_printf("?partNumber=%d&uploadId=%s", number, id);
        gssize count = read_part(transfer, offset, error);
        if (count < 0 || !request(transfer, "PUT", query, transfer->part, (gsize)count, error))
            return FALSE;
        g_autofree char *etag = g_markup_escape_text(transfer->etag->str, -1);
        g_string_append_printf(list, "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>",
                               number, etag);
    }
    g_string_append(list, "</CompleteMultipartUpload>");
    return request(transfer, "POST", of_upload, list->str, list->len, error);
}

static gboolean put_in_parts(Transfer *transfer, GError **error)
{
    if (!request(transfer, "POST", "?uploads=", "", 0, error))
        return FALSE;
    g_autofree char *raw_id = find_element(transfer, "UploadId");
    if (!raw_id)
        return cp_store_refused(error, "%s: does not answer as S3 does",
                                transfer->access->base_url);
    g_autofree char *id = g_uri_escape_string(raw_id, NULL, FALSE);
    g_autofree char *of_upload = g_strconcat("?uploadId=", id, NULL);
    if (put_parts(transfer, id, of_upload, error))
        return TRUE;
    g_autofree char *url = g_strconcat(transfer->url, of_upload, NULL);
    attempt(transfer, "DELETE", url, "", 0); /* parts that are left would be billed */
    return FALSE;
}

static gboolean put(Transfer *transfer, const char *ending, gboolean *added, GError **error)
{
    if (!name_object(transfer, ending, error))
        return FALSE;
    g_autoptr(GError) absence = NULL;
    *added = !request(transfer, "HEAD", "", "", 0, &absence);
    if (!*added)
        return TRUE;
    /* Any refusal will do: keys that may only write get a 403 here. */
    if (transfer->status == 0) {
        g_propagate_error(error, g_steal_pointer(&absence));
        return FALSE;
    }
    if (transfer->size > transfer->part_bytes)
        return put_in_parts(transfer, error);
    return request(transfer, "PUT", "", transfer->part, transfer->size, error);
}

char *cp_s3_put(const CpS3Access *access, int fd, const char *ending, gboolean *added,
                GError **error)
{
    struct stat file = {0};
    fstat(fd, &file);
    Transfer transfer = {.access = access,
                         .curl = curl_easy_init(),
                         .fd = fd,
                         .size = (guint64)file.st_size,
                         .part_bytes = MAX(PART_BYTES, (gsize)file.st_size / MOST_PARTS + 1),
                         .body = g_string_new(NULL),
                         .etag = g_string_new(NULL)};
    transfer.part = g_malloc(transfer.part_bytes);
    if (!put(&transfer, ending, added, error))
        g_clear_pointer(&transfer.name, g_free);
    curl_easy_cleanup(transfer.curl);
    g_string_free(transfer.body, TRUE);
    g_string_free(transfer.etag, TRUE);
    g_free(transfer.part);
    g_free(transfer.url);
    return transfer.name;
}

#endif
