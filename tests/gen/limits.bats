#!/usr/bin/env bats
# Each limit of docs/configuration.md refuses its input within a cap on memory.
# shellcheck disable=SC2154

load ../common

# A sanitizer reserves more address space than any cap allows.
capped() {
    if grep -q fsanitize "$BUILD/config.log"; then "$@"; else prlimit --as=$((512 << 20)) "$@"; fi
}

# Usage: refused MESSAGE [FLAG] <FILE
refused() {
    cat >file
    run -2 --separate-stderr capped commsperf gen --system local "${2:---testset}" ./file
    [[ -z $output && $stderr == "commsperf: ./file"*"$1"* ]]
}

letters() {
    head -c "$1" /dev/zero | tr '\0' a
}

# Usage: repeated COUNT TEXT. The text, so many times with commas between; %g counts them.
repeated() {
    if [[ $2 == *%g* ]]; then seq -s, -f "$2" "$1"; else yes "$2" | head -n "$1" | paste -sd,; fi
}

@test "a file is limited in size, depth and what its aliases come to" {
    run -2 capped commsperf gen --system local --testset /dev/zero
    [[ $output == *'larger than the limit of 8 MiB' ]]
    refused 'nested deeper than 32 levels' <<<"a: $(letters 100 | tr a '[')"
    refused 'aliases nest deeper than 32 levels' < <(echo 'x-0: &a0 []' && for i in {1..40}; do echo "x-$i: &a$i [*a$((i - 1))]"; done)
    refused '1000001 values so far; the limit is 1000000' <<<"a: [$(repeated 1000000 1)]"
    refused 'aliases expand to 1002004 values' <<<"x-: [&a [$(repeated 1000 1)], $(repeated 1000 '*a')]"
    refused 'aliases expand to 101 MiB of text' <<<"x-: [&a $(letters 1M), $(repeated 100 '*a')]"
}

@test "a testset is limited in its runs, their text and its script" {
    local hundred test='{binary: a}'
    hundred="[$(seq -s, 100)]"
    refused 'the sweeps come to 1000000 runs; the limit is 50000' \
        <<<"test: [{binary: a, sweep_args: {a: &h $hundred, b: *h, c: *h}}]"
    refused '257 exceptions' <<<"test: [{binary: a, exceptions: [$(repeated 257 '{}')]}]"
    refused '257 variables and arguments' <<<"test: [{binary: a, sweep_envs: {$(repeated 257 'A%g: 1')}}]"
    refused 'the tests hold 2060000 values' <<<"{common: {sweep_args: {a: $hundred}}, test: [$(repeated 20000 "$test")]}"
    refused 'the tests hold 1001 MiB' <<<"{common: {sweep_envs: {A: $(letters 1M)}}, test: [$(repeated 1000 "$test")]}"
    refused 'the runs hold 10001 MiB' \
        <<<"test: [{benchmark: barrier, sweep_envs: {A: $(letters 1M), B: &h $hundred, C: *h}}]"
    refused "passes Slurm's limit of 4 MiB" <<<"test: [{binary: a, pre_command: [&a $(letters 1M), $(repeated 7 '*a')]}]"
}

@test "user files, systems and host lists are limited" {
    refused '1001 keys; the limit is 1000' --user <<<"{$(repeated 1001 'A%g: 1')}"
    refused 'extend one another more than 8 deep' --systems <<<'{local: {extends: b}, b: {extends: local}}'
    echo "{common: {run_params: {env: [$(repeated 10000 A=1)]}}, $(repeated 10000 's%g: {}')}" >file
    run -2 capped commsperf list --systems file
    [[ $output == *'the systems so far inherit 2000600 values'* ]]
    run -2 capped commsperf gen --system CLUSTER_1 --hosts 'a[0-999999]b[0-999999]'
    [[ $output == *'more than 131072 hosts' ]]
}
