#!/usr/bin/env bats

load ../common
load ../parsers/records
load services

setup_file() {
    make_services_folder
    awk 'BEGIN { print "run,hosts,size_bytes,time_us"
                 for (i = 0; i < 40000; i++) print "r" int(i / 20) ",n1," i "," i / 8 }' \
        >"$BATS_FILE_TMPDIR/large.csv"
}

teardown_file() {
    stop_services postgres mariadb
}

# Usage: use KIND. Sets URL to an empty database, and defines `sql STATEMENT`.
use() {
    need_feature "$1"
    case $1 in
    sqlite)
        need_program sqlite3
        URL=sqlite:///$PWD/test.db
        sql() { sqlite3 -cmd '.timeout 60000' test.db "$1"; }
        return
        ;;
    postgresql)
        need_program psql pg_ctlcluster
        service postgres start
        eval "$(service postgres env)"
        URL=$COMMSPERF_TEST_POSTGRES_URL
        sql() { psql -XqAt "$COMMSPERF_TEST_POSTGRES_URL" -c "$1"; }
        ;;
    mysql)
        need_program mariadb mariadb-install-db
        service mariadb start
        eval "$(service mariadb env)"
        URL=$COMMSPERF_TEST_MYSQL_URL
        [[ $URL =~ :([^:]*)@.*:([0-9]+)/ ]]
        CLIENT=(mariadb --no-defaults -N -h 127.0.0.1 -P "${BASH_REMATCH[2]}" -u commsperf -p"${BASH_REMATCH[1]}" commsperf)
        sql() { "${CLIENT[@]}" -e "$1" | tr '\t' '|'; }
        ;;
    esac
    sql 'DROP VIEW IF EXISTS records;
         DROP TABLE IF EXISTS commsperf_schema, runs, measurements, run_fields, node_facts'
}

counts() {
    sql 'SELECT (SELECT COUNT(*) FROM runs), (SELECT COUNT(*) FROM measurements)'
}

check_round_trip() {
    make_job job
    commsperf upload job "$LOGS" --db-url "$URL"
    cmp <(commsperf convert job "$LOGS") <(commsperf convert "$URL")
    same "$(sql "SELECT time_us, hosts FROM records WHERE name = 'theirs' AND size_bytes = 4194304 AND placement = 'in-place'")" \
        '128.02|7birch,cedar'
    same "$(sql "SELECT host, value FROM node_facts WHERE name = 'kernel'")" 'n1|6.1'

    same "$(cells name "$URL?system=birch&benchmark=all_reduce,x&since=2027-02-03" | uniq)" theirs
    same "$(cells name "$URL?job=j7&until=2027-01-02" | uniq)" copy late
    run -2 commsperf convert "$URL?system=x'%20OR%20'1'='1"
    [[ $output == *"no run matches the filters" ]]
    run -2 commsperf convert "$URL?sytem=birch"
    [[ $output == *"did you mean 'system'?" ]]

    before=$(counts)
    tar -czf job.tgz job
    commsperf convert job "$LOGS" -o again.csv
    commsperf upload job.tgz again.csv --db-url "$URL"
    same "$(counts)" "$before"

    sql 'UPDATE commsperf_schema SET version = 2'
    run -1 commsperf upload job --db-url "$URL"
    [[ $output == *"has schema version 2"* ]]
}

check_at_once() {
    pids=()
    for _ in 1 2 3; do
        commsperf upload "$BATS_FILE_TMPDIR/large.csv" --db-url "$URL" 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    same "$(counts)" '2000|40000'
}

# Usage: check_refusal_midway STATEMENT-THAT-FORBIDS STATEMENT-THAT-ALLOWS
check_refusal_midway() {
    commsperf upload "$LOGS/osu.log" --db-url "$URL"
    sql "$1"
    run -1 commsperf upload "$BATS_FILE_TMPDIR/large.csv" --db-url "$URL"
    same "$(counts)" '2|4'
    sql "$2"
    commsperf upload "$BATS_FILE_TMPDIR/large.csv" --db-url "$URL"
    same "$(counts)" '2002|40004'
}

# Starts an upload that stalls once it has sent its runs, and sets UPLOAD to its process.
stall_upload() {
    commsperf upload "$LOGS/osu.log" --db-url "$URL"
    sql "CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
             'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
         CREATE TRIGGER stall AFTER INSERT ON measurements EXECUTE FUNCTION stall()"
    commsperf upload "$BATS_FILE_TMPDIR/large.csv" --db-url "$URL" 3>&- &
    UPLOAD=$!
    until [[ $(sql "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") ]]; do
        kill -0 "$UPLOAD"
    done
}

@test "SQLite: all comes back, filters choose, and a repeat adds nothing" {
    use sqlite
    check_round_trip
}

@test "PostgreSQL: all comes back, filters choose, and a repeat adds nothing" {
    use postgresql
    check_round_trip
}

@test "MariaDB: all comes back, filters choose, and a repeat adds nothing" {
    use mysql
    check_round_trip
}

@test "SQLite: uploads at once into a new database add each run once" {
    use sqlite
    check_at_once
}

@test "PostgreSQL: uploads at once into a new database add each run once" {
    use postgresql
    check_at_once
}

@test "MariaDB: uploads at once into a new database add each run once" {
    use mysql
    check_at_once
}

@test "SQLite: a refusal at the last row leaves nothing, and the retry completes" {
    use sqlite
    check_refusal_midway "CREATE TRIGGER t BEFORE INSERT ON measurements WHEN new.size_bytes = 39999
                          BEGIN SELECT RAISE(FAIL, 'no'); END" 'DROP TRIGGER t'
}

@test "MariaDB: a refusal at the last row leaves nothing, and the retry completes" {
    use mysql
    check_refusal_midway 'ALTER TABLE measurements ADD CONSTRAINT t CHECK (size_bytes <> 39999)' \
        'ALTER TABLE measurements DROP CONSTRAINT t'
}

@test "MariaDB: a server that forbids LOAD DATA LOCAL takes the same" {
    use mysql
    ((EUID == 0)) || skip "only root may change the test server's settings"
    # From its folder, since the path of a socket must be short.
    set_local_infile() {
        env -C "$SERVICES/mariadb/data" mariadb --no-defaults -S mariadb.sock -e "SET GLOBAL local_infile = $1"
    }
    set_local_infile 0
    check_round_trip
    set_local_infile 1
}

@test "PostgreSQL: a killed upload leaves nothing, and the retry completes" {
    use postgresql
    stall_upload
    kill -KILL "$UPLOAD"
    sql 'DROP TRIGGER stall ON measurements'
    same "$(counts)" '2|4'
    commsperf upload "$BATS_FILE_TMPDIR/large.csv" --db-url "$URL"
    same "$(counts)" '2002|40004'
}

@test "PostgreSQL: a server that goes away fails the upload and leaves nothing" {
    use postgresql
    stall_upload
    sql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'commsperf'"
    wait "$UPLOAD" || code=$?
    [[ $code == 1 ]]
    same "$(counts)" '2|4'
}

@test "PostgreSQL: nvcomms-perf's variables and URL work, and a schema's name stays a name" {
    use postgresql
    NVCOMMS_PERF_DB_URL=${URL/postgresql/postgresql+psycopg} NVCOMMS_PERF_DB_SCHEMA='a"; b' \
        commsperf upload -i nccl-tests:"$LOGS/nccl-tests.log"
    same "$(sql 'SELECT COUNT(*) FROM "a""; b".records')" 6
    same "$(cells tool "$URL?schema=a%22;%20b" | uniq)" nccl-tests
}

@test "a wrong password is refused, and not shown" {
    for kind in postgresql mysql; do
        use "$kind"
        run -1 commsperf upload "$LOGS/osu.log" --db-url "${URL/commsperf:/commsperf:s3cret}"
        [[ $output == *"$kind://commsperf@127.0.0.1"* && $output != *s3cret* ]]
        run -2 commsperf convert "${URL/commsperf:/commsperf:s3cret}"
        [[ $output != *s3cret* ]]
    done
}

@test "without a target, results go to SQLite in the user's data folder, which is an input" {
    need_feature sqlite
    XDG_DATA_HOME=$PWD commsperf upload "$LOGS/osu.log"
    same "$(cells benchmark commsperf/results.db | uniq)" bibandwidth alltoall
}

@test "an input with an unreadable part is not stored, and the others are" {
    use sqlite
    sed 's/123456.5/fast/' "$LOGS/records.csv" >bad.csv
    run -2 commsperf upload bad.csv "$LOGS/osu.log" --db-url "$URL"
    [[ $output == *"bad.csv:3:"*"bad.csv: none of it is stored"* ]]
    same "$(counts)" '2|4'
}

@test "a job's later state replaces its earlier one, and an edited run is another run" {
    use sqlite
    make_job job
    cp -r job early
    sed -i '$d' early/runs.jsonl
    for input in early job early; do commsperf upload "$input" --db-url "$URL"; done
    same "$(sql 'SELECT name, status FROM runs ORDER BY name')" 'copy|ok' 'late|truncated' 'theirs|ok'
    commsperf convert job | sed 's/,128.02,/,99,/' >edited.csv
    for _ in 1 2; do commsperf upload edited.csv --db-url "$URL"; done
    same "$(sql "SELECT COUNT(*) FROM runs WHERE name = 'theirs'")" 2
}
