# shellcheck shell=bash
# For the Bats files of the copy benchmarks.
load ../common
load ../standins/gpus

# Usage: describe_cpus NODES. Each CPU gets an L1 of 4 KiB, and all share an L2 of 64 KiB. With two
# nodes, the first CPU that the test may use is node 0 and the others are node 1.
describe_cpus() {
    local system=$COMMSPERF_SYSFS/devices/system first cpu
    first=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    mkdir -p "$system"/node/node{0,1}
    echo "0-$(($1 - 1))" >"$system/node/online"
    echo "0-$(($1 == 1 ? 1023 : first))" >"$system/node/node0/cpulist"
    echo "$((first + 1))-1023" >"$system/node/node1/cpulist"
    for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
        describe_cache "$system/cpu/${cpu##*/}/cache/index0" 1 Data 4K "${cpu##*cpu}"
        describe_cache "$system/cpu/${cpu##*/}/cache/index1" 1 Instruction 1M "${cpu##*cpu}"
        describe_cache "$system/cpu/${cpu##*/}/cache/index2" 2 Unified 64K 0-1023
    done
}

describe_cache() {
    mkdir -p "$1"
    echo "$2" >"$1/level"
    echo "$3" >"$1/type"
    echo "$4" >"$1/size"
    echo "$5" >"$1/shared_cpu_list"
}

# Usage: cells COLUMN... Those of each row in $RECORD (default: record), a row a line; - if empty.
cells() {
    awk -v names="$*" 'BEGIN { count = split(names, name, " ") }
        /^\{"record":"row"/ {
            for (i = 1; i <= count; i++) {
                cell = "-"
                if (match($0, "\"" name[i] "\":(\"[^\"]*\"|[^,}]*)"))
                    cell = substr($0, RSTART + length(name[i]) + 3, RLENGTH - length(name[i]) - 3)
                gsub(/"/, "", cell)
                printf "%s%s", cell, i < count ? " " : "\n"
            }
        }' "${RECORD:-record}"
}

# Usage: distinct COLUMN... The different rows of `cells`, in order, joined by commas.
distinct() {
    cells "$@" | awk '!seen[$0]++' | paste -sd ,
}

# Usage: every_row AWK-CONDITION COLUMN... There are rows, and it holds for each; $1 is the first column.
every_row() {
    cells "${@:2}" | awk "function near(a, b) { return a > 0.999 * b && a < 1.001 * b }
        !($1) { print \"not so: \" \$0; bad = 1 } END { exit bad || NR == 0 }"
}

# Usage: as_rank RANK PROCESSES COMMAND... As Open MPI's mpirun would start it, on one node.
as_rank() {
    OMPI_COMM_WORLD_RANK=$1 OMPI_COMM_WORLD_LOCAL_RANK=$1 OMPI_COMM_WORLD_SIZE=$2 \
        OMPI_COMM_WORLD_LOCAL_SIZE=$2 "${@:3}"
}
