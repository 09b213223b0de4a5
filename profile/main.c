#include "config.h"

#include "profile/recorder.h"

int main(int argc, char **argv)
{
    CpRecorderResult result;
    return cp_recorder_main("commsperf-record", argc, argv, &result);
}
