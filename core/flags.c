#include "config.h"
#include "core/flags.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/bytes.h"
#include "core/seconds.h"
#include "core/suggest.h"

enum { MAX_FLAGS = 128, FIRST_LONG_CODE = 256, HELP_COLUMN = 30, HELP_WIDTH = 100 };

static const CpFlag help_flag = {.name = "help", .letter = 'h', .help = "show this help"};
static const CpFlag version_flag = {.name = "version",
                                    .help = "show the version and what was built in"};

typedef struct {
    const CpFlag *items[MAX_FLAGS];
    int count;
} FlagList;

static FlagList list_flags(const CpUsage *usage)
{
    FlagList list = {0};
    for (int t = 0; t < CP_FLAG_TABLES; t++)
        for (const CpFlag *flag = usage->tables[t]; flag && flag->name; flag++)
            if (list.count < MAX_FLAGS - 2)
                list.items[list.count++] = flag;
    list.items[list.count++] = &help_flag;
    list.items[list.count++] = &version_flag;
    return list;
}

static bool store_number(const CpFlag *flag, const char *value, CpError *error)
{
    char *end;
    double number = strtod(value, &end);
    double max = flag->max != 0 ? flag->max : 0x1p53;
    bool is_percent = strcmp(flag->value_name, "PERCENT") == 0 && *end == '%';
    bool in_range = end != value && end[is_percent] == '\0' && number >= flag->min && number <= max;
    if (in_range && flag->real) {
        *flag->real = number;
        return true;
    }
    if (in_range && number == floor(number)) {
        *flag->integer = (int64_t)number;
        return true;
    }
    const char *kind = flag->real ? "a number" : "a whole number";
    if (flag->max == 0)
        return cp_error_set(error, "--%s: bad value '%s'; expected %s, %.15g or more", flag->name,
                            value, kind, flag->min);
    return cp_error_set(error, "--%s: bad value '%s'; expected %s from %.15g to %.15g", flag->name,
                        value, kind, flag->min, flag->max);
}

static bool store_choice(const CpFlag *flag, const char *value, CpError *error)
{
    char known[512] = "";
    for (int i = 0; flag->choices[i]; i++) {
        if (strcasecmp(value, flag->choices[i]) == 0) {
            *flag->choice = i;
            return true;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", flag->choices[i]);
    }
    return cp_error_set(error, "--%s: unknown value '%s'; did you mean '%s'? Choose from %s",
                        flag->name, value, cp_suggest_among(value, flag->choices), known);
}

static bool store_word(CpWords *list, const char *value, CpError *error)
{
    const char **items = reallocarray(list->items, (size_t)list->count + 2, sizeof *items);
    if (!items)
        return cp_error_set(error, "out of memory");
    items[list->count++] = value;
    items[list->count] = NULL;
    list->items = items;
    return true;
}

static bool store(const CpFlag *flag, const char *value, CpError *error)
{
    if (flag->given)
        *flag->given = true;
    if (flag->integer || flag->real)
        return store_number(flag, value, error);
    if (flag->choice)
        return store_choice(flag, value, error);
    if (flag->list)
        return store_word(flag->list, value, error);
    if (flag->bytes && !cp_bytes_parse(value, flag->bytes))
        return cp_error_set(error, "--%s: bad size '%s'; expected one like 8, 64K, 128M or 16G",
                            flag->name, value);
    if (flag->seconds && !cp_seconds_parse(value, flag->seconds))
        return cp_error_set(error, "--%s: bad time '%s'; expected one like 90, 200ms, 10m or 2h",
                            flag->name, value);
    if (flag->text)
        *flag->text = value;
    if (flag->set)
        *flag->set = true;
    if (flag->clear)
        *flag->clear = false;
    return true;
}

/* The flag for one of getopt_long's codes, or NULL. */
static const CpFlag *flag_of(const FlagList *flags, int code)
{
    if (code >= FIRST_LONG_CODE)
        return flags->items[code - FIRST_LONG_CODE];
    for (int i = 0; code && i < flags->count; i++)
        if (flags->items[i]->letter == code)
            return flags->items[i];
    return NULL;
}

static void explain_refusal(const CpUsage *usage, const FlagList *flags, const char *word,
                            CpError *error)
{
    const CpFlag *flag = flag_of(flags, optopt);
    if (flag) {
        cp_error_set(error, "--%s %s", flag->name,
                     flag->value_name ? "needs a value" : "takes no value");
        return;
    }
    if (optopt) {
        cp_error_set(error, "unknown flag '-%c'; see %s --help", optopt, usage->program);
        return;
    }
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    CpSuggestion suggestion = {.typed = typed};
    for (int i = 0; i < flags->count; i++)
        cp_suggest_offer(&suggestion, flags->items[i]->name);
    cp_error_set(error, "unknown flag '--%s'; did you mean '--%s'?", typed, suggestion.nearest);
}

CpFlagsResult cp_flags_parse(const CpUsage *usage, int argc, char **argv, int *first_operand,
                             CpError *error)
{
    const char *last = usage->runs_command || argc < 2 ? "" : argv[argc - 1];
    if (*last && last[strlen(last) - 1] == '\r') {
        cp_error_set(error,
                     "'%.*s' ends in a carriage return; save the script with Unix line endings",
                     (int)strlen(last) - 1, last);
        return CP_FLAGS_INVALID;
    }

    FlagList flags = list_flags(usage);
    struct option long_options[MAX_FLAGS + 1] = {{0}};
    char letters[2 * MAX_FLAGS + 2] = {usage->runs_command ? '+' : '\0'};
    char *next_letter = letters + strlen(letters);
    for (int i = 0; i < flags.count; i++) {
        const CpFlag *flag = flags.items[i];
        long_options[i] =
            (struct option){flag->name, flag->value_name ? required_argument : no_argument, NULL,
                            FIRST_LONG_CODE + i};
        if (flag->letter)
            *next_letter++ = flag->letter;
        if (flag->letter && flag->value_name)
            *next_letter++ = ':';
    }

    opterr = 0;
    optind = 0; /* also resets getopt's hidden state, so that a program can parse twice */
    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        const CpFlag *flag = flag_of(&flags, code);
        if (flag == &help_flag)
            return CP_FLAGS_HELP;
        if (flag == &version_flag)
            return CP_FLAGS_VERSION;
        if (!flag)
            explain_refusal(usage, &flags, argv[optind - 1], error);
        if (!flag || !store(flag, optarg, error))
            return CP_FLAGS_INVALID;
    }
    if (optind < argc && !usage->operands) {
        cp_error_set(error, "unexpected argument '%s'; see %s --help", argv[optind],
                     usage->program);
        return CP_FLAGS_INVALID;
    }
    if (first_operand)
        *first_operand = optind;
    return CP_FLAGS_PARSED;
}

static void print_flag(const CpFlag *flag)
{
    int column = flag->letter ? printf("  -%c, --%s", flag->letter, flag->name)
                              : printf("      --%s", flag->name);
    if (flag->value_name)
        column += printf("=%s", flag->value_name);
    bool starts_line = true;
    for (const char *word = flag->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (starts_line ? column > HELP_COLUMN - 2 : column + length >= HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, word);
        word += length;
        starts_line = false;
    }
    putchar('\n');
}

static void print_help(const CpUsage *usage)
{
    printf("Usage: %s [OPTION]...%s%s\n%s\n\nOptions:\n", usage->program,
           usage->operands ? " " : "", usage->operands ? usage->operands : "", usage->summary);
    FlagList flags = list_flags(usage);
    for (int i = 0; i < flags.count; i++)
        if (flags.items[i]->help)
            print_flag(flags.items[i]);
    if (usage->details)
        printf("\n%s\n", usage->details);
}

int cp_flags_answer(const CpUsage *usage, CpFlagsResult result, const CpError *error)
{
    if (result == CP_FLAGS_INVALID) {
        fprintf(stderr, "%.*s: %s\n", (int)strcspn(usage->program, " "), usage->program,
                error->text);
        return CP_EXIT_USAGE;
    }
    if (result == CP_FLAGS_HELP)
        print_help(usage);
    else
        printf("commsperf %s\nBuilt with: %s\n", PACKAGE_VERSION, CP_BUILT_WITH);
    return CP_EXIT_OK;
}
