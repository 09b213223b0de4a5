/* Tokens, keys and passwords, which must not reach the results. */
#pragma once

/* Matches a name, or a text with names in it, in upper case. Valid for GRegex and for Bash. */
#define CP_SECRETS_PATTERN                                                                         \
    "TOKEN([^A-Z]|$)|SECRET|PASS(W|PHRASE)|CREDENTIAL|AUTHORIZATION|"                              \
    "_(PASS|PWD|PAT|AUTH|JWT)(=|$)|"                                                               \
    "(^| )--([A-Z]+-)*(PASS|PWD|PAT|AUTH|JWT)([= ]|$)|"                                            \
    "(^|[^A-Z]|API|ACCESS)KEY([^A-Z]|$)|://[^/@ ]*:[^/@ ]*@"

#define CP_SECRETS_HIDDEN "(hidden)"
