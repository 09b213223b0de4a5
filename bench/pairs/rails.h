/* Keeps each process's traffic on its own rail: the NIC with its number on the node. */
#pragma once
#include <stdbool.h>

#include "core/error.h"

typedef struct {
    char nic[64];     /* empty if the library is left to choose */
    int active_ports; /* of this node's RDMA devices */
} CpRail;

/* Sets the libraries' variables, so it comes before MPI starts. `nics` is a list with commas. If it
 * is NULL, NCCL takes the NIC nearest to its GPU, and MPI gets the node's RDMA ports if there is
 * one for each process. Unless `on_mpi`, MPI only starts NCCL, and keeps the site's settings for
 * that. */
bool cp_rail_claim(CpRail *rail, const char *nics, bool on_mpi, CpError *error);
