#!/usr/bin/env bats
# The manual says what is true.

load ../common

pages() {
    printf '%s\n' "$SOURCE/README.md" "$SOURCE"/docs/*.md
}

# Usage: fenced INFO-PATTERN PAGE: the lines of the matching code blocks.
fenced() {
    awk -v info="^$1\$" '/^```/ { inside = !open && substr($0, 4) ~ info; open = !open; next } inside' "$2"
}

@test "the examples marked as tested run" {
    need_feature mpi cairo sqlite libdw
    local results page ran=0
    results=$(COMMSPERF_MAX_BYTES=64K commsperf run | tail -n 1)
    while read -r page; do
        fenced 'sh tested' "$page" >examples
        [[ -s examples ]] || continue
        mkdir "${page##*/}"
        cp "$results" "${page##*/}/results.tar.gz"
        echo "$page"
        (cd "${page##*/}" && COMMSPERF_MAX_BYTES=64K bash -eo pipefail ../examples </dev/null >/dev/null)
        ran=$((ran + 1))
    done < <(pages)
    ((ran >= 3))
}

@test "every other example uses commands and flags that exist" {
    need_feature mpi
    local page line flag checked=0
    local -a words command
    while read -r page; do fenced 'sh.*' "$page"; done < <(pages) |
        sed -e ':join' -e '/\\$/{N;s/\\\n//;bjoin' -e '}' -e 's/\(^\| \)#.*//' |
        grep -oP '(?<![\w/.-])commsperf[ -][a-z_]+(?![\w./-])[^|;&()<>]*' | sed 's/ -- .*//' | sort -u >commands
    while read -r line; do
        read -ra words <<<"$line"
        command=("${words[0]}")
        [[ ${words[0]} != commsperf ]] || command+=("${words[1]}")
        echo "$line"
        "${command[@]}" --help >help
        for flag in "${words[@]}"; do
            [[ $flag == --[a-z]* ]] || continue
            grep -qe "${flag%%=*}\b" help || {
                run "${command[@]}" "${flag%%=*}=" --help
                [[ $output != *'unknown flag'* ]]
            }
            checked=$((checked + 1))
        done
    done <commands
    ((checked > 30))
}

@test "links lead to pages and headings that exist, and the README lists every page" {
    local page link file
    while read -r page; do
        [[ $page == */README.md ]] || grep -qF "docs/${page##*/}" "$SOURCE/README.md" ||
            echo "the README leaves out ${page##*/}"
        grep -oP '\]\(\K(?!https?:)[^) ]+' "$page" | while read -r link; do
            file=${page%/*}/${link%%#*}
            [[ $link != \#* ]] || file=$page
            if [[ ! -e $file ]]; then
                echo "${page##*/}: $link"
            elif [[ $link == *\#* ]]; then
                sed -nE '/^#+ /{s/^#+ //;s/[^[:alnum:] _-]//g;s/ /-/g;p}' "$file" | grep -qixF "${link#*#}" ||
                    echo "${page##*/}: $link"
            fi
        done
    done < <(pages) >broken
    cat broken
    [ ! -s broken ]
}

@test "folders include each other only as the architecture says" {
    local folder allowed used rows=0
    while read -r folder allowed; do
        while read -r used; do
            [[ " $folder $allowed " == *" $used "* ]] || echo "$folder includes $used"
        done < <(grep -rhoP '^#include "\K[a-z]+(?=/.*\.h")' "$SOURCE/$folder" | sort -u)
        rows=$((rows + 1))
    done < <(awk -F'|' '/^\| `/ { gsub(/`/, ""); print $2, $5 }' "$SOURCE/docs/architecture.md") >crossed
    cat crossed
    [ ! -s crossed ]
    ((rows == 13))
}
