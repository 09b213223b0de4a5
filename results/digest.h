/* A 128-bit fingerprint of content, quick enough to take of every row. Not for secrets.
 * Run ids are made of it, so a change here changes every id that users have stored. */
#pragma once
#include <glib.h>
#include <string.h>

#include "core/random.h"

typedef struct {
    guint64 low, high; /* start at zero */
} CpDigest;

static inline void cp_digest_word(CpDigest *digest, guint64 word)
{
    guint64 low = cp_random_mix(digest->low ^ word) + 0x9e3779b97f4a7c15ULL;
    digest->low = low + digest->high;
    digest->high = cp_random_mix(digest->high + word) ^ (low << 23 | low >> 41);
}

static inline void cp_digest_bytes(CpDigest *digest, const char *bytes, gsize count)
{
    cp_digest_word(digest, count);
    guint64 word;
    for (; count >= sizeof word; bytes += sizeof word, count -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        cp_digest_word(digest, GUINT64_FROM_LE(word));
    }
    word = 0;
    memcpy(&word, bytes, count);
    cp_digest_word(digest, GUINT64_FROM_LE(word));
}

static inline void cp_digest_text(CpDigest *digest, const char *text)
{
    cp_digest_bytes(digest, text, strlen(text));
}

/* `letter` and 20 hexadecimal digits; the letter keeps spreadsheets from seeing a number. */
static inline char *cp_digest_name(char letter, CpDigest digest)
{
    return g_strdup_printf("%c%016" G_GINT64_MODIFIER "x%04x", letter, digest.low,
                           (unsigned)(digest.high & 0xffff));
}
