# shellcheck shell=bash
# commsperf-memcpy: every direction and method, and its kernels under compute-sanitizer.

check "device to device, 1 B to 16 GiB" 40 commsperf-memcpy --backend cuda &&
    tables "Device to device"
check "every other direction, to 256 MiB" 60 commsperf-memcpy --backend cuda -f 16 -e 256M \
    --direction h2d,d2h,bidirectional,h2d-pageable,d2h-pageable,p2p && tables "Across links"
if grep -q '^# p2p: skipped' "$LOG"; then left_out "GPU to GPU" "only one GPU is visible"; fi
check "latency" 30 commsperf-memcpy --direction device-latency -f 4 && tables "Latency of GPU memory"
check "odd sizes" 20 commsperf-memcpy --direction d2d,bidirectional -f 3 -e 50M -n 3
check_sanitized "copy, pattern, gate and chase kernels in compute-sanitizer" 40 \
    commsperf-memcpy --direction d2d,h2d,d2h,device-latency -f 37 -e 2M -n 2 -w 1
