#include "config.h"
#include "parsers/json.h"

const char *cp_json_text(const json_t *value, CpJsonDigits *digits)
{
    if (json_is_integer(value))
        *cp_number_write_integer(digits->text, json_integer_value(value)) = '\0';
    else if (json_is_real(value))
        *cp_number_write_real(digits->text, json_real_value(value)) = '\0';
    else if (json_is_boolean(value))
        return json_is_true(value) ? "1" : "0";
    else
        return json_string_value(value);
    return digits->text;
}

gint64 cp_json_integer(const json_t *object, const char *key)
{
    CpJsonDigits digits;
    const char *text = cp_json_text(json_object_get(object, key), &digits);
    gint64 value;
    return text && cp_number_read_integer(text, &value) ? value : 0;
}

const char *cp_json_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *cp_json_cause(const json_error_t *error)
{
    return error->text[0] ? error->text : "out of memory";
}

gboolean cp_json_first_line_has(const char *head, const char *key)
{
    head += strspn(head, " \t\r\n");
    if (*head != '{')
        return FALSE;
    g_autofree char *quoted = g_strdup_printf("\"%s\"", key);
    return g_strstr_len(head, (gssize)strcspn(head, "\r\n"), quoted) != NULL;
}

json_t *cp_json_decode_line(const char *line, const CpText *text, CpReading *reading, CpRun *run)
{
    if (!*cp_text_skip_blanks(line))
        return NULL;
    g_autofree char *mended = g_utf8_validate(line, -1, NULL) ? NULL : g_utf8_make_valid(line, -1);
    json_error_t error;
    json_t *object = json_loads(mended ? mended : line, 0, &error);
    if (json_is_object(object))
        return object;
    if (*text->ending)
        cp_reading_fail(reading, text->line, "left out, as it is not a JSON object: %s",
                        object ? "it is an array" : cp_json_cause(&error));
    else
        cp_reading_note(reading, text->line, "left out, as the line is cut short");
    json_decref(object);
    cp_reading_mark_incomplete(run);
    return NULL;
}

json_t *cp_json_next_line(CpText *text, CpReading *reading, CpRun *run)
{
    json_t *object = NULL;
    for (const char *line; !object && (line = cp_text_line(text));)
        object = cp_json_decode_line(line, text, reading, run);
    return object;
}

/* jansson has no way to keep the part of a document that it did read. */
static json_t *load_broken(const char *start, gsize length, int deepest)
{
    g_autoptr(GString) open = g_string_new(NULL), closers = g_string_new(NULL);
    gsize kept = 0;
    gboolean quoted = FALSE;
    for (gsize i = 0; i < length; i++) {
        char c = start[i];
        if (quoted) {
            i += c == '\\';
            quoted = c != '"';
            continue;
        }
        quoted = c == '"';
        gboolean closes = (c == '}' || c == ']') && open->len > 0;
        if (c == '{' || c == '[')
            g_string_append_c(open, c == '{' ? '}' : ']');
        else if (closes)
            g_string_truncate(open, open->len - 1);
        if ((closes || c == ',') && open->len <= (gsize)deepest) {
            kept = i + closes;
            g_string_assign(closers, open->str);
        }
    }
    g_string_prepend_len(g_string_assign(open, g_strreverse(closers->str)), start, (gssize)kept);
    return json_loadb(open->str, open->len, 0, NULL);
}

static guint64 count_lines(const char *from, const char *to)
{
    guint64 lines = 0;
    for (; from < to; from++)
        lines += *from == '\n';
    return lines;
}

void cp_json_each_document(CpText *text, CpReading *reading, int depth, CpJsonVisitor *visit)
{
    g_autoptr(GBytes) bytes = cp_text_rest(text, CP_TEXT_LONGEST_LINE);
    if (!bytes)
        return;
    guint64 line = 1;
    const char *at = g_bytes_get_data(bytes, NULL), *end = at + g_bytes_get_size(bytes);
    for (const char *next; at < end; line += count_lines(at, next), at = next) {
        const char *start = cp_text_skip_blanks(at);
        next = start + strcspn(start, "\r\n");
        next += next < end;
        if (*start != '{')
            continue;
        json_error_t error;
        g_autoptr(json_t) document =
            json_loadb(start, (gsize)(end - start), JSON_DISABLE_EOF_CHECK, &error);
        gboolean whole = document != NULL;
        next = start + CLAMP(error.position, 1, end - start);
        if (!whole) {
            guint64 last_line = line + count_lines(start, next);
            document = load_broken(start, (gsize)(next - start), depth);
            if (document && next == end) {
                cp_reading_note(reading, last_line, "the JSON is cut short; what is whole is kept");
            } else {
                cp_reading_fail(reading, last_line, "bad JSON, and the rest is left out: %s",
                                cp_json_cause(&error));
                next = end;
            }
        }
        if (document)
            visit(document, whole, reading);
    }
}
