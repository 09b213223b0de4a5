#include "config.h"
#include "core/jsonl.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void append(CpJsonl *writer, const char *bytes, size_t count)
{
    if (count > writer->capacity - writer->length) {
        writer->overflowed = true;
        return;
    }
    memcpy(writer->buffer + writer->length, bytes, count);
    writer->length += count;
}

/* The length of the multi-byte UTF-8 character at `text`, or 0 if there is none. */
static size_t character_length(const unsigned char *text)
{
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool valid = *text >= 0xc2 && *text <= 0xf4 && code >= smallest[length] && code <= 0x10ffff &&
                 (code < 0xd800 || code > 0xdfff);
    return valid ? length : 0;
}

static void append_string(CpJsonl *writer, const char *value)
{
    append(writer, "\"", 1);
    for (const unsigned char *text = (const unsigned char *)value; *text;) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] < 0x80 && text[plain] != '"' &&
               text[plain] != '\\')
            plain++;
        if (plain == 0 && *text >= 0x80)
            plain = character_length(text);
        if (plain > 0) {
            append(writer, (const char *)text, plain);
            text += plain;
            continue;
        }
        char escape[8];
        snprintf(escape, sizeof escape, "\\u%04x", *text < 0x80 ? *text : 0xfffd);
        append(writer, escape, 6);
        text++;
    }
    append(writer, "\"", 1);
}

static void append_key(CpJsonl *writer, const char *key)
{
    if (writer->length > writer->line_start + 1)
        append(writer, ",", 1);
    append_string(writer, key);
    append(writer, ":", 1);
}

void cp_jsonl_begin(CpJsonl *writer)
{
    writer->line_start = writer->length;
    writer->overflowed = false;
    append(writer, "{", 1);
}

void cp_jsonl_text(CpJsonl *writer, const char *key, const char *value)
{
    if (!value)
        return;
    append_key(writer, key);
    append_string(writer, value);
}

char *cp_jsonl_put_integer(char *at, int64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0)
        *at++ = '-';
    char *end = at + 1;
    for (uint64_t power = 10; power <= rest; power *= 10)
        end++;
    char *digit = end;
    for (; rest >= 10; rest /= 100) {
        digit -= 2;
        memcpy(digit, pairs + rest % 100 * 2, 2);
    }
    if (digit > at)
        *at = (char)('0' + rest);
    return end;
}

void cp_jsonl_integer(CpJsonl *writer, const char *key, int64_t value)
{
    if (value == CP_NO_INTEGER)
        return;
    char digits[CP_JSONL_INTEGER_BYTES];
    append_key(writer, key);
    append(writer, digits, (size_t)(cp_jsonl_put_integer(digits, value) - digits));
}

void cp_jsonl_real(CpJsonl *writer, const char *key, double value)
{
    if (!isfinite(value))
        return;
    char text[48];
    snprintf(text, sizeof text, "%.9g", value);
    append_key(writer, key);
    /* The host program may have chosen a locale with another decimal mark. */
    size_t whole = strspn(text, "0123456789+-e");
    append(writer, text, whole);
    if (text[whole]) {
        const char *fraction = text + whole + strcspn(text + whole, "0123456789");
        append(writer, ".", 1);
        append(writer, fraction, strlen(fraction));
    }
}

void cp_jsonl_bool(CpJsonl *writer, const char *key, bool value)
{
    const char *text = value ? "true" : "false";
    append_key(writer, key);
    append(writer, text, strlen(text));
}

void cp_jsonl_columns(CpJsonl *writer, const CpColumn *columns, const void *record)
{
    for (const CpColumn *column = columns; column->name; column++) {
        if (column->type == CP_COLUMN_TEXT)
            cp_jsonl_text(writer, column->name, CP_CELL_TEXT(record, column));
        else if (column->type == CP_COLUMN_INTEGER)
            cp_jsonl_integer(writer, column->name, CP_CELL_INTEGER(record, column));
        else
            cp_jsonl_real(writer, column->name, CP_CELL_REAL(record, column));
    }
}

bool cp_jsonl_end(CpJsonl *writer)
{
    append(writer, "}\n", 2);
    if (writer->overflowed)
        writer->length = writer->line_start;
    return !writer->overflowed;
}
