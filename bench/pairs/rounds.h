/* Runs the rounds on every rail at once, and writes what they found. */
#pragma once
#include "bench/pairs/meeting.h"
#include "bench/pairs/schedule.h"
#include "bench/ranks/launch.h"

/* `meeting` is on this process's rail, whose ranks are the nodes; `device` names its GPU or NIC.
 * Together. Returns the leader's count of wrong bytes. */
int64_t cp_rounds_run(CpLaunch *launch, CpPairsMode mode, const CpMeeting *meeting,
                      const char *device);
