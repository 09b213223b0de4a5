# shellcheck shell=bash disable=SC2034,SC2154
# ---- What a node says about itself, as the name=value lines of nodes/HOST.txt. Runs on the node.

# Usage: cp_node_file NAME FILE
cp_node_file() {
    local value
    read -r value 2>/dev/null <"$2"
    cp_node_value "$1" "$value"
}

cp_node_value() {
    [[ -z $2 || $2 == \[* || $2 == N/A ]] || echo "$1=${2%%$'\n'*}"
}

# Usage: cp_node_line NAME FILE PREFIX. The rest of the first line that starts so.
cp_node_line() {
    local line
    while IFS= read -r line; do
        [[ $line == "$3"* && ${line#"$3"} =~ ^[[:space:]:=\"]*([^\"]*) ]] || continue
        cp_node_value "$1" "${BASH_REMATCH[1]}"
        return
    done 2>/dev/null <"$2"
}

# Usage: cp_node_version NAME COMMAND...
cp_node_version() {
    local text
    type -P "$2" >/dev/null && text=$("${@:2}" 2>/dev/null) || return 0
    [[ ! $text =~ ^HYDRA[^V]*Version:\ *([^[:space:]]+) ]] || text="MPICH ${BASH_REMATCH[1]}"
    cp_node_value "$1" "$text"
}

cp_node_host() {
    local sys=${COMMSPERF_SYSFS:-/sys} kib file name value
    cp_node_line cpu.model /proc/cpuinfo 'model name'
    echo "cpu.arch=$HOSTTYPE"
    cp_node_value cpu.count "$(nproc --all)"
    cp_node_file cpu.governor "$sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
    read -r _ kib _ </proc/meminfo
    echo "memory.gib=$(((kib + 524288) / 1048576))"
    echo "memlock=$(ulimit -l)"
    cp_node_file kernel /proc/sys/kernel/osrelease
    cp_node_line os /etc/os-release PRETTY_NAME
    cp_node_version mpi_version mpirun --version
    cp_node_version ofed_version ofed_info -s
    cp_node_version libfabric_version fi_info --version
    for file in /etc/nccl.conf "${NCCL_CONF_FILE:-$HOME/.nccl.conf}"; do
        [[ -r $file ]] || continue
        while IFS='=' read -r name value || [[ -n $name ]]; do
            [[ $name != NCCL_* ]] || cp_is_secret "$name=$value" || echo "nccl_conf.$name=$value"
        done <"$file"
    done
}

# Usage: cp_node_nics before|after
cp_node_nics() {
    local sys=${COMMSPERF_SYSFS:-/sys} port device name counter speed
    for port in "$sys"/class/infiniband/*/ports/*; do
        [[ -d $port ]] || continue
        device=${port%/ports/*} name=nic.${device##*/}
        [[ $port == */1 ]] || name+=:${port##*/}
        cp_node_file "$1.$name.pcie_width" "$device/device/current_link_width"
        for counter in symbol_error link_downed link_error_recovery port_rcv_errors port_xmit_discards \
            local_link_integrity_errors excessive_buffer_overrun_errors; do
            cp_node_file "$1.$name.errors.$counter" "$port/counters/$counter"
        done
        for counter in local_ack_timeout_err packet_seq_err; do
            cp_node_file "$1.$name.errors.$counter" "$port/hw_counters/$counter"
        done
        [[ $1 == before ]] || continue
        cp_node_file "$name.rate" "$port/rate"
        cp_node_file "$name.state" "$port/state"
        cp_node_file "$name.link_layer" "$port/link_layer"
        cp_node_file "$name.firmware" "$device/fw_ver"
    done
    for device in "$sys"/class/net/*; do
        [[ $1 == before && (-e $device/device || $device == */eth*) ]] || continue
        if read -r speed 2>/dev/null <"$device/speed" && ((speed > 0)); then
            echo "nic.${device##*/}.rate=$speed Mb/sec"
        fi
    done
}

# NVML's bits, without those that an idle or deliberately clocked GPU shows.
cp_node_throttle() {
    local reason reasons=''
    [[ $2 == 0x* ]] || return 0
    for reason in 4:sw_power_cap 8:hw_slowdown 32:sw_thermal 64:hw_thermal 128:hw_power_brake; do
        ((($2 & ${reason%:*}) == 0)) || reasons+=,${reason#*:}
    done
    reasons=${reasons:-,none}
    echo "$1=${reasons:1}"
}

cp_node_fabric() {
    local line uuid=''
    while read -r line; do
        case $line in
        ClusterUUID*) uuid=${line##* } ;;
        esac
    done < <(nvidia-smi -q -i 0 2>/dev/null)
    [[ $uuid != *[1-9a-f]* ]] || cp_node_value fabric.cluster_uuid "$uuid"
}

# Usage: cp_node_gpus before|after
cp_node_gpus() {
    local device vendor class on_bus=0 count table gpu visible
    local query=index,name,driver_version,vbios_version,power.limit,pcie.link.width.current,clocks.sm
    query+=,clocks.mem,temperature.gpu,clocks_throttle_reasons.active
    query+=,ecc.errors.corrected.volatile.total,ecc.errors.uncorrected.volatile.total
    for device in "${COMMSPERF_SYSFS:-/sys}"/bus/pci/devices/*; do
        read -r vendor 2>/dev/null <"$device/vendor" && [[ $vendor == 0x10de ]] &&
            read -r class <"$device/class" && [[ $class == 0x03* ]] && on_bus=$((on_bus + 1))
    done
    count=$on_bus
    if ((on_bus == 0)) || ! type -P nvidia-smi >/dev/null; then
        :
    elif table=$(nvidia-smi --query-gpu="$query" --format=csv,noheader,nounits 2>&1); then
        count=0
        while IFS=, read -ra gpu; do
            [[ ${gpu[0]} == +([0-9]) ]] || continue
            count=$((count + 1)) device=gpu.${gpu[0]}
            cp_node_value "$1.$device.pcie_width" "${gpu[5]}"
            cp_node_value "$1.$device.sm_mhz" "${gpu[6]}"
            cp_node_value "$1.$device.memory_mhz" "${gpu[7]}"
            cp_node_value "$1.$device.temperature_c" "${gpu[8]}"
            cp_node_throttle "$1.$device.throttle" "${gpu[9]}"
            cp_node_value "$1.$device.errors.ecc_corrected" "${gpu[10]}"
            cp_node_value "$1.$device.errors.ecc_uncorrected" "${gpu[11]}"
            [[ $1 == before ]] || continue
            ((count > 1)) || printf '%s\n' "gpu.model=${gpu[1]}" "gpu.driver=${gpu[2]}"
            cp_node_value "$device.vbios" "${gpu[3]}"
            cp_node_value "$device.power_limit_w" "${gpu[4]}"
        done <<<"${table//, /,}"
        if table=$(nvidia-smi --query-compute-apps=pid --format=csv,noheader 2>/dev/null); then
            echo "$1.gpu.processes=$(printf '%s' "${table:+$table$'\n'}" | sort -u | wc -l)"
        fi
        [[ $1 != before ]] || cp_node_fabric
    else
        count=0
        cp_node_value gpu.problem "nvidia-smi says: $table"
    fi
    [[ $1 == before ]] || return 0
    if [[ -v CUDA_VISIBLE_DEVICES ]]; then
        IFS=, read -ra visible <<<"${CUDA_VISIBLE_DEVICES/#@(NoDevFiles|-1)/}"
        ((count <= ${#visible[@]})) || count=${#visible[@]}
    fi
    printf '%s\n' "gpu.pci_count=$on_bus" "gpu.count=$count"
}

# Usage: cp_node_program VALUE. Says if it cannot start here, and which libraries it would load.
cp_node_program() {
    local program name='' path
    cp_rank_find_program "$1"
    if ! program=$(type -P -- "$REPLY") || [[ ! -x $program ]]; then
        if [[ $1 == @* ]]; then
            echo "problem=$REPLY is missing; install commsperf there, or set COMMSPERF_BIN to its folder"
        else
            [[ $1 != *\$* ]] || name=" ($1), or the variables in them"
            echo "problem=$REPLY is missing or not executable; correct the test's path and binary$name"
        fi
        return
    fi
    while read -r name _ path _; do
        case $name:$path in
        *:not) echo "problem=$program needs $name; add its folder to LD_LIBRARY_PATH in the user file" ;;
        libmpi.so* | libmpich.so* | libnccl.so* | libcudart.so*) echo "library.${name%%.*}=$(realpath "$path")" ;;
        esac
    done < <(ldd "$program" 2>/dev/null)
}
