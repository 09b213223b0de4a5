#include "config.h"
#include "cli/browser.h"

#include <unistd.h>

#include "cli/command.h"

static void open_page(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    char *command[] = {"xdg-open", absolute, NULL};
    /* A browser must not be recorded, nor hold a pipe of ours open. */
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    if (g_spawn_async(NULL, command, environment, flags, NULL, NULL, NULL, NULL))
        cp_cli_say("opening %s", absolute);
    else
        cp_cli_say("there is no xdg-open; open %s in a browser yourself", absolute);
}

gboolean cp_cli_show_page(const CpDocument *document, const CpOutputOptions *options,
                          const char *page)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *scratch = NULL;
    int fd = page ? -1 : g_file_open_tmp("commsperf-XXXXXX.html", &scratch, &error);
    if (fd >= 0) {
        close(fd);
        cp_output_write(document, options, scratch, &error);
    }
    if (error)
        cp_cli_say("%s", error->message);
    else
        open_page(page ? page : scratch);
    return !error;
}
