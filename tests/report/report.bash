# shellcheck shell=bash
# Shared by the report's Bats files.

# Usage: simulate KIND [NUMBER]. Writes KIND.csv; see simulate.py for its known figures.
simulate() {
    python3 "$SOURCE/tests/report/simulate.py" "$@" >"$1.csv"
}

# Usage: charts PAGE.html. Prints each chart of the page as one line of JSON, with its title and
# note, and each curve's points as [x, y] or [x, y, low, high].
charts() {
    sed -nE 's|^(.*</h2>)?<figure><h3>(.*)</h3><p class="aside">(.*)</p><script[^>]*>\{(.*)</script></figure>$|{"title":"\2","note":"\3",\4|p' "$1" |
        jq -c '.curves[].points |= (split(",") | map(split(" ") | map(tonumber)))'
}

# Usage: chart PAGE.html TITLE JQ-FILTER
chart() {
    charts "$1" | jq -rc --arg title "$2" "select(.title == \$title) | $3"
}

titles() {
    charts "$1" | jq -r .title
}

# Usage: page_text FILE.pdf PAGE. With single spaces.
page_text() {
    pdftotext -layout -f "$2" -l "$2" "$1" - | tr -s ' '
}

# Usage: rows COLUMNS ROW... Prints a CSV.
rows() {
    local row
    echo "tool,$1"
    for row in "${@:2}"; do
        echo "commsperf,$row"
    done
}

describe_birch() {
    echo 'birch: {hardware: {gpus_per_node: 8, nvlink_gb_s: 450, nics_per_node: 8, nic_gbit_s: 400}}' >systems.yaml
}
