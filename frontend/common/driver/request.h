/* A request, as `mo` spells it, taken apart. */
#pragma once

#include "frontend/common/format.h"

/* PLACE[SHAPE]{TYPE}->VALUE */
typedef struct
{
  char *place;
  gboolean has_shape, has_dtype;
  MopShapeBuffer shape;
  MopDType dtype;
  char *value; /* or NULL */
} MopInputWish;

/* Each list is empty if the user said nothing. */
typedef struct
{
  GArray *inputs, *frozen; /* MopInputWish */
  GArray *shapes;          /* MopShapeBuffer */
  char **outputs;
  GPtrArray *layouts; /* MopLayoutEntry */
} MopWishes;

gboolean mop_wishes_parse (MopWishes *self, const MopRequest *request, GError **error);
void mop_wishes_clear (MopWishes *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MopWishes, mop_wishes_clear)

/* The elements of "1", "False" or "[0.5 2]", as a scalar or a vector. */
MopTensor *mop_parse_value (const char *text, MopDType dtype, GError **error);
