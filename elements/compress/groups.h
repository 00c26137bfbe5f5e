/* A matrix as unsigned integers, with a scale and a zero point for each group of a row:
 * weight = (code - zero point) * scale. */
#pragma once

#include "core/tensor/tiles.h"

typedef struct
{
  MopTensor *matrix;
  MopDType dtype; /* u8 or u4 */
  gint64 group_size;

  /* Set by mop_groups_survey(). */
  MopTensor *codes; /* NULL if the matrix cannot be quantized */
  MopTensor *zero_points, *scales;
  gfloat error, magnitude; /* the largest of each */
} MopGroups;

/* Rows of at most this length are quantized, since a group is held in memory. */
#define MOP_MAX_GROUP_SIZE (1 << 20)

/* Takes an array of MopGroups. */
gboolean mop_groups_survey (GPtrArray *all, const MopWork *work, GError **error);
void mop_groups_free (MopGroups *self);
