#include "config.h"
#include "cli/command.h"

bool cp_cli_verbose;

char **cp_cli_parse(const CpUsage *usage, int argc, char **argv, int *status)
{
    CpError error;
    int first_operand;
    CpFlagsResult result = cp_flags_parse(usage, argc, argv, &first_operand, &error);
    if (result == CP_FLAGS_PARSED)
        return argv + first_operand;
    *status = cp_flags_answer(usage, result, &error);
    return NULL;
}

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    fprintf(stderr, "commsperf: %s\n", message);
}

void cp_cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int cp_cli_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return status;
}
