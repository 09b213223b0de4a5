/* The rounds of one run: those of the schedule, then follow-ups for the pairs that looked slow. */
#pragma once
#include <stdbool.h>

#include "bench/pairs/schedule.h"

typedef struct CpTour CpTour;

/* `crowded` says that ranks share cores. NULL if memory runs out. */
CpTour *cp_tour_new(CpPairsMode mode, int nodes, bool crowded);
void cp_tour_free(CpTour *tour); /* Accepts NULL. */

/* Fills `partners` for the next round. False when there is none. */
bool cp_tour_next(CpTour *tour, int *partners);

/* Takes the time of a transfer in this round, on any rail, from `sender` to its partner. */
void cp_tour_note(CpTour *tour, int sender, double time_us);
