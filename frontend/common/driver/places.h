/* The places in a model that a user can name. */
#pragma once

#include "frontend/common/driver/driver.h"

typedef struct
{
  MopRawTensor *tensor;
  MopRawTensor **edge; /* the one use of it that was named, or NULL for the tensor itself */
  MopRawPort *port;    /* if it is an input or an output, whichever was asked for */
} MopPlace;

/* @name is that of a tensor, an input, an output or a node; "node:N" is a node's output and
 * "N:node" its input. A node alone stands for its first input if @is_input, or its first output. */
gboolean mop_place_find (MopRawGraph *graph, const char *name, gboolean is_input, MopPlace *place,
                         GError **error);
gboolean mop_raw_port_answers_to (MopRawModel *model, const MopRawPort *port, const char *name);
