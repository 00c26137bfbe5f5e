/* Linked elements, and running them. */
#pragma once

#include "element.h"

G_BEGIN_DECLS

/**
 * MOP_MAX_ELEMENTS:
 *
 * The most elements that a pipeline may hold.
 *
 * Since: 0.1
 */
#define MOP_MAX_ELEMENTS 1000

#define MOP_TYPE_PIPELINE (mop_pipeline_get_type ())

/**
 * MopPipeline:
 *
 * Linked elements and their bus. Pipelines share no state, so any number may run at once. One may
 * be run again when it has ended; it must not be changed while it runs.
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopPipeline, mop_pipeline, MOP, PIPELINE, GObject)

/**
 * MopPipelineClass:
 * @parent_class: the parent class
 *
 * The class of [class@Pipeline], which is final.
 *
 * Since: 0.1
 */

/**
 * mop_pipeline_new:
 *
 * Starts a pipeline, for [method@Pipeline.add] to fill.
 *
 * Returns: (transfer full): an empty pipeline
 *
 * Since: 0.1
 */
MOP_API MopPipeline *mop_pipeline_new (void);

/**
 * mop_pipeline_add:
 * @self: a pipeline
 * @element: (transfer none): an element, which gets a name such as "queue0" if it has none
 * @error: says that the name is taken
 *
 * Adds an element, which has yet to be linked.
 *
 * Returns: whether it was added
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pipeline_add (MopPipeline *self, MopElement *element, GError **error);

/**
 * mop_pipeline_get_by_name:
 * @self: a pipeline
 * @name: the name of an element
 *
 * Finds an element, to set its properties or connect to its signals.
 *
 * Returns: (transfer none) (nullable): that element
 *
 * Since: 0.1
 */
MOP_API MopElement *mop_pipeline_get_by_name (MopPipeline *self, const char *name);

/**
 * mop_pipeline_get_elements:
 * @self: a pipeline
 *
 * Lists the elements.
 *
 * Returns: (transfer none) (element-type MopElement): its elements, in the order they were added
 *
 * Since: 0.1
 */
MOP_API GPtrArray *mop_pipeline_get_elements (MopPipeline *self);

/**
 * mop_pipeline_get_bus:
 * @self: a pipeline
 *
 * Gets the bus, which carries errors, warnings and progress.
 *
 * Returns: (transfer none): its bus
 *
 * Since: 0.1
 */
MOP_API MopBus *mop_pipeline_get_bus (MopPipeline *self);

/**
 * mop_pipeline_set_verbose:
 * @self: a pipeline
 * @verbose: whether to post messages of type %MOP_MESSAGE_INFO, such as the time of each step
 *
 * Sets whether elements post info messages, such as the time of each pass.
 *
 * Since: 0.1
 */
MOP_API void mop_pipeline_set_verbose (MopPipeline *self, gboolean verbose);

/**
 * mop_pipeline_run:
 * @self: a pipeline
 * @error: the first error; the bus gets each of them
 *
 * Sends every model of every source through. A model that fails does not stop the others.
 *
 * Returns: whether all of them succeeded
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pipeline_run (MopPipeline *self, GError **error);

/**
 * mop_pipeline_run_sync:
 * @self: a pipeline
 * @cancellable: (nullable): stops the run, which then leaves no partial file
 * @error: the first error, or %G_IO_ERROR_CANCELLED
 *
 * [method@Pipeline.run], with a way to stop it.
 *
 * Returns: whether every model succeeded
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pipeline_run_sync (MopPipeline *self, GCancellable *cancellable,
                                        GError **error);

/**
 * mop_pipeline_run_async:
 * @self: a pipeline
 * @cancellable: (nullable): stops the run, which then leaves no partial file
 * @callback: (scope async) (nullable): called after the last message
 * @user_data: for @callback
 *
 * Runs the pipeline on another thread. Messages and @callback arrive in the thread-default main
 * context.
 *
 * Since: 0.1
 */
MOP_API void mop_pipeline_run_async (MopPipeline *self, GCancellable *cancellable,
                                     GAsyncReadyCallback callback, gpointer user_data);

/**
 * mop_pipeline_run_finish:
 * @self: a pipeline
 * @result: what the callback was given
 * @error: the first error, or %G_IO_ERROR_CANCELLED
 *
 * Gives the outcome of [method@Pipeline.run_async].
 *
 * Returns: whether every model succeeded
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pipeline_run_finish (MopPipeline *self, GAsyncResult *result, GError **error);

G_END_DECLS
