#!/usr/bin/env bats

load ../common
load records

@test "a job reads the same as a folder, in any archive, in any order, and from stdin" {
    make_job "résultats 1"
    same "$(cells 'name system tool status' "résultats 1/" | uniq)" \
        'copy birch commsperf ok' 'copy birch commsperf skipped' 'theirs birch nccl-tests ok' \
        'late birch commsperf truncated'
    expected=$(cells 'run size_bytes time_us status' "résultats 1")
    for ending in tar tar.gz tar.bz2 tar.xz tar.zst; do
        find . -path './r*' -type f | sort -r | tar -caf "job.$ending" -T -
    done
    zip -qr job.zip "résultats 1"
    tar -czf nested.tgz job.tar.xz
    for archive in job.* nested.tgz; do
        mv "$archive" nameless
        same "$(cells 'run size_bytes time_us status' nameless)" "$expected"
    done
    same "$(tar -cz "résultats 1" | cells 'run size_bytes time_us status' -)" "$expected"
}

@test "a job's ok holds only if its measurements agree, and its failure always" {
    make_job job
    sed -i '$d' job/runs/1/record.jsonl
    printf '%s\n' '{"folder":"runs/3","status":"ok"}' \
        '{"folder":"runs/2","status":"timeout","detail":"after 9 s"}' >>job/runs.jsonl
    printf '{"folder":"runs/2","status":"ok' >>job/runs.jsonl
    same "$(cells 'name status detail' job | grep -v skipped | uniq)" \
        'copy truncated its output stops before its end' 'theirs timeout after 9 s' \
        'late truncated its measurements are missing'
}

@test "a later format version is refused" {
    make_job job
    sed -i 's/"version":1/"version":2/' job/manifest.json
    run -2 commsperf convert job -o out.csv
    [[ $output == *"job/manifest.json: has format version 2"* && ! -e out.csv ]]
}

@test "a tarball of nvcomms-perf gives its metadata, parameters and exit status" {
    folder=sweep/LOG_1_sweep_N2 step=1_1_LOG_ar_env1_args1_job77
    mkdir -p "$folder/$step" "$folder/${step}_iter1/rank0_n1"
    printf 'name: "s"\nsystem_metadata:\n  system_name: "H100_birch"\n  mpi_version: null\njunk\n' \
        >$folder/test_sweep_metadata.yml
    printf 'timestamp: "5"\nlibrary:\n  version: "2.27.3"\n' >$folder/test_set_metadata.yml
    for i in 1 2; do
        cat >"$folder/${step}_iter$i.yml" <<END
test_name: "ar"
log_name: "${step}_iter$i.txt"
timestamp: "1798912800"
iteration: "$i"
cmd: "srun --mpi=pmix env P=/opt/venv x env HF_TOKEN=s3cret env xNCCL_ALGO=default bash -c pre; run_test /venv/all_reduce_perf -b8 -R1 --op=max; run_test_status=\$?"
END
    done
    echo 'ret_code="139"' >"$folder/$step/result.txt"
    for copy in "${step}_iter"{1.txt,2.txt,1/rank0_n1/stdout.txt} "$step/job_step_stdout.txt"; do
        cp "$LOGS/nccl-tests.log" "$folder/$copy"
    done
    tar -czf sweep.tar.gz sweep
    names='system started repetition env.P env.NCCL_ALGO param.local_register param.op info.nccl_version status'
    same "$(cells "$names" -i tarball:sweep.tar.gz | uniq -c | tr -s ' ')" \
        ' 6 H100_birch 2027-01-02T18:00:00Z 1 /opt/venv x default 1 max 2.27.3 ok' \
        ' 6 H100_birch 2027-01-02T18:00:00Z 2 /opt/venv x default 1 max 2.27.3 failed'
    run -0 commsperf convert -i tarball:sweep.tar.gz -o csv:out --max-workers 2 -P -c
    [[ $(wc -l <out) == 13 && $(<out) != *s3cret* ]]

    mkdir "$folder/1_2_LOG_never_env1_args1_job77"
    printf 'test_name="never"\nret_code="1"\n' >"$folder/1_2_LOG_never_env1_args1_job77/result.txt"
    same "$(cells 'name system status' sweep | tail -n 1)" 'never H100_birch failed'
}

@test "the CSV of nvcomms-perf keeps its settings and not its secrets" {
    cat >theirs.csv <<END
test_env_vars.NCCL_ALGO,test_env_vars.HF_TOKEN,test_result.size,test_result.in_place.time
Ring,s3cret,8,1.5
END
    same "$(cells 'env.NCCL_ALGO env.HF_TOKEN time_us' theirs.csv)" 'Ring (hidden) 1.5'
}

@test "tar files that were joined are all read" {
    tar -cf a.tar -C "$LOGS" osu.log
    tar -cf b.tar -C "$LOGS" imb.log
    cat a.tar b.tar >both.tar
    same "$(cells tool both.tar | sort -u)" imb osu
}

@test "a database URL that is mistyped or misplaced does not show its password" {
    for url in {postgres:/,mysql//}u:s3cret@127.0.0.1/x 'host=127.0.0.1 password=s3cret'; do
        run -2 commsperf convert "$url"
        [[ $output == *"a database URL starts with"* && $output != *s3cret* ]]
    done
    run -2 commsperf convert "$LOGS/osu.log" -o postgresql://u:s3cret@127.0.0.1/x
    [[ $output == *"use commsperf upload" && $output != *s3cret* ]]
}

@test "CSV and JSON Lines survive each other, and a run given twice counts once" {
    make_job job
    commsperf convert job "$LOGS" -o a.csv
    commsperf convert a.csv -o b.jsonl
    iconv -f UTF-8 -t UTF-16 a.csv >wide.csv
    commsperf convert b.jsonl wide.csv job --max-workers 3 -o c.csv
    cmp a.csv c.csv
}

@test "an unreadable input is named, the rest are converted, and the status says so" {
    echo 'no results' >notes.txt
    run -2 commsperf convert missing.log "$LOGS/osu.log" notes.txt -o out.csv
    [[ ${lines[0]} == "commsperf: missing.log: No such file or directory" ]]
    [[ ${lines[1]} == "commsperf: notes.txt: holds no results in a known format"* ]]
    [[ $(wc -l <out.csv) == 5 ]]
    echo before >out.csv
    run -2 commsperf convert "$LOGS/osu.log" notes.txt --stop-on-error -o out.csv
    [[ $(<out.csv) == before ]]
}

@test "bad usage and an output that cannot be written leave nothing" {
    run -2 commsperf convert -i tarbal:x -o out.csv
    [[ $output == *"did you mean 'tarball'"* ]]
    run -2 commsperf convert "$LOGS/osu.log" -o out.xlsx
    run -2 commsperf convert -o out.csv
    run -1 commsperf convert "$LOGS/osu.log" -o /dev/full
    on_a_full_disk() (trap '' XFSZ && ulimit -f 1 && "$@" 2>/dev/null)
    run -1 on_a_full_disk commsperf convert "$LOGS" -o out.csv
    [[ -z $(ls) ]]
}

@test "--assume fills only what a log does not say" {
    same "$(cells 'benchmark ranks env.A' "$LOGS/osu.log" --assume benchmark=x --assume ranks=2 --assume env.A=b | uniq)" \
        'bibandwidth 2 b' 'alltoall 2 b'
    run -2 commsperf convert "$LOGS/osu.log" --assume ranks=many
}

@test "a cut archive keeps what is whole, and a corrupt one nothing" {
    cp "$LOGS/osu.log" .
    head -c 200000 /dev/urandom >noise
    tar -cz osu.log noise >whole.tgz
    head -c 100000 whole.tgz >cut.tgz
    run -2 commsperf convert cut.tgz -o cut.csv
    [[ $output == *"cut.tgz: the file is cut short"* && $(wc -l <cut.csv) == 5 ]]
    printf 'flipped!' | dd of=whole.tgz bs=1 seek=100000 conv=notrunc status=none
    run -2 commsperf convert whole.tgz -o corrupt.csv
    [[ $output == *"whole.tgz: the file is corrupt"* && ! -e corrupt.csv ]]
}

@test "joined gzip files are all read" {
    gzip -c "$LOGS/osu.log" "$LOGS/imb.log" >both.gz
    same "$(cells tool both.gz | uniq)" osu imb
}

@test "a line or a member past its limit is refused by name" {
    { cat "$LOGS/osu.log"; head -c 17M /dev/zero | tr '\0' x; } >long.log
    run -2 commsperf convert long.log -o out.csv
    [[ $output == *"long.log: line 13 is longer than the limit of 16 MiB"* ]]
    truncate -s 65G huge.log
    tar -S -cf huge.tar huge.log
    run -2 commsperf convert huge.tar
    [[ $output == *"huge.tar/huge.log: is larger than the limit of 64 GiB"* ]]
}

@test "too many columns, fields, labels, warnings or layers are refused or cut short" {
    { printf size_bytes,time_us; printf ',%.0s' {1..70000}; printf '\n8,1\n'; } >wide.csv
    run -2 commsperf convert wide.csv
    [[ $output == *"wide.csv:2: the rest is left out"*"limit of 65536 columns"* ]]
    { echo '#@ begin format=1'; seq -f '#@ facts env.%06g=1' 17000; } >fields.log
    run -2 commsperf convert fields.log -o out.jsonl
    [[ $output == *"fields.log: a run has more than the limit of 16384 named values"* ]]
    seq -f '%g: # OSU MPI Latency Test' 66000 >labels.log
    run -2 commsperf convert labels.log -o /dev/null
    [[ $output == *"labels.log:65537: the rest is left out"*"limit of 65536 processes"* ]]
    { echo '#@ begin format=1'; seq -f '#@ warning text=w%06g' 3000; } >warnings.log
    [[ $(cells warnings warnings.log) == w000001*"; further warnings are left out" ]]
    cp "$LOGS/osu.log" deep
    for _ in {1..9}; do gzip deep && mv deep.gz deep; done
    run -2 commsperf convert deep
    [[ $output == *"deep: is packed in more than 8 layers"* ]]
}

@test "a decimal-comma locale changes nothing" {
    [[ $(LC_ALL=de_DE.UTF-8 commsperf convert "$LOGS") == "$(LC_ALL=C commsperf convert "$LOGS")" ]]
}

@test "the logs of the corpus give their known answers" {
    corpus=${COMMSPERF_CORPUS:-$SOURCE/../shared/corpus}
    [[ -f $corpus/expected.tsv ]] || skip "no corpus of other people's logs at $corpus"
    python3 "$BATS_TEST_DIRNAME/corpus.py" "$corpus"
}

@test "a link in a folder that leads nowhere is named" {
    mkdir logs
    ln -s /no/such/run.log logs/lost.log
    run -2 commsperf convert logs -o out.csv
    [[ $output == *'logs/lost.log: No such file or directory'* ]]
}
