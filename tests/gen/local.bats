#!/usr/bin/env bats
# Jobs on this machine, without Slurm. A test with `scope: gpu` and no GPUs is one plain process.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../common
load ../standins/gpus
load jobs

setup() {
    need_program jq xmllint
    mkdir "$BATS_TEST_TMPDIR/my \$results é"
    cd "$BATS_TEST_TMPDIR/my \$results é" || return
    use_no_gpus
    export PATH=$PWD:$PATH
}

@test "run measures this machine, and ends with a table and the tarball" {
    need_feature mpi
    cat >set.yaml <<'END'
common: {sweep_args: {-b: 8, -e: 64, -f: 8, -n: 2}}
test: [{benchmark: [allreduce, alltoall]}, {benchmark: memcpy, record: true, args: [--residence, cache]}]
END
    run -0 --separate-stderr commsperf run --testset set.yaml --workspace out --generate-test-report junit
    number='[0-9.]+'
    [[ $output =~ allreduce\ +mpi\ +1\ +2\ +1\ +$number\ +8\ B\ +$number\ +[0-9]+\ B\ +ok ]]
    [[ $output =~ memcpy\ h2h\ +host\ +1\ +1\ +1\ +$number\ +8\ B\ +$number\ +64\ B\ +ok ]]
    RESULTS=${lines[-1]}
    same "$(printf '%s\n' "$PWD"/out/*)" "${RESULTS%.tar.gz}.junit.xml" "$RESULTS"
    same "$(runs benchmark status param.maxbytes)" 'allreduce ok 64' 'alltoall ok 64' 'memcpy ok 64'
    [[ $(runs info.backend_reason) == *'no node has an NVIDIA GPU'* ]]
    tar -tzf "$RESULTS" | grep -q '/runs/0003-.*/recording/.'
}

@test "run gives multicopy a line for each direction, without the plain copy" {
    echo 64x64 >shapes
    echo 'test: [{benchmark: multicopy, args: [--shapes, shapes, -n, 1, --method, "fused,plain", --cast-to, fp32]}]' >set.yaml
    run -0 --separate-stderr commsperf run --testset set.yaml
    # With the cast, the fused copy-in writes 16 KiB and the plain one 8 KiB.
    [[ $output =~ multicopy\ copy-out\ [^$'\n']*\ 8\ KiB && $output =~ multicopy\ copy-in\ [^K]*\ 16\ KiB ]]
}

@test "a host file is read as people save it, up to its limit" {
    printf '\xef\xbb\xbfa:4\r\n\r\n# b\r\n  c slots=2\r\na\r\nd#e' >'my hôsts'
    generate --hostfile 'my hôsts' --nodes 4 <<<'test: [{binary: "true"}]'
    run -2 bash job.sh
    [[ $output == *'4 nodes were asked for, but there are 3;'* ]]
    truncate -s 9M 'my hôsts'
    run -2 bash job.sh
    [[ $output == *'larger than the limit of 8 MiB' ]]
}

@test "variables expand by the one rule, in their order, and reach only their own runs" {
    program show <<<'printf "%s|" "$@" "${A-unset}" "$B" "$C" "$ONLY" >>seen; echo >>seen'
    echo 'export C=sourced' >all.sh
    echo 'declare -x ONLY=mpi' >mpi.sh
    cat >systems.yaml <<'END'
s:
  launcher: mpirun
  check_launch: false
  labels: {gpu_type: "$(touch bad)"}
  source: ./all.sh
  source_mpi: ./mpi.sh
  run_params: {env: ["A=system C=\"$C, 'x'\""], nccl: [ONLY=nccl]}
END
    cat >user.yaml <<'END'
B: weak
HOME_OF: top
s:
  baremetal:
    B: ${LATER}/${B}/${HOME_OF}
    LATER: l
    prologue_commands: set -eu; IFS=,
    epilogue_commands: echo "$SYS_INFO_GPU_TYPE" >"$LOG_DIR/note"
    mpi: {HOME_OF: deep}
END
    generate --system s --systems systems.yaml --user user.yaml <<'END'
scope: gpu
common: {binary: show}
test:
  - sweep_envs: {A: [default, "${UNSET:-d} $((1 + 2)) \\$x;\""]}
    sweep_args: {-b: 8, --long: a b, --flag: "", -R: default, "-i ": 3, --key-less=: $TEST_NAME}
  - pre_command: X="it's $(echo "a b")"
    sweep_custom_commands: {post_command: 'echo "post $STEP_NAME" >>seen'}
    args: [$X, ~/x, "*"]
END
    run_job 0
    same "$(<seen)" \
        "-b8|--long|a b|--flag|-i|3|--key-less=show|unset|l/weak/deep|sourced, 'x'|mpi|" \
        "-b8|--long|a b|--flag|-i|3|--key-less=show|d 3 \$x;\"|l/weak/deep|sourced, 'x'|mpi|" \
        "it's a b|$HOME/x|*|system|l/weak/deep|sourced, 'x'|mpi|" "post 0003-$(uname -n)"
    same "$(runs env.A param.b)" 'default 8' 'd 3 $x;" 8' '- -'
    [[ $(tar -xzOf "$RESULTS" --wildcards '*/note') == '$(touch bad)' && ! -e bad ]]
}

@test "names, labels and output stay plain text in the script, the JSON and the XML" {
    program noisy <<<"printf '<&]]> \\0\\1\\xff\\n'; exit 3"
    text=$'a\'b"c $(touch bad) `touch bad` \\n & <é>\nEND\n\t#SBATCH'
    jq -n --arg t "$text" '{description: $t, test: [{name: $t, binary: "noisy", scope: "gpu", labels: {l: $t}}]}' | generate
    run_job 1
    [[ ! -e bad && $(runs name) == "$text" && $(runs param.l) == "$text" ]]
    [[ $(jq -r .description "$FOLDER/manifest.json") == "$text" ]]
    [[ $(junit 'string(//testcase/@classname)') == "$text" && $(junit 'string(//system-out)') == '<&]]>'* ]]
    cmp job.sh "$FOLDER/job.sh"
    commsperf gen --like "$RESULTS" | grep -Fx "$(grep ^cp_description= job.sh)"
}

@test "a failure's cause comes without its colours" {
    program red <<<'printf "\e[1;91mERROR\e[0m: no image\n"; exit 3'
    generate <<<'{scope: gpu, test: [{binary: red}]}'
    run_job 1
    same "$(runs detail)" 'exit status 3: ERROR: no image'
}

@test "a recorded run's failure is put down to the program, not to the recorder" {
    program crash <<<'printf "[n1:7] %s\n" "*** Process received signal ***" "Signal: Segmentation fault (11)"; exit 3'
    generate <<<'{scope: gpu, test: [{binary: crash, record: true}]}'
    run_job 1
    same "$(runs detail)" 'exit status 3: [n1:7] Signal: Segmentation fault (11)'
}

@test "run repeats its benchmarks' warnings" {
    need_feature mpi
    echo 'test: [{benchmark: barrier, args: [-n1]}]' >set.yaml
    run -0 --separate-stderr commsperf run --testset set.yaml --ranks-per-node 1
    [[ $stderr == *'commsperf: warning: with one rank in a communicator'* ]]
}

@test "secrets reach the program, but not the results" {
    program need <<<'[[ $HF_TOKEN$MY_API_KEY$NCCL_SECRET == hush1hush2hush3 ]]'
    printf 'HF_TOKEN: hush1\nprologue_commands: export AWS_SECRET_ACCESS_KEY=hush4\n' >user.yaml
    generate --user user.yaml --append-config-contents <<'END'
test:
  - binary: need
    scope: gpu
    sweep_envs: {MY_API_KEY: hush2, DB: ["postgres://me:hush5@db/x"]}
    sweep_args: {--password=: [hush6, hush7]}
    args: [--token, hush8, --auth, hush10, --db-pass=hush11]
END
    NCCL_SECRET=hush3 UNRELATED=hush9 NCCL_BUFFSIZE=7 run_job 0
    run -1 grep -a hush <(tar -xzOf "$RESULTS") job.err
    same "$(runs info.env.NCCL_BUFFSIZE)" 7 7
    run -2 commsperf gen --like "$RESULTS"
    [[ $output == *'a secret was left out'* ]]
}

@test "a hook that fails or ends the shell fails the job, which still leaves its tarball" {
    generate <<'END'
scope: gpu
test:
  - {binary: "true", post_command: "false"}
  - {binary: "false", post_command: "true"}
  - {binary: "false", post_command: exit 0}
  - {binary: "false", pre_command: trap true EXIT, post_command: "true"}
  - {binary: "true", pre_command: exit 0}
  - {binary: "true", pre_command: set -e; false; true}
  - {binary: "true", post_command: set -e; false; true}
  - {binary: "true", pre_command: "set -euo pipefail; true &", post_command: wait $!}
END
    run_job 1
    same "$(runs status | xargs)" 'failed failed failed failed failed failed failed ok'
    for prologue in 'exit 0' 'set -e; false; true'; do
        echo "prologue_commands: $prologue" >user.yaml
        generate --user user.yaml <<<'{scope: gpu, test: [{binary: "true"}]}'
        run_job 1
        same "$(runs name status)" 'preflight failed' 'true truncated'
    done
}

@test "OSU and IMB fail if they exit 0 without a whole table" {
    program osu_allreduce <<<'printf "%s\n" "# OSU MPI Allreduce Latency Test v7.4" "# Size  Avg Latency(us)" "$@"'
    program IMB-MPI1 <<<'printf "%s\n" "#    Intel(R) MPI Benchmarks 2021.8, MPI-1 part" "$@"'
    generate <<'END'
scope: gpu
test:
  - binary: osu_allreduce
  - {binary: osu_allreduce, args: ["8  1.25"]}
  - {binary: IMB-MPI1, args: ["8  1000  1.25"]}
  - {binary: IMB-MPI1, args: ["# All processes entering MPI_Finalize"]}
END
    run_job 1
    same "$(jq -r '.status // empty' "$FOLDER/runs.jsonl" | grep -v truncated | xargs)" 'failed ok failed ok'
}

@test "a full disk stops the job loudly, and the job resumes once there is room" {
    unshare --mount true 2>/dev/null || unavailable "a small file system needs root"
    program fill <<<'[[ -e ../../filled ]] || { touch ../../filled; cat /dev/urandom >"$LOG_DIR/ballast"; }'
    program count <<<'echo >>../../counted'
    generate <<<'{scope: gpu, test: [{binary: count}, {binary: fill}, {binary: count}]}'
    mkdir small
    unshare --mount bash -ec '
        mount -t tmpfs -o size=2m tmpfs small
        export COMMSPERF_WORKSPACE=small/work
        bash job.sh >full.out 2>full.err || echo $? >full.status
        commsperf convert "$(tail -n 1 full.out)" -o - 2>/dev/null | grep -c ,ok, >full.ok
        ls small/work >full.files
        rm small/work/*/ballast
        bash job.sh --resume
        cp "$(bash job.sh --resume)" resumed.tar.gz' 3>&-
    grep -q 'is the disk full' full.err
    run -1 grep tar.gz full.files
    (($(<full.status) == 1 && $(<full.ok) == 1 && $(wc -l <counted) == 2))
    RESULTS=resumed.tar.gz
    same "$(runs name status)" 'count ok' 'fill ok' 'count ok'
}

@test "Ctrl-C on run ends the program and keeps the results" {
    program hang <<<'exec flock -s lock sleep 300'
    echo '{scope: gpu, test: [{binary: "true"}, {binary: hang}]}' >set.yaml
    env --default-signal=INT commsperf run --testset set.yaml >run.out 3>&- &
    eventually test -e lock
    kill -INT $!
    wait $! || status=$?
    take_results run.out
    ((status == 1))
    same "$(runs status)" ok truncated
    lock_is_free lock
}

@test "an Apptainer container gets the results, the benchmarks and the variables" {
    program apptainer <<'END'
echo "$*" >>"$CALLS"
while [[ $1 != *.sif ]]; do shift; done
exec env A=image LD_LIBRARY_PATH=/image "${@:2}"
END
    program show_mpi <<<'echo "$A $LD_LIBRARY_PATH" >seen'
    cat >user.yaml <<'END'
local:
  baremetal: {A: bare}
  container: {A: mine, LD_LIBRARY_PATH: "/first:${LD_LIBRARY_PATH}", NVCOMMS_PERF_TOOLS_BINARY_SUFFIX: _mpi,
              apptainer: [--bind /data, "${IMAGE}.sif"]}
END
    generate --user user.yaml --run-type container <<<'test: [{binary: show, scope: gpu}]'
    CALLS=$PWD/calls IMAGE=train run_job 0
    same "$(<seen)" 'mine /first:/image'
    [[ $(<calls) == "exec --bind $FOLDER:$FOLDER,"*",$BUILD/bin:$BUILD/bin"*" --pwd "*" --bind /data train.sif bash "* ]]
}

@test "a container runs the benchmarks of the host's /usr/local/bin, and keeps its own" {
    unshare --mount true 2>/dev/null || unavailable "mounts need root"
    # The image is this machine with another /usr/local/bin. The mounts are made for real.
    program apptainer <<'END'
[[ -n $INSIDE ]] || INSIDE=1 exec unshare --mount "$0" "$@"
set -e
root=$IMAGE/root
mount -t tmpfs tmpfs "$root"
for top in /*; do
    if [[ -L $top ]]; then cp -P "$top" "$root"; elif [[ -d $top ]]; then mount --mkdir --rbind "$top" "$root$top"; fi
done
mount --bind "$IMAGE/bin" "$root/usr/local/bin"
while IFS=: read -rd, from to options; do mount --mkdir --bind -o "${options:-rw}" "$from" "$root$to"; done <<<"$3,"
exec chroot "$root" env -C "$5" PATH=/usr/local/bin:/usr/bin "${@:7}"
END
    export IMAGE=$BATS_TEST_TMPDIR/image
    mkdir -p "$IMAGE"/{root,bin} local/bin
    program "$IMAGE/bin/own" <<<'! touch /commsperf-host/usr/local/bin/written'
    cp "$BUILD"/bin/commsperf{,-memcpy} local/bin
    echo 'here: {launcher: mpirun}' >systems.yaml
    echo 'apptainer: [image.sif]' >user.yaml
    echo 'test: [{benchmark: memcpy, args: [-e1, -n1, --residence=cache], pre_command: own}]' >set.yaml
    run -0 --separate-stderr unshare --mount sh -ec 'mount --bind local/bin /usr/local/bin
        /usr/local/bin/commsperf run --system here --systems systems.yaml --user user.yaml --testset set.yaml --run-type container' 3>&-
    RESULTS=${lines[-1]}
    same "$(runs benchmark status info.container)" 'memcpy ok apptainer'
}
