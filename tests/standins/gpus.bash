# shellcheck shell=bash
# Stand-in GPUs for Bats files. Load it after tests/common.bash.

# Usage: put_gpus_on_pci_bus COUNT. They are there whether or not CUDA can use them.
put_gpus_on_pci_bus() {
    local gpu device
    export COMMSPERF_SYSFS=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/sys
    rm -rf "$COMMSPERF_SYSFS/bus"
    mkdir -p "$COMMSPERF_SYSFS/bus/pci/devices"
    for ((gpu = 0; gpu < $1; gpu++)); do
        printf -v device '%s/bus/pci/devices/0000:%02x:00.0' "$COMMSPERF_SYSFS" $((0x1a + gpu))
        mkdir "$device"
        echo 0x10de >"$device/vendor"
        echo 0x030200 >"$device/class"
        echo 0 >"$device/numa_node"
    done
}

# Usage: use_standin_gpus COUNT. Programs started after this see that many working GPUs.
use_standin_gpus() {
    need_feature cuda
    put_gpus_on_pci_bus "$1"
    unset CUDA_VISIBLE_DEVICES
    export CP_STANDIN_GPUS=$1
    export LD_LIBRARY_PATH=$BUILD/tests/standins${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Usage: use_no_gpus. Hides the real GPUs of the machine that runs the tests.
use_no_gpus() {
    put_gpus_on_pci_bus 0
    export CUDA_VISIBLE_DEVICES=
}
