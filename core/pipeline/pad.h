/* Where elements are joined. */
#pragma once

#include "../base/base.h"

G_BEGIN_DECLS

typedef struct _MopElement MopElement;

/**
 * MopPadDirection:
 * @MOP_PAD_SRC: models leave the element here
 * @MOP_PAD_SINK: models enter the element here
 *
 * Which way models pass.
 *
 * Since: 0.1
 */
typedef enum
{
  MOP_PAD_SRC,
  MOP_PAD_SINK,
} MopPadDirection;

#define MOP_TYPE_PAD (mop_pad_get_type ())

/**
 * MopPad:
 *
 * A typed input or output of an element. The types are `model/file`, `graph/front`, `graph/middle`,
 * `graph/back` and `graph/onnx`. A pad that takes several lists them with `|`; `graph` is any graph
 * and `any` is anything.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopPad, mop_pad, MOP, PAD, GObject)

/**
 * MopPadClass:
 * @parent_class: the parent class
 *
 * The class of [class@Pad], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_pad_get_name:
 * @self: a pad
 *
 * Gets the name by which a launch line refers to the pad.
 *
 * Returns: (transfer none): "sink", "src", or "src_0" and so on for the branches of a tee
 *
 * Since: 0.1
 */
MOP_API const char *mop_pad_get_name (MopPad *self);

/**
 * mop_pad_get_direction:
 * @self: a pad
 *
 * Gets whether the pad is an input or an output.
 *
 * Returns: which way models pass
 *
 * Since: 0.1
 */
MOP_API MopPadDirection mop_pad_get_direction (MopPad *self);

/**
 * mop_pad_get_element:
 * @self: a pad
 *
 * Gets the element that the pad belongs to.
 *
 * Returns: (transfer none) (nullable): its element, for as long as that lives
 *
 * Since: 0.1
 */
MOP_API MopElement *mop_pad_get_element (MopPad *self);

/**
 * mop_pad_get_peer:
 * @self: a pad
 *
 * Follows the link, if there is one.
 *
 * Returns: (transfer none) (nullable): the pad that it is linked to
 *
 * Since: 0.1
 */
MOP_API MopPad *mop_pad_get_peer (MopPad *self);

/**
 * mop_pad_query_types:
 * @self: a pad
 *
 * Works out what the pad can carry, such as "graph/back".
 *
 * Returns: (transfer full): the types that can pass, given what is linked upstream
 *
 * Since: 0.1
 */
MOP_API char *mop_pad_query_types (MopPad *self);

/**
 * mop_pad_link:
 * @self: a source pad
 * @sink: a sink pad
 * @error: names both types, and the elements that are missing between them
 *
 * Links an output to an input.
 *
 * Returns: whether the pads were free and fit each other
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pad_link (MopPad *self, MopPad *sink, GError **error);

G_END_DECLS
