#include "config.h"
#include "bench/collective/environment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *cp_environment_text(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text ? text : NULL;
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

bool cp_environment_number(const char *variable, double max, double *value, CpError *error)
{
    const char *text = cp_environment_text(variable);
    if (!text)
        return true;
    char *end;
    *value = strtod(text, &end);
    return (end != text && is_blank(end) && *value >= 0 && *value <= max) ||
           cp_error_set(error, "%s: bad value '%s'; expected a number from 0 to %g", variable, text,
                        max);
}

static bool read_operand(const char *text, int base, int *operand)
{
    char *end;
    long long value = strtoll(text, &end, base);
    *operand = (int)(value & INT_MAX);
    return end != text && is_blank(end) && value >= 0 && value <= UINT_MAX;
}

static bool parse_split(const char *text, CpSplit *split)
{
    static const struct {
        const char *word;
        char symbol;
    } operations[] = {{"AND", '&'}, {"OR", '|'}, {"MOD", '%'}, {"DIV", '/'}};
    text += strspn(text, " ");
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        size_t length = *text == operations[i].symbol ? 1 : strlen(operations[i].word);
        if (length > 1 && strncasecmp(text, operations[i].word, length) != 0)
            continue;
        text += length + strspn(text + length, " ");
        split->operation = operations[i].symbol;
        bool binary = strncasecmp(text, "0b", 2) == 0, hex = strncasecmp(text, "0x", 2) == 0;
        return read_operand(binary ? text + 2 : text,
                            binary ? 2
                            : hex  ? 16
                                   : 10,
                            &split->operand) &&
               (split->operand > 0 || strchr("&|", split->operation));
    }
    return false;
}

bool cp_split_read(CpSplit *split, CpError *error)
{
    const char *mask = cp_environment_text("NCCL_TESTS_SPLIT_MASK");
    const char *text = cp_environment_text("NCCL_TESTS_SPLIT");
    *split = (CpSplit){.operation = mask ? '&' : 0};
    if (mask)
        return read_operand(mask, 16, &split->operand) ||
               cp_error_set(error, "NCCL_TESTS_SPLIT_MASK: bad value '%s'; expected one like 0x7",
                            mask);
    return !text || parse_split(text, split) ||
           cp_error_set(error,
                        "NCCL_TESTS_SPLIT: bad value '%s'; expected AND, OR, MOD or DIV and a "
                        "number, such as 'MOD 8'",
                        text);
}

int cp_split_colour(CpSplit split, int process)
{
    switch (split.operation) {
    case '&':
        return process & split.operand;
    case '|':
        return process | split.operand;
    case '%':
        return process % split.operand;
    case '/':
        return process / split.operand;
    default:
        return 0;
    }
}
