/* Writes graph text piece by piece, in flat memory. */
#pragma once

#include "core/tensor/tensor.h"
#include "serializer/text/to-text.h"

typedef struct
{
  MopTextWeights weights;
  /* Takes the next piece of the text. */
  gboolean (*emit) (gpointer user_data, const char *text, gsize size, GError **error);

  /* For MOP_TEXT_WEIGHTS_FILE: the companion file's name, and where in it each tensor goes. They
   * are asked for in the same order each time that a graph is written. */
  const char *weights_name;
  guint64 (*place) (gpointer user_data, MopTensor *tensor);

  gpointer user_data;
} MopTextOutput;

gboolean mop_text_write (MopGraph *graph, const MopTextOutput *output, GError **error);
