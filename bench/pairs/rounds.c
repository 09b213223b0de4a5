#include "config.h"
#include "bench/pairs/rounds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/pairs/tour.h"

enum { NAP_US = 300 };

/* What a process tells the leader after a round. */
typedef struct {
    int node;
    char rail[12], device[64];
    CpMeetingRows rows;
} Report;

typedef struct {
    const CpLaunch *launch;
    int round, turns;
    int *partners;
    /* The leader's. */
    CpTour *tour;
    Report *reports; /* by process */
    const char **host_of_node;
    CpMeasurement *rows;
    int64_t wrong;
} Rounds;

static void prepare_leader(Rounds *rounds, CpPairsMode mode)
{
    const CpSession *session = &rounds->launch->session;
    size_t processes = (size_t)session->processes;
    rounds->reports = cp_session_allocate(processes, sizeof *rounds->reports);
    rounds->rows = cp_session_allocate(2 * processes, sizeof *rounds->rows);
    rounds->tour = cp_tour_new(mode, session->nodes, rounds->launch->cores.shared);
    if (!rounds->tour)
        cp_launch_abort(rounds->launch, &(CpError){"out of memory for the pairs"});
}

static bool plan(Rounds *rounds)
{
    int more = rounds->tour && cp_tour_next(rounds->tour, rounds->partners);
    PMPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (more)
        PMPI_Bcast(rounds->partners, rounds->launch->session.nodes, MPI_INT, 0, MPI_COMM_WORLD);
    rounds->round += more;
    return more;
}

static CpMeasurement place(const Rounds *rounds, const Report *report, CpMeasurement row,
                           const char *method)
{
    row.host = rounds->host_of_node[report->node];
    row.peer = rounds->host_of_node[rounds->partners[report->node]];
    row.group = report->rail;
    row.device = report->device[0] ? report->device : NULL;
    row.method = method;
    return row;
}

static void write_round(Rounds *rounds)
{
    const CpSession *session = &rounds->launch->session;
    CpOutput *output = rounds->launch->output;
    size_t count = 0;
    for (int process = 0; process < session->processes; process++) {
        const Report *report = &rounds->reports[process];
        if (rounds->partners[report->node] == CP_IDLE)
            continue;
        rounds->rows[count++] = place(rounds, report, report->rows.latency, "latency");
        rounds->rows[count++] = place(rounds, report, report->rows.bandwidth, "bandwidth");
        rounds->wrong += report->rows.bandwidth.wrong;
        cp_tour_note(rounds->tour, report->node, report->rows.bandwidth.time_us);
    }
    cp_output_rows(output, rounds->rows, count);
    cp_output_print(output, "# round  rail  %-20s %-20s latency (us)      GB/s  #wrong\n", "from",
                    "to");
    for (const CpMeasurement *row = rounds->rows; row < rounds->rows + count; row += 2)
        cp_output_print(output, "%7d  %4s  %-20s %-20s %12.2f %9.3f  %6" PRId64 "\n", rounds->round,
                        row->group, row->host, row->peer, row->time_us, row[1].busbw_gb_s,
                        row[1].wrong);
}

static void name_nodes(Rounds *rounds)
{
    const CpSession *session = &rounds->launch->session;
    int *nodes = cp_session_allocate((size_t)session->processes, sizeof *nodes);
    PMPI_Allgather(&session->node, 1, MPI_INT, nodes, 1, MPI_INT, MPI_COMM_WORLD);
    rounds->host_of_node = cp_session_allocate((size_t)session->nodes, sizeof(char *));
    for (int process = 0; process < session->processes; process++)
        rounds->host_of_node[nodes[process]] = session->all[process].host;
    free(nodes);
}

/* Ranks that share cores would measure the scheduler, so a machine's meetings then take turns. */
static int count_turns(const CpLaunch *launch)
{
    if (!launch->cores.shared)
        return 1;
    int rails = launch->session.local_processes, crowd;
    PMPI_Comm_size(launch->session.machine, &crowd);
    PMPI_Allreduce(MPI_IN_PLACE, &crowd, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return rails * (crowd >= 2 * rails ? crowd / rails / 2 : 1);
}

static int own_turn(const Rounds *rounds)
{
    const CpSession *session = &rounds->launch->session;
    int partner = rounds->partners[session->node], earlier_pairs = 0;
    for (int node = 0; node < session->node && node < partner; node++)
        earlier_pairs += rounds->partners[node] > node;
    return (earlier_pairs * session->local_processes + session->local_process) % rounds->turns;
}

/* A barrier that leaves the cores to those who are still measuring. */
static void sleep_until_all_arrive(void)
{
    MPI_Request request;
    PMPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; usleep(done ? 0 : NAP_US))
        PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void play_turn(const Rounds *rounds, const CpMeeting *meeting, int turn, Report *own)
{
    int partner = rounds->partners[own->node];
    bool meets = partner != CP_IDLE && turn == own_turn(rounds);
    CpError error;
    cp_watchdog_step(CP_MEETING_POINTS * meeting->sampling->budget_s,
                     "round %d, between %s and %s on rail %s,", rounds->round,
                     rounds->host_of_node[own->node],
                     meets ? rounds->host_of_node[partner] : "nobody", own->rail);
    if (meets && !cp_meeting_hold(meeting, partner, &own->rows, &error))
        cp_launch_abort(rounds->launch, &error);
    cp_watchdog_step(0, "the end of round %d", rounds->round);
    if (rounds->turns > 1)
        sleep_until_all_arrive();
}

int64_t cp_rounds_run(CpLaunch *launch, CpPairsMode mode, const CpMeeting *meeting,
                      const char *device)
{
    const CpSession *session = &launch->session;
    Rounds rounds = {launch, .partners = cp_session_allocate((size_t)session->nodes, sizeof(int))};
    rounds.turns = count_turns(launch);
    name_nodes(&rounds);
    if (launch->leader)
        prepare_leader(&rounds, mode);
    Report own = {.node = session->node};
    snprintf(own.rail, sizeof own.rail, "%d", session->local_process);
    snprintf(own.device, sizeof own.device, "%s", device);

    while (plan(&rounds)) {
        for (int turn = 0; turn < rounds.turns; turn++)
            play_turn(&rounds, meeting, turn, &own);
        PMPI_Gather(&own, sizeof own, MPI_BYTE, rounds.reports, sizeof own, MPI_BYTE, 0,
                    MPI_COMM_WORLD);
        if (launch->leader)
            write_round(&rounds);
    }
    cp_output_fact(launch->output, "info.rounds", "%d", rounds.round);

    cp_tour_free(rounds.tour);
    free(rounds.partners);
    free(rounds.reports);
    free(rounds.host_of_node);
    free(rounds.rows);
    return rounds.wrong;
}
