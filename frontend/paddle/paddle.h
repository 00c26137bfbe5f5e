/* What PaddlePaddle's translators share.
 *
 * They see every op as Paddle 3 writes it, with its operands in a fixed order. The protobuf files
 * of Paddle 1 and 2, whose ops are in the domain "fluid", name their operands instead. So the row
 * of such an op has a *spelling*, by which the reader rearranges it. Its words are:
 *
 *   X          the next operand is the variable in this slot
 *   X*         it is the list of all the variables in the slot
 *   @axis      it is this attribute, as a constant or as the variables that it names
 *   A|B*|@c    it is the first of these that the op has
 *   @@         it is what the variable in the output slot "Out" holds beforehand
 *   >          the slots of the outputs follow; without this there is one, "Out"
 *   new=old    the attribute `old` is called `new`
 */
#pragma once

#include "frontend/common/control.h"
#include "frontend/common/translators.h"

#define MOP_PADDLE_FLUID "fluid"
/* The kind of bundle for a list of operands or of results. */
#define MOP_PADDLE_LIST "list"

/* The row of an op of Paddle 3, of one of the protobuf files, and the rows of one of both. */
#define PIR(name, ...)                                                                             \
  {                                                                                                \
    name, 0, __VA_ARGS__                                                                           \
  }
#define FLUID(name, spelling, ...)                                                                 \
  {                                                                                                \
    name, 0, __VA_ARGS__, .data = (spelling), .domain = MOP_PADDLE_FLUID                           \
  }
#define BOTH(name, fluid_name, spelling, ...)                                                      \
  PIR (name, __VA_ARGS__), FLUID (fluid_name, spelling, __VA_ARGS__)
#define ALIKE(name, spelling, ...) BOTH (name, name, spelling, __VA_ARGS__)

extern const MopTranslator mop_paddle_activations[], mop_paddle_arithmetic[], mop_paddle_arrays[],
    mop_paddle_boxes[], mop_paddle_control[], mop_paddle_generating[], mop_paddle_indexing[],
    mop_paddle_layers[], mop_paddle_reducing[], mop_paddle_resizing[], mop_paddle_shaping[],
    mop_paddle_slicing[], mop_paddle_suppression[], mop_paddle_windows[];

/* The `data` of a branch or a loop. Its operands are the condition and then its bodies' inputs. The
 * first of those are the variables that the bodies change, which are its last outputs too. */
typedef struct
{
  guint n_changed, n_outer; /* the outer variables, changed ones included */
  const gboolean *is_read;  /* for each of those: whether a body reads what comes in */
} MopPaddleFlow;

/* Element types go by the numbers of the protobuf files. */
gboolean mop_paddle_find_dtype (gint64 code, MopDType *dtype, GError **error);
/* The number for either of the JSON files' names of a type; G_MAXINT if there is none. */
gint64 mop_paddle_find_code (const char *name);
/* @fallback is also for a negative number, which leaves the type open. */
MopDType mop_paddle_get_dtype (MopCall *call, const char *name, MopDType fallback);

static inline gboolean
mop_paddle_is_fluid (const MopCall *call)
{
  return call->node->domain != NULL;
}

/* A list of at least one tensor. */
const MopBundle *mop_paddle_list_arg (MopCall *call, guint index);
/* A tensor, or a list of tensors of one element, as an i64 vector. NULL if it is left out. */
MopValue *mop_paddle_optional_vector (MopCall *call, guint index);
MopValue *mop_paddle_vector_arg (MopCall *call, guint index);
/* The same if it must be known now. Empty if it is left out. */
MopInts mop_paddle_ints_arg (MopCall *call, guint index);
/* An operand of one element, as a scalar of @dtype. */
MopValue *mop_paddle_scalar_arg (MopCall *call, guint index, MopDType dtype);
/* Whether the operand is one number that no input changes. */
gboolean mop_paddle_get_number (MopCall *call, guint index, gdouble *number);
/* The attribute `values`, of the attribute `shape`. */
MopValue *mop_paddle_get_values (MopCall *call, MopDType dtype);
gboolean mop_paddle_is_channels_last (MopCall *call);

void mop_paddle_give_list (MopCall *call, guint index, MopValue *const *values, guint n_values);
/* Until Paddle 2.5 there were no scalars. Gives a scalar @y an axis if the file says that the op's
 * result has one. */
MopValue *mop_paddle_as_declared (MopCall *call, MopValue *y);

/* A tensor array is a list of its tensors where it can be. For a branch or a loop to change its
 * length it must be packed, and if it is empty it takes its type from the packed array @like. Both
 * leave any other item as it is. */
MopItem mop_paddle_pack_array (MopCall *call, MopItem array, MopItem like);
gboolean mop_paddle_is_empty_array (MopItem item);
/* One tensor of the array that is operand 0. */
MopValue *mop_paddle_read_array (MopCall *call, MopValue *index);

/* The image that each of @boxes belongs to, by the operand that counts each image's boxes. */
MopValue *mop_paddle_find_images (MopCall *call, MopValue *boxes, guint index);
