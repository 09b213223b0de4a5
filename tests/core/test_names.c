#include "config.h"
#include "core/collective.h"
#include "core/dtype.h"
#include "core/suggest.h"
#include "tests/unit.h"

START_TEST(other_tools_names_find_our_collectives)
{
    ck_assert_int_eq(cp_collective_find("all_reduce_perf_mpi"), CP_ALLREDUCE);
    ck_assert_int_eq(cp_collective_find("osu_bcast"), CP_BROADCAST);
    ck_assert_int_eq(cp_collective_find("MPI_Reduce_scatter_block"), CP_REDUCE_SCATTER);
    ck_assert_int_eq(cp_collective_find("ncclAllGather"), CP_ALLGATHER);
    ck_assert_int_eq(cp_collective_find("allreduced"), CP_COLLECTIVE_UNKNOWN);
}
END_TEST

START_TEST(bus_factors_are_those_of_nccl_tests)
{
    ck_assert_double_eq(cp_collective_bus_factor(CP_ALLREDUCE, 8), 1.75);
    ck_assert_double_eq(cp_collective_bus_factor(CP_ALLTOALL, 8), 0.875);
    ck_assert_double_eq(cp_collective_bus_factor(CP_BROADCAST, 8), 1);
}
END_TEST

START_TEST(a_type_has_several_names)
{
    ck_assert_str_eq(cp_dtype_name(cp_dtype_find("ncclFloat16")), "half");
    ck_assert_int_eq(cp_dtype_bytes(cp_dtype_find("BF16")), 2);
    ck_assert_int_eq(cp_dtype_find("quad"), CP_DTYPE_UNKNOWN);
}
END_TEST

START_TEST(a_swap_of_two_letters_is_one_edit)
{
    const char *names[] = {"nodes", "timeout", "timers", NULL};
    ck_assert_str_eq(cp_suggest_among("TIMEUOT", names), "timeout");
}
END_TEST

CP_TEST_SUITE("names", other_tools_names_find_our_collectives, bus_factors_are_those_of_nccl_tests,
              a_type_has_several_names, a_swap_of_two_letters_is_one_edit)
