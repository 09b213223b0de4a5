#include "config.h"

#include <errno.h>
#include <unistd.h>

#include "cli/command.h"
#include "core/install.h"
#include "core/suggest.h"

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL for another name of a listed command */
} Command;

static const Command commands[] = {
    {"gen", cp_cli_gen, "print a job script"},
    {"generate-job-script", cp_cli_gen, NULL},
    {"run", cp_cli_run, "generate a job, run it and summarise it"},
    {"list", cp_cli_list, "list the systems and testsets"},
    {"convert", cp_cli_convert, "turn results into CSV or JSON Lines"},
    {"upload", cp_cli_upload, "store results in a database or S3"},
    {"report", cp_cli_report, "draw results as PDF, HTML, PNG or SVG"},
    {"compare", cp_cli_compare, "did it get slower?"},
    {"check", cp_cli_check, "is it as fast as this hardware should be?"},
    {"diagnose", cp_cli_diagnose, "which node, GPU or link is at fault?"},
    {"tune", cp_cli_tune, "which settings are fastest?"},
    {"trace", cp_cli_trace, "record a program's collectives"},
    {"replay", cp_cli_replay, "turn a trace into a testset"},
    {"stat", cp_cli_stat, "run a program and say where its time went"},
    {"record", cp_cli_record, "profile a program and its machine"},
    {"doctor", cp_cli_doctor, "say what works on this machine"},
};

static char *describe_commands(void)
{
    GString *text = g_string_new("Commands:\n");
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].summary)
            g_string_append_printf(text, "  %-10s  %s\n", commands[i].name, commands[i].summary);
    g_string_append(text, "\nAny other NAME runs the program commsperf-NAME, such as a benchmark "
                          "or a plugin on PATH.\nSee 'commsperf COMMAND --help'.");
    return g_string_free(text, FALSE);
}

/* Returns only if there is no program commsperf-NAME, or it cannot start. */
static int run_plugin(char **words)
{
    const char *name = words[0];
    g_autofree char *program = g_strconcat("commsperf-", name, NULL);
    g_autofree char *bin = cp_install_path("bin");
    g_autofree char *sibling = g_build_filename(bin ? bin : "", program, NULL);
    g_autofree char *path = g_find_program_in_path(program);
    if (!path && g_file_test(sibling, G_FILE_TEST_IS_EXECUTABLE))
        path = g_steal_pointer(&sibling);
    if (path && !strchr(name, '/')) {
        words[0] = path;
        execv(path, words);
        return cp_cli_fail(CP_EXIT_FAILURE, "cannot run %s: %s", path, g_strerror(errno));
    }

    CpSuggestion suggestion = {.typed = name};
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        cp_suggest_offer(&suggestion, commands[i].name);
    return cp_cli_fail(CP_EXIT_USAGE, "unknown command '%s'; did you mean '%s'?", name,
                       suggestion.nearest);
}

static int dispatch(int argc, char **argv)
{
    g_autofree char *details = describe_commands();
    const CpFlag flags[] = {{"verbose", 'v', .set = &cp_cli_verbose}, {0}};
    const CpUsage usage = {
        .program = "commsperf",
        .operands = "COMMAND [ARGUMENT]...",
        .summary = "Measure and explain the collective communication and memory bandwidth of a "
                   "cluster.",
        .details = details,
        .tables = {flags},
        .runs_command = true,
    };
    int status;
    char **words = cp_cli_parse(&usage, argc, argv, &status);
    if (!words)
        return status;
    if (!words[0])
        return cp_cli_fail(CP_EXIT_USAGE, "no command given\n\n%s", details);

    char *asking[] = {words[1], (char[]){"--help"}, NULL};
    if (strcmp(words[0], "help") == 0) {
        if (!words[1])
            return cp_flags_answer(&usage, CP_FLAGS_HELP, NULL);
        words = asking;
    }

    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(words[0], commands[i].name) == 0)
            return commands[i].run((int)g_strv_length(words), words);
    return run_plugin(words);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == CP_EXIT_OK)
        return cp_cli_fail(CP_EXIT_FAILURE, "cannot write to stdout: %s", g_strerror(errno));
    return status;
}
