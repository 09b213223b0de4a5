#include "config.h"

#include "cli/command.h"
#include "profile/recorder.h"
#include "recording/profile/profile.h"

int cp_cli_record(int argc, char **argv)
{
    CpRecorderResult result;
    int status = cp_recorder_main("commsperf record", argc, argv, &result);
    g_autoptr(GError) error = NULL;
    if (result.recorded && !result.error.text[0] && !cp_profile_keep_symbols(result.path, &error))
        cp_cli_say("the names of functions are not kept: %s", error->message);
    return status;
}
