#include "config.h"

#include <glib.h>

#include "bench/pairs/rails.h"
#include "tests/unit.h"

/* The second of two processes on a node with two active ports and one that is down. */
static void set_up(void)
{
    g_setenv("COMMSPERF_SYSFS", CP_SOURCE_DIR "/tests/diagnose/sysfs", TRUE);
    g_setenv("OMPI_COMM_WORLD_SIZE", "4", TRUE);
    g_setenv("OMPI_COMM_WORLD_RANK", "1", TRUE);
    g_setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "2", TRUE);
    g_setenv("OMPI_COMM_WORLD_LOCAL_RANK", "1", TRUE);
    g_setenv("UCX_NET_DEVICES", "site", TRUE);
    g_unsetenv("NCCL_IB_HCA");
}

START_TEST(mpi_gets_the_active_port_with_its_number)
{
    set_up();
    CpRail rail;
    ck_assert(cp_rail_claim(&rail, NULL, true, NULL));
    ck_assert_str_eq(rail.nic, "mlx5_10:1");
    ck_assert_str_eq(g_getenv("UCX_NET_DEVICES"), "mlx5_10:1");
}
END_TEST

START_TEST(nccl_chooses_by_its_gpu_and_cannot_go_around)
{
    set_up();
    CpRail rail;
    ck_assert(cp_rail_claim(&rail, NULL, false, NULL));
    ck_assert_str_eq(rail.nic, "");
    ck_assert_ptr_null(g_getenv("NCCL_IB_HCA"));
    ck_assert_str_eq(g_getenv("NCCL_PXN_DISABLE"), "1");
}
END_TEST

START_TEST(nccl_gets_channels_for_one_peer_unless_the_user_has_chosen)
{
    set_up();
    g_unsetenv("NCCL_NCHANNELS_PER_NET_PEER");
    g_setenv("NCCL_MIN_P2P_NCHANNELS", "16", TRUE);
    ck_assert(cp_rail_claim(&(CpRail){0}, NULL, false, NULL));
    ck_assert_str_eq(g_getenv("NCCL_NCHANNELS_PER_NET_PEER"), "4");
    ck_assert_str_eq(g_getenv("NCCL_MIN_P2P_NCHANNELS"), "16");
}
END_TEST

START_TEST(a_named_nic_is_exact_for_nccl_and_leaves_mpi_alone)
{
    set_up();
    CpRail rail;
    ck_assert(cp_rail_claim(&rail, "mlx5_10, mlx5_2", false, NULL));
    ck_assert_str_eq(g_getenv("NCCL_IB_HCA"), "=mlx5_2");
    ck_assert_str_eq(g_getenv("UCX_NET_DEVICES"), "site");
}
END_TEST

START_TEST(the_list_must_fit_the_ranks)
{
    set_up();
    CpRail rail;
    CpError error;
    ck_assert(!cp_rail_claim(&rail, "mlx5_2", true, &error));
    ck_assert(g_str_has_prefix(error.text, "--nics names 1, but"));
}
END_TEST

CP_TEST_SUITE("rails", mpi_gets_the_active_port_with_its_number,
              nccl_chooses_by_its_gpu_and_cannot_go_around,
              nccl_gets_channels_for_one_peer_unless_the_user_has_chosen,
              a_named_nic_is_exact_for_nccl_and_leaves_mpi_alone, the_list_must_fit_the_ranks)
