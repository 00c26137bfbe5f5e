/* What a graph holds, and what it takes to run it once. */
#pragma once

#include "core/graph/node.h"

/* Counts saturate. Bodies count once, however often they run. */
typedef struct
{
  guint ops[MOP_N_OPS];
  gint64 nodes;
  gint64 parameters; /* elements of constants, small integer ones such as shapes aside */
  gint64 bytes;      /* of all constants */
  gint64 multiply_adds;
  gint64 flops;
  gboolean inexact; /* dynamic sizes were taken at their least, or there are bodies */
} MopCost;

void mop_cost_add_graph (MopCost *cost, MopGraph *graph);
