#!/usr/bin/env bats
# Wrong values, hangs, crashes and bad launches must never pass.
# shellcheck disable=SC2154

load ../common
load ranks

@test "one flipped bit in one element of one rank is found, in every operation and type" {
    each "$WITH_DATA" --sizes 1000 -n 1 -w 0 -d all -o all -r 3 --placement out-of-place
    run -1 meddled 4 MEDDLE=flip MEDDLE_RANK=3 "${launch[@]}" -r 0 --then broadcast -b 300K -e 300K -n 1 --record r.jsonl
    # A root that only sends, as the first broadcast's does, has no result to flip.
    # The hypercube receives twice, and passes the first flip on.
    is "$(records end .status)" "$(printf 'wrong %.0s' {1..5})ok$(printf ' wrong%.0s' {1..9})"
    is "$(records row .wrong | tr ' ' '\n' | uniq | xargs)" "1 0 1 3 1"
    [[ $output == *"# Out of bounds values : 2 FAILED"* && $output == *"broadcast gave 2 wrong elements"* ]]
}

@test "an element that never arrives is found, although the timed runs had delivered it" {
    each 'allreduce allgather' --sizes 64 -n 2 -d int8 --placement out-of-place
    run -1 meddled 2 MEDDLE=drop MEDDLE_RANK=1 "${launch[@]}"
    is "$(records row .wrong)" "1 1"
}

# Usage: is_failure STATUS. MPICH's launcher gives 9 instead, if it had to kill a rank.
is_failure() {
    (($1 == 1)) || { (($1 == 9)) && ! on_open_mpi; }
}

@test "a hang ends by itself, names operation, size and rank, and keeps what was measured" {
    run meddled 3 MEDDLE=hang MEDDLE_RANK=2 MEDDLE_COUNT=8 commsperf-allreduce -b 8 -e 64 -f 2 -n 1 -T 1 \
        --placement in-place --record r.jsonl
    is_failure "$status"
    is "$(records end .status) $(records provisional .size_bytes)" "timeout 8 16"
    [[ $(records end .detail) == "hang: allreduce of 32 bytes "*"rank 2 on $HOSTNAME did not arrive"* ]]
    is "$(records facts '.["info.absent_hosts"] // empty')" "$HOSTNAME"
}

@test "when rank 0 itself is stopped, another rank reports it" {
    run meddled 2 MEDDLE=stop MEDDLE_RANK=0 commsperf-alltoall -b 8 -e 8 -T 0.5 --record r.jsonl
    is_failure "$status"
    is "$(records end .status)" timeout
    [[ $output == *"alltoall of 8 bytes"*"rank 0 on $HOSTNAME did not arrive (no answer"* ]]
}

@test "a batch that is longer than the limit, but moves, is no hang" {
    meddled 2 MEDDLE=delay MEDDLE_US=20000 commsperf-allreduce -b 8 -e 8 -n 75 -T 1 --placement in-place >out
}

@test "after a kill the log has the first figures and no end; after an MPI error, the cause" {
    run ! meddled 2 MEDDLE=kill MEDDLE_COUNT=4 commsperf-allreduce -b 8 -e 16 -f 2 -n 1 --log log -J t.json
    is "$(grep -c '^#@ provisional .* size_bytes=8 ' log) $(grep -c '^#@ end' log)" "2 0"
    [[ $(commsperf convert t.json) == *,truncated* ]]
    run -1 meddled 2 MEDDLE=fail MEDDLE_RANK=1 commsperf-allreduce -b 8 -e 8 --record r.jsonl
    [[ $(records end '.status, .detail') == "failed $HOSTNAME: MPI_Allreduce failed: "* ]]
}

@test "separate one-rank jobs are an error" {
    run -1 env SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_TASKS_PER_NODE=4 \
        commsperf-allreduce -b 8 -e 8 --record r.jsonl
    [[ $(records end '.status, .detail') == "failed srun started 4 separate one-rank jobs"* ]]
}

@test "a split that reaches only some processes is an error" {
    run -2 ranks 1 commsperf-allreduce --sizes 8 : -np 1 env 'NCCL_TESTS_SPLIT=MOD 2' commsperf-allreduce --sizes 8
    [[ $output == *"NCCL_TESTS_SPLIT is '' in process 0 but 'MOD 2' in process 1"* ]]
}

@test "what cannot be honoured fails its own run, and the later ones go on" {
    local run=(-b 8 -e 8 -n 1 --record r.jsonl --then)
    run -2 ranks 3 NCCL_TESTS_MIN_BW=1e6 commsperf-allreduce --expect-ranks 4 "${run[@]}" \
        allreduce --expect-nodes 2 "${run[@]}" allreduce --backend nccl "${run[@]}" allreduce -g 2 "${run[@]}" \
        allreduce -G 1 "${run[@]}" allreduce -d bf16 "${run[@]}" allreduce -o avg "${run[@]}" reduce -r 3 "${run[@]}" \
        hypercube "${run[@]}" latency "${run[@]}" allreduce "${run[@]}" allreduce --log missing/log --then \
        allreduce --log both --record ./both --then allreduce -p 1 "${run[@]}" \
        barrier --preflight --expect-ranks 3 -x 0 --record r.jsonl
    is "$(records end .status)" "$(printf 'failed %.0s' {1..12})ok"
    [[ $(records end .detail) == *"expected 4 ranks"*"expected 2 nodes"*"no NVIDIA GPU"*"--ngpus"*"--cudagraph"* ]]
    [[ $(records end .detail) == *"reduce bfloat16"*"no avg"*"no rank 3"*"power of two"*"even number"*"MIN_BW"* ]]
    [[ $output == *"cannot write missing/log"* && $output == *"the table already goes to ./both"* ]]
    [[ $output == *"--parallel_init needs the nccl back end"* ]]
    is "$(records row .size_bytes)" "8 8"
}

@test "GPUs that cannot be used fail the run, instead of falling back to MPI" {
    put_gpus_on_pci_bus 2
    run -1 ranks 2 commsperf-allreduce -b 8 -e 8 --record r.jsonl
    [[ $(records end .detail) == "$HOSTNAME has 2 NVIDIA GPUs on its PCI bus, but none is usable: "* ]]
}
