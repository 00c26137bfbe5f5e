/* One stage of a pipeline. To write one in C, see define.h. */
#pragma once

#include "../graph/parts.h"
#include "bus.h"
#include "model-file.h"
#include "pad.h"

G_BEGIN_DECLS

#define MOP_TYPE_ELEMENT (mop_element_get_type ())

/**
 * MopElement:
 * @parent_instance: the parent instance
 *
 * One stage of a pipeline, with typed pads and properties. New elements derive from
 * [class@Source], [class@Parser], [class@Transform] or [class@Sink].
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopElement, mop_element, MOP, ELEMENT, GObject)

/**
 * MopElementClass:
 * @parent_class: the parent class
 * @start: checks the properties and gets ready, before any model moves; failing ends the run
 * @finish: follows the last model if @start succeeded, even when the run is cancelled
 *
 * What every element may do around a run.
 *
 * Since: 0.1
 */
struct _MopElementClass
{
  GObjectClass parent_class;

  gboolean (*start) (MopElement *self, GError **error);
  gboolean (*finish) (MopElement *self, GError **error);

  /*< private >*/
  const char *name, *description;
  const char *accepts;  /* NULL for no sink pad */
  const char *produces; /* NULL for what it receives */
  guint max_src_pads, max_sink_pads;
  guint parts; /* a MopParts */
  gboolean ordered, shares_names, redefines, reads_weights;
  gboolean foreign; /* written in another language, so its graphs are verified */
  /* Takes @data over and sets @output to what goes downstream, if anything. NULL passes it on. */
#ifdef __GI_SCANNER__
  gpointer process, clear, clear_props;
#else
  gboolean (*process) (MopElement *self, GObject *data, GObject **output, GError **error);
  void (*clear) (MopElement *self);
  void (*clear_props) (MopElement *self);
#endif
  gpointer padding[8];
};

/**
 * mop_element_get_name:
 * @self: an element
 *
 * Gets the name that links and messages use.
 *
 * Returns: (transfer none): the name that it has in its pipeline, such as "irsink0"
 *
 * Since: 0.1
 */
MOP_API const char *mop_element_get_name (MopElement *self);

/**
 * mop_element_get_pad:
 * @self: an element
 * @name: "sink" or "src"; on a tee, "src" gives a free branch, and "src_N" that branch; on a
 *   funnel, "sink" and "sink_N" do the same
 *
 * Finds a pad by its name.
 *
 * Returns: (transfer none) (nullable): the pad
 *
 * Since: 0.1
 */
MOP_API MopPad *mop_element_get_pad (MopElement *self, const char *name);

/**
 * mop_element_link:
 * @self: an element
 * @next: the element that is to receive its output
 * @error: names both pad types, and the elements that are missing between them
 *
 * Links an element's output to the input of the next.
 *
 * Returns: whether they could be linked
 *
 * Since: 0.1
 */
MOP_API gboolean mop_element_link (MopElement *self, MopElement *next, GError **error);

/**
 * mop_element_set_from_string:
 * @self: an element
 * @property: the name of one of its properties
 * @value: the value, as a launch line would give it
 * @error: what is wrong with the name or the value
 *
 * Sets a property from text, as a launch line does.
 *
 * Returns: whether the property was set
 *
 * Since: 0.1
 */
MOP_API gboolean mop_element_set_from_string (MopElement *self, const char *property,
                                              const char *value, GError **error);

/**
 * mop_element_get_cancellable:
 * @self: an element
 *
 * Gets the cancellable of the current run. An element should check it every few milliseconds during
 * long work.
 *
 * Returns: (transfer none) (nullable): that of the present run
 *
 * Since: 0.1
 */
MOP_API GCancellable *mop_element_get_cancellable (MopElement *self);

/**
 * mop_element_is_verbose:
 * @self: an element
 *
 * Checks whether the run is verbose, so that an element can skip work for messages that nobody
 * sees.
 *
 * Returns: whether the present run wants messages of type %MOP_MESSAGE_INFO
 *
 * Since: 0.1
 */
MOP_API gboolean mop_element_is_verbose (MopElement *self);

/**
 * mop_element_post_error:
 * @self: an element
 * @error: what went wrong
 *
 * Posts an error on the bus. The run continues, and fails when it ends. Like the other posting
 * functions, it may be called on any thread.
 *
 * Since: 0.1
 */
MOP_API void mop_element_post_error (MopElement *self, const GError *error);

/**
 * mop_element_post_text:
 * @self: an element
 * @type: %MOP_MESSAGE_WARNING, %MOP_MESSAGE_REPORT, or %MOP_MESSAGE_INFO, which only a verbose run
 *   passes on
 * @text: one line
 *
 * Posts a warning, a report or an info message on the bus, with the model's name in front.
 *
 * Since: 0.1
 */
MOP_API void mop_element_post_text (MopElement *self, MopMessageType type, const char *text);

/**
 * mop_element_post_warning: (skip)
 * @self: an element
 * @format: as for printf()
 * @...: its arguments
 *
 * Formats a warning and puts it on the bus.
 *
 * Since: 0.1
 */
MOP_API void mop_element_post_warning (MopElement *self, const char *format, ...)
    G_GNUC_PRINTF (2, 3);

/**
 * mop_element_post_info: (skip)
 * @self: an element
 * @format: as for printf()
 * @...: its arguments
 *
 * Formats an info message and posts it on the bus, if the run is verbose.
 *
 * Since: 0.1
 */
MOP_API void mop_element_post_info (MopElement *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/**
 * mop_element_post_progress:
 * @self: an element
 * @fraction: how much of the present model is done, from 0 to 1
 *
 * Reports progress. Changes of less than one percent are dropped, so it may be called often.
 *
 * Since: 0.1
 */
MOP_API void mop_element_post_progress (MopElement *self, gdouble fraction);

G_END_DECLS
