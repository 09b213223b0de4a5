/* Defines a wrapper under both of an MPI function's names. Fortran's bindings, and profilers that
 * are loaded before us, call the PMPI_ one. */
#pragma once
#include "trace/mpi/library.h"
#include "trace/pool.h"

/* Set during a wrapped call, so that the calls which it makes are not recorded as well. */
extern _Thread_local bool cp_mpi_inside
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

enum { CP_MPI_SUCCESS = 0, CP_MPI_ERR_OTHER = 15 };

#define CP_MPI_LIST(...) __VA_ARGS__

#define CP_MPI_EXPORT(symbol, name, parameters, arguments)                                         \
    __attribute__((visibility("default"))) int symbol parameters;                                  \
    int symbol parameters                                                                          \
    {                                                                                              \
        static name##Function *_Atomic found;                                                      \
        name##Function *next = CP_PEEK(found);                                                     \
        if (!next) {                                                                               \
            next = cp_mpi_find_next(#symbol);                                                      \
            CP_POKE(found, next);                                                                  \
        }                                                                                          \
        if (!next || cp_mpi_inside)                                                                \
            return next ? next arguments : CP_MPI_ERR_OTHER;                                       \
        cp_mpi_inside = true;                                                                      \
        int outcome = trace_##name(next, CP_MPI_LIST arguments);                                   \
        cp_mpi_inside = false;                                                                     \
        return outcome;                                                                            \
    }

/* The wrapper's body follows. It calls the real function as `next`. */
#define CP_MPI_WRAP(name, parameters, arguments)                                                   \
    typedef int name##Function parameters;                                                         \
    static inline int trace_##name(name##Function *next, CP_MPI_LIST parameters);                  \
    CP_MPI_EXPORT(MPI_##name, name, parameters, arguments)                                         \
    CP_MPI_EXPORT(PMPI_##name, name, parameters, arguments)                                        \
    static inline int trace_##name(name##Function *next, CP_MPI_LIST parameters)
