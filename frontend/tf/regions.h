/* Where each node of a graph with Switch and Merge nodes runs.
 *
 * Such a graph is flat. A tensor enters one side of a conditional through a Switch and leaves it
 * through a Merge; it enters a loop through an Enter and leaves it through an Exit. Every other
 * node runs in the innermost region that any of its inputs, control inputs included, comes from.
 */
#pragma once

#include "frontend/tf/reader.h"

typedef struct _MopTfRegion MopTfRegion;
struct _MopTfRegion
{
  const MopTfRegion *outer; /* NULL around the graph itself */
  guint depth;
  const char *frame;       /* the name of a loop; NULL for the side of a conditional */
  MopRawTensor *predicate; /* of a conditional */
  guint side;              /* the value that the predicate has there */
};

typedef struct
{
  GPtrArray *order;       /* the nodes that the outputs need, each after its inputs */
  GHashTable *of_tensors; /* a tensor that is not listed lies in no region */
  GHashTable *of_nodes;
  GHashTable *all;
} MopTfRegions;

gboolean mop_tf_regions_find (MopTfRegions *self, MopRawGraph *graph, GError **error);
void mop_tf_regions_clear (MopTfRegions *self);

/* The role of a node. The ops on mutable tensors, such as RefSwitch, have the same ones. */
typedef enum
{
  MOP_TF_PLAIN,
  MOP_TF_ENTER,
  MOP_TF_EXIT,
  MOP_TF_LOOP_SWITCH,
  MOP_TF_LOOP_MERGE,
  MOP_TF_SWITCH,
  MOP_TF_MERGE,
} MopTfRole;

/* A node without the inputs that its op needs is plain, and so is NULL. */
MopTfRole mop_tf_get_role (const MopRawNode *node);
/* The input of a loop's Merge that comes from before the loop, or else from its last turn. */
MopRawTensor *mop_tf_get_merged (const MopRawNode *merge, gboolean from_last_turn);
