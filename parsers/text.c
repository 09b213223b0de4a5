#include "config.h"
#include "parsers/text.h"

#include <errno.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 96 << 10, PEEK_BYTES = 32 << 10 };

CpText *cp_text_new(CpTextFill *fill, gpointer from)
{
    CpText *text = g_new(CpText, 1);
    *text = (CpText){.ending = "",
                     .fill = fill,
                     .from = from,
                     .buffer = g_malloc(FIRST_CAPACITY + 1),
                     .capacity = FIRST_CAPACITY};
    text->buffer[0] = '\0';
    return text;
}

static gssize fill_from_fd(gpointer from, char *bytes, gsize room, GError **error)
{
    gssize count = TEMP_FAILURE_RETRY(read(GPOINTER_TO_INT(from), bytes, room));
    if (count < 0)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror(errno));
    return count;
}

CpText *cp_text_new_from_fd(int fd)
{
    return cp_text_new(fill_from_fd, GINT_TO_POINTER(fd));
}

CpText *cp_text_new_take(char *bytes, gsize length)
{
    CpText *text = g_new(CpText, 1);
    bytes[length] = '\0';
    *text = (CpText){.ending = "", .buffer = bytes, .end = length, .drained = TRUE};
    return text;
}

typedef struct {
    CpText *base;
    GConverter *converter;
    gboolean finished;
} Conversion;

static void free_conversion(gpointer data)
{
    g_object_unref(((Conversion *)data)->converter);
    g_free(data);
}

/* Unlike GConverterInputStream, this goes on after the first of several joined gzip streams. */
static gssize fill_converted(gpointer from, char *bytes, gsize room, GError **error)
{
    Conversion *conversion = from;
    gsize made = 0;
    while (made == 0) {
        gsize length, used;
        const char *input = cp_text_peek(conversion->base, &length);
        if (conversion->finished && !*input) /* the end, or a tape's padding */
            return 0;
        if (conversion->finished)
            g_converter_reset(conversion->converter);
        g_autoptr(GError) cause = NULL;
        GConverterResult result = g_converter_convert(
            conversion->converter, input, length, bytes, room,
            length ? G_CONVERTER_NO_FLAGS : G_CONVERTER_INPUT_AT_END, &used, &made, &cause);
        if (result == G_CONVERTER_ERROR) {
            gboolean cut = cause->code == G_IO_ERROR_PARTIAL_INPUT;
            g_set_error(error, G_IO_ERROR, cut ? cause->code : G_IO_ERROR_INVALID_DATA, "%s",
                        cut ? "the file is cut short" : "the file is corrupt; none of it is used");
            return -1;
        }
        cp_text_skip(conversion->base, used);
        conversion->finished = result == G_CONVERTER_FINISHED;
    }
    return (gssize)made;
}

CpText *cp_text_new_converted(CpText *base, GConverter *converter)
{
    Conversion conversion = {base, converter, FALSE};
    CpText *text = cp_text_new(fill_converted, g_memdup2(&conversion, sizeof conversion));
    text->free_from = free_conversion;
    return text;
}

void cp_text_free(CpText *text)
{
    if (text->free_from)
        text->free_from(text->from);
    g_clear_error(&text->error);
    g_free(text->buffer);
    g_free(text);
}

static void refuse(CpText *text, const char *what, guint64 limit)
{
    g_clear_error(&text->error);
    g_set_error(&text->error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                "%s is longer than the limit of %" G_GUINT64_FORMAT " MiB", what, limit >> 20);
    text->drained = TRUE;
    text->start = text->end;
}

/* FALSE if there is no more. */
static gboolean refill(CpText *text)
{
    if (text->drained)
        return FALSE;
    if (text->capacity - text->end < PEEK_BYTES) {
        text->end -= text->start;
        memmove(text->buffer, text->buffer + text->start, text->end);
        text->start = 0;
    }
    if (text->capacity - text->end < PEEK_BYTES) {
        text->capacity *= 2;
        text->buffer = g_realloc(text->buffer, text->capacity + 1);
    }
    gssize count =
        text->fill(text->from, text->buffer + text->end, text->capacity - text->end, &text->error);
    text->drained = count <= 0;
    text->end += (gsize)MAX(count, 0);
    text->buffer[text->end] = '\0';
    text->filled += (guint64)MAX(count, 0);
    if (text->filled > CP_TEXT_LONGEST_STREAM)
        refuse(text, "the content", CP_TEXT_LONGEST_STREAM);
    return !text->drained;
}

const char *cp_text_peek(CpText *text, gsize *length)
{
    while (text->end - text->start < PEEK_BYTES && refill(text))
        ;
    *length = text->end - text->start;
    return text->buffer + text->start;
}

void cp_text_skip(CpText *text, gsize count)
{
    text->start += count;
}

/* The length of the next line. NULs, which a crash leaves in files on NFS, become blanks. */
static gsize measure_line(CpText *text)
{
    for (gsize length = 0;;) {
        char *line = text->buffer + text->start;
        gsize held = text->end - text->start;
        length += strcspn(line + length, "\r\n");
        if (length > CP_TEXT_LONGEST_LINE)
            return length;
        if (length < held && !line[length]) {
            for (; length < held && !line[length]; length++)
                line[length] = ' ';
            continue;
        }
        gboolean undecided = length == held || (line[length] == '\r' && length + 1 == held);
        if (!undecided || !refill(text))
            return MIN(length, text->end - text->start);
    }
}

char *cp_text_line(CpText *text)
{
    gsize length = measure_line(text);
    if (length > CP_TEXT_LONGEST_LINE) {
        g_autofree char *what = g_strdup_printf("line %" G_GUINT64_FORMAT, text->line + 1);
        refuse(text, what, CP_TEXT_LONGEST_LINE);
    }
    if (text->start == text->end)
        return NULL;
    char *line = text->buffer + text->start, *end = line + length;
    text->ending = *end == '\n' ? "\n" : !*end ? "" : end[1] == '\n' ? "\r\n" : "\r";
    text->start += length + strlen(text->ending);
    text->line++;
    *end = '\0';
    return line;
}

GBytes *cp_text_rest(CpText *text, gsize limit)
{
    GString *rest = g_string_new(NULL);
    gsize length;
    for (const char *bytes; (bytes = cp_text_peek(text, &length), length);) {
        if (rest->len + length > limit) {
            refuse(text, "the file", limit);
            g_string_free(rest, TRUE);
            return NULL;
        }
        g_string_append_len(rest, bytes, (gssize)length);
        cp_text_skip(text, length);
    }
    return g_string_free_to_bytes(rest);
}

int cp_text_split(char *line, char **words, int room)
{
    int count = 0;
    for (char *at = cp_text_skip_blanks(line); *at; at = cp_text_skip_blanks(at), count++) {
        if (count < room)
            words[count] = at;
        while (*at && !cp_text_is_blank(*at))
            at++;
        if (*at)
            *at++ = '\0';
    }
    return count;
}

const char *cp_text_after(const char *line, const char *marker)
{
    const char *found = strstr(line, marker);
    return found ? cp_text_skip_blanks(found + strlen(marker)) : NULL;
}

char *cp_text_word_after(const char *line, const char *marker)
{
    const char *word = cp_text_after(line, marker);
    return word && *word ? g_strndup(word, strcspn(word, " \t")) : NULL;
}
