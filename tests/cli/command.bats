#!/usr/bin/env bats
# The command's frame, doctor, and what an installation brings.

load ../common
load ../standins/gpus

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix
    env -u MAKEFLAGS make -s -C "$BUILD" install prefix="$PREFIX" >/dev/null
}

# Usage: completions WORD... for the last of the words.
completions() {
    # shellcheck disable=SC2016 # for the inner shell
    bash -c '. "$PREFIX/share/bash-completion/completions/commsperf"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _commsperf
        echo "${COMPREPLY[*]}"' - "$@"
}

@test "an unknown command gets the nearest name, and nothing on stdout" {
    run -2 --separate-stderr commsperf covnert
    [ -z "$output" ]
    # shellcheck disable=SC2154 # set by run
    [ "$stderr" = "commsperf: unknown command 'covnert'; did you mean 'convert'?" ]
}

@test "help takes a command's name" {
    [ "$(commsperf help)" = "$(commsperf --help)" ]
    [ "$(commsperf help run)" = "$(commsperf run --help)" ]
}

@test "no output replaces an input or a tarball" {
    local words
    commsperf-memcpy --backend host --residence cache -b 8 -e 8 -n 1 --record a.json >a.log
    echo 'test: [{benchmark: memcpy}]' >set.yaml
    tar czf b.tar.gz a.log
    ln -s a.json link.json
    sha256sum a.* b.* set.yaml >sums
    while read -ra words; do
        run ! commsperf "${words[@]}"
        [[ $output == *'is kept as it was'* || $output == *'would replace'* ]]
        sha256sum --quiet -c sums
    done <<'END'
convert a.log -o csv:./a.log
convert a.log -o csv:b.tar.gz
report -o r.html --csv b.tar.gz a.log
report a.log -o html:a.log
diagnose a.json -o link.json
compare a.log a.json -o a.json
gen --system local --testset set.yaml -o set.yaml
END
    commsperf convert a.log -o all.csv
    commsperf convert all.csv a.json -o all.csv
}

@test "a script with CRLF line endings is told so" {
    run -2 commsperf convert a.log -o $'a.csv\r'
    [[ $output == *"'a.csv' ends in a carriage return"* ]]
    printf '#!/bin/sh\r\ntrue\r\n' >job.sh
    chmod +x job.sh
    run -127 commsperf record -o out -- ./job.sh
    [[ $output == *'cannot run ./job.sh: its interpreter is missing'* ]]
}

@test "a plugin on PATH gets its arguments and gives the exit status" {
    printf '#!/bin/sh\nprintf "[%%s]" "$@"\nexit 7\n' >commsperf-hello
    chmod +x commsperf-hello
    PATH=$PWD:$PATH run -7 commsperf hello --to 'a b'
    [ "$output" = "[--to][a b]" ]
}

@test "--version says what was built in" {
    run -0 commsperf --version
    [[ ${lines[0]} =~ ^commsperf\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    if built_with cairo; then [[ ${lines[1]} == *cairo* ]]; else [[ ${lines[1]} != *cairo* ]]; fi
}

@test "doctor runs a job from an installed copy and leaves nothing behind" {
    need_feature mpi
    use_no_gpus
    mkdir tmp
    TMPDIR=$PWD/tmp run -0 "$PREFIX/bin/commsperf" doctor
    [[ $output == *'a job on this machine: 2 ranks on the mpi back end'* ]]
    [ "${lines[-1]}" = "The main job can run here." ]
    run ! compgen -G 'tmp/commsperf*'
}

@test "doctor fails, with the cause, where GPUs are present but unusable" {
    need_feature mpi
    use_no_gpus
    put_gpus_on_pci_bus 2
    TMPDIR=$PWD run -1 commsperf doctor
    [[ $output == *'none of its GPUs is allocated to the job; ask for them'* ]]
    [ "${lines[-1]}" = "The main job cannot run here." ]
}

@test "every program and command has a man page with its flags" {
    need_program help2man
    local name
    for name in "$PREFIX"/bin/* commsperf-{gen,convert,upload,diagnose,doctor}; do
        grep -q "^${name##*/} \\\\- [a-zA-Z]" "$PREFIX/share/man/man1/${name##*/}.1"
    done
    grep -qF '\-\-tolerance' "$PREFIX/share/man/man1/commsperf-diagnose.1"
}

@test "Bash completes commands, flags and systems" {
    [ "$(completions commsperf co)" = "convert compare" ]
    [ "$(completions commsperf diagnose --tol)" = --tolerance ]
    [ "$(completions commsperf-memcpy --dir)" = --direction ]
    [ "$(completions commsperf gen --system CL)" = CLUSTER_1 ]
    [ "$(completions commsperf run --testset = dia)" = diagnose ]
}

@test "Zsh completes them too, on a real terminal" {
    need_program zsh
    cat >drive.zsh <<'ZSH'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($PREFIX/share/zsh/site-functions \$fpath); autoload compinit; compinit -uD"
zpty -w shell 'accept-line() { print -r -- $BUFFER >>typed; BUFFER=; zle .accept-line }; zle -N accept-line'
zpty -w shell $'commsperf diag\t--tol\t'
zpty -w shell $'commsperf gen --system CL\t'
until [[ -f typed && $(wc -l <typed) == 2 ]]; do zpty -rt shell >/dev/null; sleep 0.05; done
ZSH
    timeout 60 zsh -f drive.zsh
    [ "$(xargs <typed)" = "commsperf diagnose --tolerance commsperf gen --system CLUSTER_1" ]
}

@test "the module file names the prefix, and uninstall leaves no file" {
    grep -qxF "prepend-path PATH {$PREFIX/bin}" "$PREFIX"/share/modulefiles/commsperf/*
    env -u MAKEFLAGS make -s -C "$BUILD" uninstall prefix="$PREFIX" >/dev/null
    [ -z "$(find "$PREFIX" ! -type d)" ]
}
