# shellcheck shell=bash
# Bash completion for commsperf and its benchmarks. The words come from their --help.

_commsperf() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=
    local -a program=("${COMP_WORDS[0]}")
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    [[ ${program[0]} != *commsperf || $COMP_CWORD == 1 ]] || program+=("${COMP_WORDS[1]}")

    if [[ $word == -* ]]; then
        words=$("${program[@]}" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[^= ]*).*/\2/p')
    elif [[ ${program[*]} == *commsperf ]]; then
        words=$("${program[@]}" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $before == --system || $before == --testset ]]; then
        words=$("${program[0]}" list --names "${before#--}s" 2>/dev/null)
    fi
    COMPREPLY=()
    # Not compgen -W, which would expand what a configuration file calls a system.
    local candidate
    while read -r candidate; do
        [[ -z $candidate || $candidate != "$word"* ]] || COMPREPLY+=("$(printf %q "$candidate")")
    done <<<"$words"
}

# shellcheck disable=SC2046 # a word for each program
complete -o default -F _commsperf commsperf $(compgen -c commsperf-)
