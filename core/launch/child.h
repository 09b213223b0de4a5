/* The recorded command. It is started in two steps, so that sampling can be attached between. */
#pragma once
#include <signal.h>
#include <sys/types.h>

#include "core/error.h"

typedef struct {
    pid_t pid;
    int gate;    /* a socket: a byte lets it go on, and an errno comes back if it cannot start */
    int signals; /* readable when it ends, or when we get a signal for it */
    sigset_t original_mask;
} CpChild;

/* A lone line goes to the shell. Until cp_child_finish, the signals that would end this process
 * wait for the child instead. */
bool cp_child_fork(CpChild *child, char *const *command, CpError *error);

/* Lets it execute. Returns 0, or else reaps it, sets `error` and returns a shell's 126 or 127. */
int cp_child_start(CpChild *child, const char *program, CpError *error);

/* Passes waiting signals on, and says whether it has ended. It is left to be reaped. */
bool cp_child_has_ended(CpChild *child);

void cp_child_finish(CpChild *child);

/* What wait() gave, as a shell gives it. */
int cp_child_status(int wait_status);

/* Whether a lone operand is a line for the shell rather than the name of a program. */
bool cp_child_needs_shell(char *const *command);
