# shellcheck shell=bash
# The real servers of tests/services, for one Bats file.

# Usage: service NAME ACTION
service() {
    "$SOURCE/tests/services/$1.sh" "$2" "$SERVICES" 3>&- 4>&-
}

# Not below Bats's folder, which the user postgres cannot reach.
make_services_folder() {
    SERVICES=$(mktemp -d)
    chmod 755 "$SERVICES"
    export SERVICES
}

stop_services() {
    local name
    for name; do service "$name" stop; done
    rm -rf "$SERVICES"
}
