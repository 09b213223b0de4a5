# shellcheck shell=bash disable=SC2034,SC2154
# ---- Text. A function that gives a text leaves it in REPLY, which costs no process.

shopt -s extglob

cp_say() {
    printf 'commsperf: %s\n' "$*" >&2
}

# Usage: cp_join SEPARATOR WORD...
cp_join() {
    local IFS=$1
    REPLY="${*:2}"
}

cp_utf8=$'^([\x01-\x7f]|[\xc2-\xdf][\x80-\xbf]|(\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]'
cp_utf8+=$'|\xed[\x80-\x9f])[\x80-\xbf]|(\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2})*$'

# JSON and XML both refuse bytes that are not UTF-8.
cp_as_utf8() {
    REPLY=$1
    [[ $1 != *[$'\x80'-$'\xff']* || $1 =~ $cp_utf8 ]] || REPLY=${1//[$'\x80'-$'\xff']/?}
}

cp_as_json() {
    local code
    cp_as_utf8 "$1"
    REPLY=${REPLY//\\/\\\\}
    REPLY=${REPLY//\"/\\\"}
    while [[ $REPLY == *[[:cntrl:]]* && $REPLY =~ [[:cntrl:]] ]]; do
        printf -v code '\\u%04x' "'${BASH_REMATCH[0]}"
        REPLY=${REPLY//"${BASH_REMATCH[0]}"/"$code"}
    done
    REPLY=\"$REPLY\"
}

cp_as_xml() {
    cp_as_utf8 "$1"
    [[ $REPLY == *[^-\ ./0-9:=A-Z_a-z]* ]] || return 0
    REPLY=${REPLY//&/'&amp;'} REPLY=${REPLY//</'&lt;'} REPLY=${REPLY//>/'&gt;'}
    REPLY=${REPLY//\"/'&quot;'} REPLY=${REPLY//$'\n'/'&#10;'} REPLY=${REPLY//$'\r'/'&#13;'}
    REPLY=${REPLY//$'\t'/'&#9;'} REPLY=${REPLY//[[:cntrl:]]/?} REPLY=${REPLY//$'\xef\xbf'[$'\xbe\xbf']/?}
}

# Usage: cp_json_object [NAME VALUE]...
cp_json_object() {
    local members=''
    while (($#)); do
        cp_as_json "$1"
        members+=,$REPLY:
        case $1 in
        nodes | ranks | repetition | seconds | version) REPLY=$2 ;;
        *) cp_as_json "$2" ;;
        esac
        members+=$REPLY
        shift 2
    done
    REPLY="{${members:1}}"
}

# Usage: cp_json_field OBJECT NAME. Fails if the flat object has no such text or number.
cp_json_field() {
    local pattern="[{,]\"$2\":(\"(([^\"\\\\]|\\\\.)*)\"|([0-9.]+))"
    REPLY=
    [[ $1 == *\""$2"\":* && $1 =~ $pattern ]] || return 1
    REPLY=${BASH_REMATCH[2]}${BASH_REMATCH[4]}
    printf -v REPLY %b "${REPLY//\\\"/\"}"
}

cp_is_secret() {
    [[ ${1^^} =~ $cp_secret_pattern ]]
}

# The one rule for values: they expand as a here-document does, and so does a leading "~/".
cp_expand() {
    local cp_text=${1/#\~\//\$HOME/} cp_result=''
    REPLY=$1
    [[ $cp_text == *[\$\`\\]* ]] || return 0
    eval "IFS= read -rd '' cp_result <<COMMSPERF_END"$'\n'"$cp_text."$'\nCOMMSPERF_END'
    REPLY=${cp_result%.$'\n'}
    [[ -n $cp_result ]]
}

# The value that expands to this text.
cp_literal() {
    REPLY=${1//\\/\\\\} REPLY=${REPLY//\$/\\\$} REPLY=${REPLY//\`/\\\`}
}

# Usage: cp_split ENTRY... Leaves the entries' shell words in cp_words.
cp_split() {
    local - cp_entry
    set -f
    cp_words=()
    for cp_entry; do
        eval "cp_words+=($cp_entry"$'\n)' || return
    done
}

# Hundredths of a second, on a clock that nobody sets.
cp_clock() {
    read -r REPLY _ </proc/uptime
    REPLY=$((10#${REPLY/./}))
}

cp_utc() {
    TZ=UTC printf -v REPLY '%(%Y-%m-%dT%H:%M:%SZ)T' -1
}

# The line of a log that best says what went wrong.
cp_cause_in() {
    local line ours='' first='' last=''
    while IFS= read -r line; do
        [[ $line == *[[:alpha:]]* && $line != '#'* && $line != *'support for cpu binding' ]] || continue
        line=${line:0:1000}
        [[ $line != *$'\e['* ]] || line=${line//$'\e['*([0-9;])m/}
        last=$line
        case ${line,,} in
        commsperf*warning*) ;;
        commsperf*) ours=${ours:-$line} ;;
        *'process received signal'*) ;; # the next line says which
        *'mpi_abort was invoked'* | *'segmentation fault'*) first=${first:-$line} ;;
        *error* | *warn* | *fail* | *'not found'* | *'no such'* | *signal*) first=${first:-$line} ;;
        esac
    done < <(tail -n 100 "$1" 2>/dev/null)
    REPLY=${ours:-${first:-$last}}
    REPLY=${REPLY#commsperf: }
    REPLY=${REPLY:0:400}
}
