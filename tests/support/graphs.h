/* Graphs in tests, written as text. Whatever goes wrong fails the test.
 *
 * Here a type in angle brackets is a new input: `Relu(<f32[2,?]>)`.
 */
#pragma once

#include "core/graph/idioms.h"

MopGraph *mop_test_parse (const char *text);
/* What @graph is after elements such as "pass name=fold-pad" or "middle ! back". */
MopGraph *mop_test_run (MopGraph *graph, const char *elements);
/* The operand of Result @index. */
MopValue *mop_test_output (MopGraph *graph, guint index);
/* The value called @name. */
MopValue *mop_test_find (MopGraph *graph, const char *name);

/* Whether the outputs of both are computed by the same nodes from inputs in the same places. Names,
 * origins and the order of nodes are ignored, and real numbers may differ by rounding. A Const of
 * @actual matches any value of @expected that is known to hold its numbers. */
gboolean mop_test_graphs_match (MopGraph *actual, MopGraph *expected);
/* These fail the test, show what they found, and let it go on. */
void mop_assert_graph (MopGraph *actual, const char *expected);
/* @counts is as in "Add=2 Gelu=1 Erf=0". */
void mop_assert_counts (MopGraph *graph, const char *counts);

/* An expression, and what the builder makes of it:
 *
 *   "f32[2,?] i64[2]"     the types of the outputs of its outermost op
 *   "= f32 {1, 2}"        its contents, which are known
 *   "! *do not add up*"   a pattern for the error
 */
typedef struct
{
  const char *expression, *outcome;
} MopTestInference;

/* Adds a test of each row of @table, which ends with an empty one. */
void mop_test_add_inference (const char *path, const MopTestInference *table);
