/* How a running pipeline talks to the program. */
#pragma once

#include "../base/base.h"

G_BEGIN_DECLS

/**
 * MopMessageType:
 * @MOP_MESSAGE_ERROR: a model, or the run, failed; other models go on
 * @MOP_MESSAGE_WARNING: something that the user should know
 * @MOP_MESSAGE_REPORT: a result that the user asked for, such as the error that `verify` found
 * @MOP_MESSAGE_INFO: detail, such as the time that a step took
 * @MOP_MESSAGE_PROGRESS: an element has done part of its work on a model
 * @MOP_MESSAGE_EOS: the last message of every run
 *
 * What a message is about.
 *
 * Since: 0.1
 */
typedef enum
{
  MOP_MESSAGE_ERROR,
  MOP_MESSAGE_WARNING,
  MOP_MESSAGE_REPORT,
  MOP_MESSAGE_INFO,
  MOP_MESSAGE_PROGRESS,
  MOP_MESSAGE_EOS,
} MopMessageType;

/**
 * MopMessage:
 * @type: what it is about
 * @source: (nullable): the name of the element that posted it
 * @model: (nullable): the display name of the model that it concerns
 * @text: what it says, which may quote the model; empty for progress and the end of the stream
 * @error: (nullable): the error of a %MOP_MESSAGE_ERROR
 * @fraction: from 0 to 1, for %MOP_MESSAGE_PROGRESS
 *
 * One immutable message.
 *
 * Since: 0.1
 */
typedef struct
{
  MopMessageType type;
  char *source;
  char *model;
  char *text;
  GError *error;
  gdouble fraction;
} MopMessage;

#define MOP_TYPE_MESSAGE (mop_message_get_type ())
MOP_API GType mop_message_get_type (void);

/**
 * mop_message_ref:
 * @self: a message
 *
 * Keeps a message beyond the signal that brought it.
 *
 * Returns: (transfer full): the same message
 *
 * Since: 0.1
 */
MOP_API MopMessage *mop_message_ref (MopMessage *self);

/**
 * mop_message_unref:
 * @self: (transfer full): a message
 *
 * Drops a reference, and frees the message with the last.
 *
 * Since: 0.1
 */
MOP_API void mop_message_unref (MopMessage *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopMessage, mop_message_unref)

#define MOP_TYPE_BUS (mop_bus_get_type ())

/**
 * MopBus:
 *
 * Carries messages from whichever thread posts them to the one that started the run.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopBus, mop_bus, MOP, BUS, GObject)

/**
 * MopBusClass:
 * @parent_class: the parent class
 *
 * The class of [class@Bus], which is final.
 *
 * Since: 0.1
 */

G_END_DECLS
