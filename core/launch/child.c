#include "config.h"
#include "core/launch/child.h"

#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128 };

_Noreturn static void execute(char *const *command, int gate, const sigset_t *mask)
{
    char go;
    if (read(gate, &go, 1) == 1) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        if (cp_child_needs_shell(command))
            execl("/bin/sh", "sh", "-c", command[0], (char *)NULL);
        else
            execvp(command[0], command);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(NOT_FOUND);
}

bool cp_child_fork(CpChild *child, char *const *command, CpError *error)
{
    static const int awaited[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    sigset_t mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++)
        sigaddset(&mask, awaited[i]);
    int gates[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates) != 0)
        return cp_error_set(error, "cannot start %s: %s", command[0], strerror(errno));
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the status would be thrown away */
    sigprocmask(SIG_BLOCK, &mask, &child->original_mask);
    child->gate = gates[0];
    child->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    child->pid = child->signals < 0 ? -1 : fork();
    if (child->pid == 0) {
        close(gates[0]);
        execute(command, gates[1], &child->original_mask);
    }
    int cause = errno;
    close(gates[1]);
    if (child->pid > 0)
        return true;
    cp_child_finish(child);
    return cp_error_set(error, "cannot start %s: %s", command[0], strerror(cause));
}

int cp_child_start(CpChild *child, const char *program, CpError *error)
{
    int cause = 0;
    if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1)
        cause = errno;
    else if (recv(child->gate, &cause, sizeof cause, MSG_WAITALL) != sizeof cause)
        return 0;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    bool exists = cause == ENOENT && strchr(program, '/') && access(program, F_OK) == 0;
    cp_error_set(
        error, "cannot run %s: %s", program,
        exists
            ? "its interpreter is missing; check its #! line, and that its lines do not end in CRLF"
            : strerror(cause));
    return cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

/* The terminal's signals reach the command by themselves, and SIGPIPE and SIGXFSZ are our own. */
static bool is_for_child(const struct signalfd_siginfo *received)
{
    return received->ssi_signo != SIGCHLD && received->ssi_pid != (uint32_t)getpid() &&
           (received->ssi_code != SI_KERNEL || received->ssi_signo == SIGHUP);
}

bool cp_child_has_ended(CpChild *child)
{
    struct signalfd_siginfo received;
    while (read(child->signals, &received, sizeof received) == sizeof received)
        if (is_for_child(&received))
            kill(child->pid, (int)received.ssi_signo);
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)child->pid, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           ending.si_pid != 0;
}

void cp_child_finish(CpChild *child)
{
    struct signalfd_siginfo received;
    while (read(child->signals, &received, sizeof received) == sizeof received)
        continue;
    close(child->signals);
    close(child->gate);
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
}

int cp_child_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? KILLED + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

bool cp_child_needs_shell(char *const *command)
{
    return !command[1] && strpbrk(command[0], " \t\n|&;<>$*") && access(command[0], X_OK) != 0;
}
