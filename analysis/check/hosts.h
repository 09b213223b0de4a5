/* The verdict on every host, from what was shown about each of its parts. */
#pragma once
#include "analysis/check/judgement.h"
#include "analysis/outcome.h"

typedef struct CpHostBook CpHostBook;

CpHostBook *cp_host_book_new(const CpHardware *hardware);
void cp_host_book_free(CpHostBook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpHostBook, cp_host_book_free)

/* Each takes a host list; NULL stands for hosts that the input does not name. */
void cp_host_book_enter(CpHostBook *book, const char *hosts);
void cp_host_book_fail_run(CpHostBook *book, const char *hosts);

/* A failure stays, whatever else passes. `gpu` says whose memory it was. */
void cp_host_book_mark(CpHostBook *book, const char *hosts, CpPart part, CpCheckVerdict verdict,
                       const char *gpu);

/* The part stays untested on these hosts, whatever passes, and so do they. */
void cp_host_book_suspect(CpHostBook *book, const char *hosts, CpPart part);

/* No host passes without this part. */
void cp_host_book_require(CpHostBook *book, CpPart part);

/* Adds the table of hosts, the findings about them and the summary. */
void cp_host_book_conclude(CpHostBook *book, CpOutcome *outcome);

extern const char *const cp_part_names[];          /* by CpPart; ends with NULL */
extern const char *const cp_check_verdict_names[]; /* by CpCheckVerdict */
