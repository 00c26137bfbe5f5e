#include "core/pipeline/private.h"

G_DEFINE_BOXED_TYPE (MopMessage, mop_message, mop_message_ref, mop_message_unref)

MopMessage *
mop_message_new (MopMessageType type, const char *source, const char *model, const char *text,
                 const GError *error, gdouble fraction)
{
  MopMessage *self = g_atomic_rc_box_new (MopMessage);

  *self = (MopMessage){ .type = type,
                        .source = g_strdup (source),
                        .model = g_strdup (model),
                        .text = g_utf8_make_valid (text, -1),
                        .error = error ? g_error_copy (error) : NULL,
                        .fraction = fraction };
  return self;
}

MopMessage *
mop_message_ref (MopMessage *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
message_clear (gpointer data)
{
  MopMessage *self = data;

  g_free (self->source);
  g_free (self->model);
  g_free (self->text);
  g_clear_error (&self->error);
}

void
mop_message_unref (MopMessage *self)
{
  g_atomic_rc_box_release_full (self, message_clear);
}

struct _MopBus
{
  GObject parent;
  GMutex lock;
  GQueue pending;
  /* Who is told: a main context, through @wakeup, or the thread of a synchronous run. */
  GSource *wakeup;
  GThread *thread;
};

G_DEFINE_FINAL_TYPE (MopBus, mop_bus, G_TYPE_OBJECT)

static guint message_signal;

static void
mop_bus_finalize (GObject *object)
{
  g_mutex_clear (&MOP_BUS (object)->lock);
  G_OBJECT_CLASS (mop_bus_parent_class)->finalize (object);
}

static void
mop_bus_class_init (MopBusClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mop_bus_finalize;

  /**
   * MopBus::message:
   * @self: the bus
   * @message: what was posted
   *
   * Emitted in the main context that was the thread default when [method@Pipeline.run_async] was
   * called, or on the thread that is inside [method@Pipeline.run]. The detail is `error`,
   * `warning`, `report`, `info`, `progress` or `eos`.
   */
  message_signal = g_signal_new ("message", MOP_TYPE_BUS, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0,
                                 NULL, NULL, NULL, G_TYPE_NONE, 1, MOP_TYPE_MESSAGE);
}

static void
mop_bus_init (MopBus *self)
{
  g_mutex_init (&self->lock);
}

static void
emit_pending (MopBus *self)
{
  static const char *const details[] = { "error", "warning", "report", "info", "progress", "eos" };
  G_STATIC_ASSERT (G_N_ELEMENTS (details) == MOP_MESSAGE_EOS + 1);

  g_mutex_lock (&self->lock);
  GQueue batch = self->pending;
  g_queue_init (&self->pending);
  g_mutex_unlock (&self->lock);

  for (MopMessage *message; (message = g_queue_pop_head (&batch)); mop_message_unref (message))
    g_signal_emit (self, message_signal, g_quark_from_static_string (details[message->type]),
                   message);
}

static gboolean
dispatch_wakeup (GSource *source, GSourceFunc callback, gpointer bus)
{
  g_source_set_ready_time (source, -1);
  emit_pending (bus);
  return G_SOURCE_CONTINUE;
}

void
mop_bus_open (MopBus *self, GMainContext *context)
{
  static GSourceFuncs funcs = { .dispatch = dispatch_wakeup };

  if (!context)
    {
      self->thread = g_thread_self ();
      return;
    }
  self->wakeup = g_source_new (&funcs, sizeof (GSource));
  g_source_set_static_name (self->wakeup, "MopBus");
  g_source_set_callback (self->wakeup, NULL, g_object_ref (self), g_object_unref);
  g_source_attach (self->wakeup, context);
}

void
mop_bus_close (MopBus *self)
{
  mop_bus_post (self, mop_message_new (MOP_MESSAGE_EOS, NULL, NULL, "", NULL, 1));
  emit_pending (self);
  if (self->wakeup)
    g_source_destroy (self->wakeup);
  g_clear_pointer (&self->wakeup, g_source_unref);
  self->thread = NULL;
}

void
mop_bus_flush (MopBus *self)
{
  if (self->thread == g_thread_self ())
    emit_pending (self);
}

void
mop_bus_post (MopBus *self, MopMessage *message)
{
  g_mutex_lock (&self->lock);
  g_queue_push_tail (&self->pending, message);
  g_mutex_unlock (&self->lock);

  if (self->wakeup)
    g_source_set_ready_time (self->wakeup, 0);
  mop_bus_flush (self);
}
