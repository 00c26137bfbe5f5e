/* TensorList and TensorArray. A list is a bundle of one value, whose meaning depends on its kind. A
 * TensorArray's contents travel with its flow, and its handle holds nothing. */
#pragma once

#include "frontend/tf/tf.h"

/* The elements, stacked along axis 0. */
#define MOP_TF_LIST "tensor list"
/* The length, as an i64 scalar. Nothing has been written, so the elements may have any shape. */
#define MOP_TF_BLANK_LIST "blank tensor list"
/* The elements, concatenated along their first axis. It can only be appended to and concatenated.
 */
#define MOP_TF_JOINED_LIST "list of tensors of unequal lengths"
/* No value, and after its one write the element: for a loop that does the collecting. */
#define MOP_TF_COLLECTOR "list that a loop fills"

/* The data of every such bundle. */
typedef struct
{
  MopDType dtype;
  MopShape element;   /* what the model says of their shape */
  gboolean grows;     /* by a write past its end */
  gboolean is_joined; /* in the end, and its elements may differ in length */
} MopTfList;

/* A list like @list, of another @kind. @value may be NULL. */
MopItem mop_tf_list_with (MopCall *call, const MopBundle *list, const char *kind, MopValue *value);
/* A @blank list as zeros, with elements of a shape that has a known rank. A size that is not static
 * starts as 0, and is set by the first write. */
MopItem mop_tf_list_fill (MopCall *call, const MopBundle *blank, MopShape element);
/* The same with the shape that the model gives, if @item is a blank list that has one. */
MopItem mop_tf_list_settle (MopCall *call, MopItem item);
/* Appends zeros to @rows until there are at least @length. */
MopValue *mop_tf_lengthen (MopBuilder *b, MopValue *rows, MopValue *length);
