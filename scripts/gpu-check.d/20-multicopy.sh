# shellcheck shell=bash
# commsperf-multicopy: the shipped shapes, each cast, and ragged tensors at odd addresses.

each_cast() {
    commsperf-multicopy --backend cuda "$@"
    commsperf-multicopy --backend cuda --direction copy-in --cast-to fp32 "$@"
    commsperf-multicopy --backend cuda --direction copy-in --dtype fp32 --cast-to bf16 "$@"
}

check "a Llama-2-70B layer" 30 each_cast --shapes llama2-70b && tables "A Llama-2-70B layer"
check "150 small tensors" 30 each_cast --shapes small-150 && tables "150 small tensors"

echo '[[1], [3, 5], [1001, 67], [7, 4099], [64, 1024], [], [2, 3, 7], [65537]]' >ragged.txt
ragged=(commsperf-multicopy --backend cuda --shapes ragged.txt --world-size 7 --misalign 1 -n 1 -w 1)
for types in "--dtype uint8" "--cast-to fp32" "--dtype fp32 --cast-to bf16"; do
    read -ra flags <<<"$types"
    check "ragged tensors, $types" 20 "${ragged[@]}" "${flags[@]}"
    check_sanitized "the same in compute-sanitizer" 20 "${ragged[@]}" "${flags[@]}"
done
