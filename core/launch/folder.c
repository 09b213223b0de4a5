#include "config.h"
#include "core/launch/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/profile_format.h"
#include "core/random.h"
#include "core/launch/place.h"

#define MARK_PREFIX "launch."

/* A number that all ranks of one launch agree on, and other launches do not have. */
static uint64_t identify_launch(void)
{
    static const char *const names[] = {"SLURM_JOB_ID",
                                        "SLURM_RESTART_COUNT",
                                        "PMIX_NAMESPACE",
                                        "PMI_JOBID",
                                        "TORCHELASTIC_RUN_ID",
                                        "MASTER_PORT",
                                        "OMPI_MCA_orte_precondition_transports"};
    /* Under mpirun in a job, the ranks beside mpirun are in no step, and the others are in one. */
    const char *step =
        getenv("PMIX_NAMESPACE") || getenv("MPI_LOCALNRANKS") ? NULL : getenv("SLURM_STEP_ID");
    bool launched = step || getenv("PMIX_NAMESPACE") || getenv("PMI_RANK");
    const char *tasks = step ? getenv("SLURM_STEP_NUM_TASKS") : NULL;
    bool under_torchrun = getenv("TORCHELASTIC_RUN_ID");
    if (!under_torchrun && (!launched || (tasks && strcmp(tasks, "1") == 0)))
        return cp_random_mix((uint64_t)cp_clock_read_ns(CLOCK_REALTIME)) ^ (uint64_t)getpid();
    uint64_t hash = step ? strtoull(step, NULL, 10) + 1 : 0;
    /* torchrun's id and port can be the same each time; on one node, its process id is not. */
    const char *ranks = getenv("WORLD_SIZE"), *local_ranks = getenv("LOCAL_WORLD_SIZE");
    if (under_torchrun && ranks && local_ranks && strcmp(ranks, local_ranks) == 0)
        hash += (uint64_t)getppid() << 32;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        for (const char *letter = getenv(names[i]); letter && *letter; letter++)
            hash = cp_random_mix(hash + i) ^ (unsigned char)*letter;
    return cp_random_mix(hash);
}

static bool is_mark(const char *name)
{
    return fnmatch(MARK_PREFIX "????????????????", name, 0) == 0 &&
           fnmatch(MARK_PREFIX "*[!0-9a-f]*", name, 0) != 0;
}

static bool is_anchor(const char *name)
{
    return fnmatch("*.clock.jsonl", name, 0) == 0;
}

static bool is_data(const char *name)
{
    return strstr(name, ".mpi.jsonl") || strstr(name, ".nccl.jsonl") ||
           fnmatch("*.?pu" CP_PROFILE_SUFFIX, name, 0) == 0;
}

static bool write_anchor(const char *folder, CpError *error)
{
    char text[2048], path[PATH_MAX + 300];
    CpJsonl line = {.buffer = text, .capacity = sizeof text};
    cp_jsonl_begin(&line);
    cp_jsonl_text(&line, "type", "clock");
    cp_place_add_anchor(&line);
    cp_jsonl_end(&line);

    snprintf(path, sizeof path, "%s/%s.clock.jsonl", folder, cp_place_host().text);
    /* Appending lets several processes of one host do this at once; readers take the earliest. */
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool written = file >= 0 && write(file, text, line.length) == (ssize_t)line.length;
    if (file >= 0 && close(file) != 0)
        written = false;
    return written || cp_error_set(error, "cannot write %s: %s", path, strerror(errno));
}

/* Each recorder leaves its mark before any other file, so files without ours are not ours. */
static bool holds_another(DIR *entries, int folder, const char *mark)
{
    bool has_recording = false;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (is_mark(name) && strcmp(name, mark) != 0)
            return true;
        has_recording |= is_anchor(name);
    }
    return has_recording && faccessat(folder, mark, F_OK, 0) != 0;
}

bool cp_folder_prepare(const char *folder, bool append, CpError *error)
{
    DIR *entries = cp_place_make_folder(folder) ? opendir(folder) : NULL;
    if (!entries)
        return cp_error_set(error, "cannot make the folder %s: %s", folder, strerror(errno));
    char mark[64];
    snprintf(mark, sizeof mark, MARK_PREFIX "%016llx", (unsigned long long)identify_launch());
    bool taken = !append && holds_another(entries, dirfd(entries), mark);
    int fd = taken ? -1 : openat(dirfd(entries), mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    int cause = errno;
    closedir(entries);
    if (taken)
        return cp_error_set(error,
                            "%s already holds a recording; remove it, name another folder, or "
                            "add to it with --append",
                            folder);
    if (fd < 0)
        return cp_error_set(error, "cannot write in %s: %s", folder, strerror(cause));
    close(fd);
    return write_anchor(folder, error);
}

void cp_folder_withdraw(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    bool is_unused = true;
    for (const struct dirent *entry; is_unused && (entry = readdir(entries));)
        is_unused = !is_data(entry->d_name);
    rewinddir(entries);
    for (const struct dirent *entry; is_unused && (entry = readdir(entries));)
        if (is_mark(entry->d_name) || is_anchor(entry->d_name))
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}
