# shellcheck shell=bash
# The recorder's GPU sources, NVML and CUPTI, around commsperf-memcpy.

record_copies() {
    make -s -C "$BUILD" tests/profile/gpu_records
    commsperf-record --no-collectives -o run -- commsperf-memcpy --direction d2d,h2d -b 16M -e 16M -n 20
    "$BUILD/tests/profile/gpu_records" run/*.profile >records
    grep '^note' records || true
}

# Load, memory, power and clock are the levels 0 to 3.
has_nvml_readings() {
    grep '^fact gpu=[0-9]* GPU-' records
    [[ $(grep '^level' records | sort -u | wc -l) == 4 ]]
}

has_kernels_and_copies() {
    grep '^name' records
    grep -q '^name copy host to device' records
    grep -q '^work .* -1$' records
    (($(grep -c '^work .* 16777216$' records) >= 20))
}

# No link from the host is slower than 0.1 GB/s, and no GPU's memory faster than 30,000.
has_plausible_times() {
    awk '$1 == "start" { start = $2 } $1 == "end" { end = $2 }
        $1 == "work" { if (!first || $2 < first) first = $2; if ($3 > last) last = $3 }
        $1 == "work" && $4 == 16777216 && ($3 - $2 > $4 * 10 || $3 - $2 < $4 / 30000) { print; odd++ }
        END { exit odd || !first || first < start || last > end }' records
}

has_matching_uuid() {
    grep -F "$(sed -n 's/^device //p' records | grep .)" records | grep '^fact gpu='
}

check "record commsperf-memcpy" 40 record_copies || return 0
check "NVML gives load, memory, power and clock" 5 has_nvml_readings
needs "CUPTI" cupti || return 0
check "CUPTI gives kernels, and copies of the right size" 5 has_kernels_and_copies
check "CUPTI's times are plausible, and on the recorder's clock" 5 has_plausible_times
check "CUPTI and NVML agree on the GPU's UUID" 5 has_matching_uuid
