#!/usr/bin/env bats
load copy

@test "the copy kernels load and store 16 bytes at a time, from registers" {
    need_feature cuda
    "$(sed -n 's/^NVCC = //p' "$BUILD/Makefile")" -O3 -I"$SOURCE" -arch=sm_80 -ptx -o kernels.ptx \
        "$SOURCE/bench/copy/kernels.cu"
    for kernel in copy:v4 tiles:v4 widen_tiles:v2 narrow_tiles:v4; do
        sed -n "/\.entry cp_${kernel%:*}_kernel_entry/,/^}/p" kernels.ptx >one.ptx
        (($(grep -cE "ld\.global\.(nc\.)?${kernel#*:}\.[ub]32" one.ptx) >= 4))
        (($(grep -cE 'st\.global\.v4\.[ub]32' one.ptx) >= 4))
    done
    run -1 grep '\.local' kernels.ptx
}
