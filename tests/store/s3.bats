#!/usr/bin/env bats
# Every test names its own endpoint on loopback.

load ../common
load ../parsers/records
load services

setup_file() {
    make_services_folder
}

teardown_file() {
    stop_services s3
}

setup() {
    need_feature curl sqlite
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AWS_@}" "${!NVCOMMS_PERF_@}" "${!COMMSPERF_S3_@}"
    export HOME=$PWD no_proxy='*'
}

teardown() {
    [[ -z ${MOCK-} ]] || kill "$MOCK"
}

use_minio() {
    need_program "${MINIO:-minio}" curl
    service s3 start
    eval "$(service s3 env)"
}

# Usage: start_mock [CERTIFICATE-AND-KEY]
start_mock() {
    python3 "$BATS_TEST_DIRNAME/flaky_s3.py" port "$@" >requests 2>/dev/null 3>&- &
    MOCK=$!
    until [[ -s port ]]; do kill -0 "$MOCK" && sleep 0.02; done
    export AWS_ACCESS_KEY_ID=key AWS_SECRET_ACCESS_KEY=secret
}

# Usage: signed_curl URL [FLAG...]
signed_curl() {
    curl -qsSf --aws-sigv4 "aws:amz:$AWS_REGION:s3" -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$@"
}

@test "a file is kept once under its hash, and its runs point to it" {
    use_minio
    make_job job
    tar -czf job.tar.gz job
    key=$AWS_S3_BUCKET/team/$(sha256sum <job.tar.gz | cut -c1-64).tar.gz
    commsperf upload job.tar.gz --db-url test.db
    run -0 commsperf upload job.tar.gz --db-url test.db --s3-bucket "s3://$AWS_S3_BUCKET/team"
    [[ ${lines[0]} == "job.tar.gz: stored as s3://$key" ]]
    same "$(sqlite3 test.db 'SELECT DISTINCT object_url FROM records')" "s3://$key"
    signed_curl "$AWS_ENDPOINT_URL/$key" | cmp - job.tar.gz
    mv job.tar.gz other.tar.gz
    run -0 commsperf upload other.tar.gz --s3-bucket "$AWS_S3_BUCKET/team/"
    [[ $output == "other.tar.gz: already stored as s3://$key" ]]
}

@test "a large file goes in parts" {
    use_minio
    truncate -s 17M padding
    tar -cf large.tar -C "$LOGS" osu.log
    cat padding >>large.tar
    run -0 commsperf upload large.tar --s3-bucket "$AWS_S3_BUCKET"
    signed_curl "$AWS_ENDPOINT_URL/${output#*s3://}" -D headers | cmp - large.tar
    grep -i '^etag: .*-2"' headers
}

@test "a folder is kept as its records, with keys from the AWS profile" {
    use_minio
    mkdir .aws
    printf '[ci]\naws_access_key_id = %s\naws_secret_access_key = %s\n' \
        "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" >.aws/credentials
    make_job job
    run -0 env -u AWS_ACCESS_KEY_ID -u AWS_SECRET_ACCESS_KEY AWS_PROFILE=ci \
        NVCOMMS_PERF_S3_BUCKET="$AWS_S3_BUCKET" commsperf upload job
    signed_curl "$AWS_ENDPOINT_URL/${output#*s3://}" | cmp - <(commsperf convert job -o jsonl:-)
}

@test "temporary keys work" {
    use_minio
    body='Action=AssumeRole&DurationSeconds=900&Version=2011-06-15'
    answer=$(curl -qsSf --aws-sigv4 "aws:amz:$AWS_REGION:sts" -d "$body" \
        -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$AWS_ENDPOINT_URL/")
    [[ $answer =~ AccessKeyId\>([^\<]*).*\<SecretAccessKey\>([^\<]*).*\<SessionToken\>([^\<]*) ]]
    temporary=(env AWS_ACCESS_KEY_ID="${BASH_REMATCH[1]}" AWS_SECRET_ACCESS_KEY="${BASH_REMATCH[2]}")
    token=${BASH_REMATCH[3]}
    run -1 "${temporary[@]}" commsperf upload "$LOGS/imb.log" --s3-bucket "$AWS_S3_BUCKET"
    "${temporary[@]}" AWS_SESSION_TOKEN="$token" commsperf upload "$LOGS/imb.log" --s3-bucket "$AWS_S3_BUCKET"
}

@test "a refusal names its cause and no key, and the database stays empty" {
    use_minio
    run -1 commsperf upload "$LOGS/osu.log" --s3-bucket "$AWS_S3_BUCKET" --s3-secret-key s3cret --db-url test.db
    [[ $output == *SignatureDoesNotMatch* && $output != *s3cret* ]]
    [[ ! -s test.db ]]
    run -1 commsperf upload "$LOGS/osu.log" --s3-bucket absent
    [[ $output == *NoSuchBucket* ]]
    run -2 env -u AWS_ACCESS_KEY_ID commsperf upload "$LOGS/osu.log" --s3-bucket "$AWS_S3_BUCKET"
    [[ $output == *"no keys for S3"* ]]
}

@test "a busy server is tried again" {
    start_mock
    commsperf upload "$LOGS/osu.log" --s3-bucket b --s3-endpoint "http://127.0.0.1:$(<port)" --s3-session-token t
    same "$(<requests)" 'HEAD t' 'PUT t' 'PUT t' 'PUT t'
}

@test "TLS is verified, against AWS_CA_BUNDLE if that is set" {
    need_program openssl
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=127.0.0.1 \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
    cat key.pem certificate.pem >both.pem
    start_mock both.pem
    upload=(commsperf upload "$LOGS/osu.log" --s3-bucket b --s3-endpoint "https://127.0.0.1:$(<port)")
    run -1 "${upload[@]}"
    [[ $output == *certificate* && ! -s requests ]]
    AWS_CA_BUNDLE=certificate.pem "${upload[@]}"
}
