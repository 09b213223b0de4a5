/* The flags that carry the tracers' settings through a launcher to its ranks. */
#include "config.h"
#include "core/launch/tracing.h"

#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/launch/place.h"

typedef struct {
    char **words;
    size_t count;
    bool failed;
} Command;

__attribute__((format(printf, 2, 3))) static void add(Command *command, const char *format, ...)
{
    char **words = reallocarray(command->words, command->count + 2, sizeof *words);
    if (!words) {
        command->failed = true;
        return;
    }
    command->words = words;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&words[command->count], format, arguments) >= 0)
        command->count++;
    else
        command->failed = true;
    va_end(arguments);
    words[command->count] = NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool find_program(const char *name, char *real)
{
    if (strchr(name, '/'))
        return realpath(name, real);
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, folders, name);
        if (access(path, X_OK) == 0)
            return realpath(path, real);
        folders += length + (folders[length] == ':');
    }
    return false;
}

/* Other MPIs' launchers have the same names, but pass on the whole environment and lack -x. */
static bool is_open_mpi_launcher(const char *program)
{
    char real[PATH_MAX], sibling[PATH_MAX + 16];
    if (!find_program(program, real))
        return false;
    const char *name = file_name(real);
    if (strcmp(name, "orterun") == 0)
        return true;
    if (strcmp(name, "mpirun") != 0 && strcmp(name, "mpirun.openmpi") != 0)
        return false;
    snprintf(sibling, sizeof sibling, "%s/ompi_info", dirname(real));
    return access(sibling, X_OK) == 0;
}

/* Adds the name of each variable that the tracers read. */
static void add_variable_names(Command *names)
{
    for (char **variable = environ; *variable; variable++)
        if (starts_with(*variable, "LD_PRELOAD=") || starts_with(*variable, "NCCL_PROFILER_") ||
            starts_with(*variable, "COMMSPERF_TRACE_"))
            add(names, "%.*s", (int)strcspn(*variable, "="), *variable);
}

/* Replaces the last word by itself, `separator` and `more`. */
static void extend_last(Command *command, const char *separator, const char *more)
{
    if (command->failed)
        return;
    char *last = command->words[--command->count];
    command->words[command->count] = NULL;
    add(command, "%s%s%s", last, separator, more);
    free(last);
}

static void extend_with_names(Command *command, const char *separator, const Command *names)
{
    for (size_t i = 0; i < names->count; i++)
        extend_last(command, separator, names->words[i]);
}

/* Open MPI refuses -x beside mca_base_env_list, so a list that is in use is extended instead. */
static void adapt_mpirun(Command *adapted, char *const *command, const Command *names)
{
    const char *inherited = getenv("OMPI_MCA_mca_base_env_list");
    bool listed = false;
    for (char *const *word = command; *word; word++)
        listed |= strcmp(*word, "mca_base_env_list") == 0;

    for (char *const *word = command; *word; word++) {
        add(adapted, "%s", *word);
        if (listed) {
            if (word > command && strcmp(word[-1], "mca_base_env_list") == 0)
                extend_with_names(adapted, ";", names);
        } else if (inherited) {
            if (word == command) {
                add(adapted, "--mca");
                add(adapted, "mca_base_env_list");
                add(adapted, "%s", inherited);
                extend_with_names(adapted, ";", names);
            }
        } else if (word == command || strcmp(*word, ":") == 0) {
            for (size_t i = 0; i < names->count; i++) {
                add(adapted, "-x");
                add(adapted, "%s", names->words[i]);
            }
        }
    }
}

/* The word that holds the value of srun's last `flag`, or NULL. */
static char *const *find_value(char *const *command, const char *flag)
{
    char *const *value = NULL;
    for (char *const *word = command; *word; word++) {
        if (strcmp(*word, flag) == 0 && word[1])
            value = word + 1;
        else if (starts_with(*word, flag) && (*word)[strlen(flag)] == '=')
            value = word;
    }
    return value;
}

/* Pyxis needs the folder and the libraries mounted, and lets an image's variables win over ours
 * unless they are named. An image's own LD_PRELOAD is left alone: the program may need it. */
static void adapt_container(Command *adapted, char *const *command)
{
    const char *folder = getenv(CP_TRACE_FOLDER_VARIABLE), *plugin = getenv("NCCL_PROFILER_PLUGIN");
    if (!folder || !plugin) {
        adapted->failed = true;
        return;
    }
    char mounts[5 * PATH_MAX];
    int length = (int)(file_name(plugin) - plugin) - 1;
    snprintf(mounts, sizeof mounts, "%s:%s,%.*s:%.*s:ro", folder, folder, length, plugin, length,
             plugin);
    const struct {
        const char *flag, *value;
        char *const *given;
    } needs[] = {
        {"--container-mounts", mounts, find_value(command, "--container-mounts")},
        {"--container-env", "NCCL_PROFILER_PLUGIN," CP_TRACE_FOLDER_VARIABLE,
         find_value(command, "--container-env")},
    };
    for (char *const *word = command; *word; word++) {
        add(adapted, "%s", *word);
        for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
            if (word == needs[i].given)
                extend_last(adapted, ",", needs[i].value);
            else if (word == command && !needs[i].given)
                add(adapted, "%s=%s", needs[i].flag, needs[i].value);
        }
    }
}

char **cp_tracing_adapt_command(char *const *command)
{
    Command adapted = {0}, names = {0};
    add_variable_names(&names);
    if (is_open_mpi_launcher(command[0]))
        adapt_mpirun(&adapted, command, &names);
    else if (strcmp(file_name(command[0]), "srun") == 0 &&
             (find_value(command, "--container-image") || find_value(command, "--container-name")))
        adapt_container(&adapted, command);
    else
        for (char *const *word = command; *word; word++)
            add(&adapted, "%s", *word);

    cp_tracing_free_command(names.words);
    if (!adapted.failed && !names.failed)
        return adapted.words;
    cp_tracing_free_command(adapted.words);
    return NULL;
}

void cp_tracing_free_command(char **command)
{
    for (char **word = command; word && *word; word++)
        free(*word);
    free(command);
}
