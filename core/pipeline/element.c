#include "core/graph/private.h"
#include "core/pipeline/private.h"

typedef struct
{
  char *name;
  MopPad *sink_pad;
  GPtrArray *src_pads;
  MopRun *run;
  gint percent; /* atomic; the progress last posted */
} MopElementPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (MopElement, mop_element, G_TYPE_OBJECT)

#define PRIVATE(self) ((MopElementPrivate *)mop_element_get_instance_private (self))

/* The display name of the model that this thread is working on, for messages. */
static _Thread_local const char *present_model;

static void
mop_element_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  MopElementPrivate *priv = PRIVATE (MOP_ELEMENT (object));

  g_free (priv->name);
  priv->name = g_value_dup_string (value);
}

static void
mop_element_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_string (value, PRIVATE (MOP_ELEMENT (object))->name);
}

static MopPad *
add_src_pad (MopElement *self, const char *name)
{
  MopPad *pad = mop_pad_new (self, name, MOP_PAD_SRC, MOP_ELEMENT_GET_CLASS (self)->produces);

  g_ptr_array_add (PRIVATE (self)->src_pads, pad);
  return pad;
}

static void
mop_element_constructed (GObject *object)
{
  MopElement *self = MOP_ELEMENT (object);
  MopElementClass *klass = MOP_ELEMENT_GET_CLASS (self);

  G_OBJECT_CLASS (mop_element_parent_class)->constructed (object);
  if (klass->accepts)
    PRIVATE (self)->sink_pad = mop_pad_new (self, "sink", MOP_PAD_SINK, klass->accepts);
  if (klass->max_src_pads == 1)
    add_src_pad (self, "src");
}

static void
mop_element_finalize (GObject *object)
{
  MopElement *self = MOP_ELEMENT (object);
  MopElementPrivate *priv = PRIVATE (self);

  if (MOP_ELEMENT_GET_CLASS (self)->clear)
    MOP_ELEMENT_GET_CLASS (self)->clear (self);
  mop_element_clear_props (self);
  g_clear_pointer (&priv->sink_pad, mop_pad_release);
  g_ptr_array_unref (priv->src_pads);
  g_free (priv->name);
  G_OBJECT_CLASS (mop_element_parent_class)->finalize (object);
}

static void
mop_element_class_init (MopElementClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = mop_element_set_property;
  object_class->get_property = mop_element_get_property;
  object_class->constructed = mop_element_constructed;
  object_class->finalize = mop_element_finalize;
  klass->accepts = "any";
  klass->max_src_pads = 1;
  klass->ordered = TRUE;
  klass->foreign = TRUE;

  /**
   * MopElement:name:
   *
   * The name by which launch lines and messages refer to the element.
   */
  g_object_class_install_property (
      object_class, 1,
      g_param_spec_string ("name", NULL, "The name that links and messages refer to", NULL,
                           G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
}

static void
mop_element_init (MopElement *self)
{
  PRIVATE (self)->src_pads = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_pad_release);
}

const char *
mop_element_get_name (MopElement *self)
{
  g_return_val_if_fail (MOP_IS_ELEMENT (self), NULL);

  const char *name = PRIVATE (self)->name, *kind = MOP_ELEMENT_GET_CLASS (self)->name;

  return name ? name : kind ? kind : G_OBJECT_TYPE_NAME (self);
}

/* Pads */

MopPad *
mop_element_get_sink_pad (MopElement *self)
{
  return PRIVATE (self)->sink_pad;
}

GPtrArray *
mop_element_get_src_pads (MopElement *self)
{
  return PRIVATE (self)->src_pads;
}

static MopPad *
get_free_branch (MopElement *self)
{
  for (guint i = 0;; i++)
    {
      g_autofree char *name = g_strdup_printf ("src_%u", i);
      MopPad *pad = mop_element_get_pad (self, name);

      if (!mop_pad_get_peer (pad))
        return pad;
    }
}

MopPad *
mop_element_get_pad (MopElement *self, const char *name)
{
  g_return_val_if_fail (MOP_IS_ELEMENT (self) && name != NULL, NULL);

  GPtrArray *pads = PRIVATE (self)->src_pads;

  if (g_str_equal (name, "sink"))
    return PRIVATE (self)->sink_pad;
  for (guint i = 0; i < pads->len; i++)
    if (g_str_equal (name, mop_pad_get_name (pads->pdata[i])))
      return pads->pdata[i];

  if (MOP_ELEMENT_GET_CLASS (self)->max_src_pads <= 1)
    return NULL;
  if (g_str_equal (name, "src"))
    return get_free_branch (self);
  if (g_str_has_prefix (name, "src_")
      && g_ascii_string_to_unsigned (name + strlen ("src_"), 10, 0, G_MAXUINT, NULL, NULL))
    return add_src_pad (self, name);
  return NULL;
}

gboolean
mop_element_link (MopElement *self, MopElement *next, GError **error)
{
  g_return_val_if_fail (MOP_IS_ELEMENT (self) && MOP_IS_ELEMENT (next), FALSE);

  MopPad *src = mop_element_get_pad (self, "src"), *sink = PRIVATE (next)->sink_pad;

  if (src && sink)
    return mop_pad_link (src, sink, error);
  g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "cannot link %s to %s: %s",
               mop_element_get_name (self), mop_element_get_name (next),
               src ? "a source has no input" : "a sink has no output");
  return FALSE;
}

void
mop_element_collect_downstream (MopElement *self, GPtrArray *elements)
{
  g_ptr_array_add (elements, self);
  for (guint i = elements->len - 1; i < elements->len; i++)
    {
      GPtrArray *pads = PRIVATE (elements->pdata[i])->src_pads;

      for (guint k = 0; k < pads->len; k++)
        if (mop_pad_get_peer (pads->pdata[k]))
          g_ptr_array_add (elements, mop_pad_get_element (mop_pad_get_peer (pads->pdata[k])));
    }
}

/* Messages */

static void
post (MopElement *self, MopMessageType type, const char *text, const GError *error,
      gdouble fraction)
{
  MopRun *run = PRIVATE (self)->run;

  if (run && run->bus)
    mop_bus_post (run->bus, mop_message_new (type, mop_element_get_name (self), present_model, text,
                                             error, fraction));
}

/* @text, which names the present model once. */
static char *
name_the_model (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  if (present_model && g_str_has_prefix (valid, present_model)
      && strchr (":/", valid[strlen (present_model)]))
    return g_steal_pointer (&valid);
  return present_model ? g_strconcat (present_model, ": ", valid, NULL) : g_steal_pointer (&valid);
}

void
mop_element_post_error (MopElement *self, const GError *error)
{
  g_return_if_fail (MOP_IS_ELEMENT (self) && PRIVATE (self)->run && error);

  MopRun *run = PRIVATE (self)->run;

  /* A cancelled run says so once, at its end. */
  if (g_cancellable_is_cancelled (run->cancellable))
    return;

  g_autofree char *text = name_the_model (error->message);
  GError *named = g_error_new_literal (error->domain, error->code, text);

  post (self, MOP_MESSAGE_ERROR, text, named, 0);
  if (!g_atomic_pointer_compare_and_exchange (&run->first_error, NULL, named))
    g_error_free (named);
}

void
mop_element_post_text (MopElement *self, MopMessageType type, const char *text)
{
  g_return_if_fail (type >= MOP_MESSAGE_WARNING && type <= MOP_MESSAGE_INFO);

  if (type != MOP_MESSAGE_INFO || mop_element_is_verbose (self))
    {
      g_autofree char *named = name_the_model (text);

      post (self, type, named, NULL, 0);
    }
}

G_GNUC_PRINTF (3, 0)
static void
post_formatted (MopElement *self, MopMessageType type, const char *format, va_list arguments)
{
  g_autofree char *text = g_strdup_vprintf (format, arguments);

  mop_element_post_text (self, type, text);
}

void
mop_element_post_warning (MopElement *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  post_formatted (self, MOP_MESSAGE_WARNING, format, arguments);
  va_end (arguments);
}

void
mop_element_post_info (MopElement *self, const char *format, ...)
{
  va_list arguments;

  if (!mop_element_is_verbose (self))
    return;
  va_start (arguments, format);
  post_formatted (self, MOP_MESSAGE_INFO, format, arguments);
  va_end (arguments);
}

void
mop_element_post_progress (MopElement *self, gdouble fraction)
{
  gdouble clamped = fraction > 0 ? MIN (fraction, 1) : 0;
  gint percent = (gint)(clamped * 100), last = g_atomic_int_get (&PRIVATE (self)->percent);

  if (percent != last
      && g_atomic_int_compare_and_exchange (&PRIVATE (self)->percent, last, percent))
    post (self, MOP_MESSAGE_PROGRESS, "", NULL, clamped);
}

/* Running */

MopRun *
mop_element_get_run (MopElement *self)
{
  return PRIVATE (self)->run;
}

GCancellable *
mop_element_get_cancellable (MopElement *self)
{
  return PRIVATE (self)->run ? PRIVATE (self)->run->cancellable : NULL;
}

gboolean
mop_element_is_verbose (MopElement *self)
{
  return PRIVATE (self)->run && PRIVATE (self)->run->verbose;
}

void
mop_run_init (MopRun *run, MopBus *bus, GCancellable *cancellable)
{
  *run = (MopRun){ .bus = bus, .cancellable = cancellable, .ledger = mop_ledger_new () };
}

gboolean
mop_run_end (MopRun *run, GError **error)
{
  g_autoptr (GError) first = g_steal_pointer (&run->first_error);

  g_clear_pointer (&run->ledger, mop_ledger_free);
  if (g_cancellable_set_error_if_cancelled (run->cancellable, error))
    return FALSE;
  if (!first)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&first));
  return FALSE;
}

gboolean
mop_element_conclude (MopElement *self, gboolean succeeded, GError **error)
{
  /* A binding whose language raised an exception fails without saying why. */
  if (!succeeded && !*error)
    g_set_error (error, MOP_ERROR, MOP_ERROR_INTERNAL, "%s failed", mop_element_get_name (self));
  if (*error)
    mop_element_post_error (self, *error);
  return *error == NULL;
}

gboolean
mop_element_start (MopElement *self, MopRun *run)
{
  MopElementClass *klass = MOP_ELEMENT_GET_CLASS (self);
  g_autoptr (GError) error = NULL;

  PRIVATE (self)->run = run;
  return mop_element_conclude (self,
                               mop_element_check_required (self, &error)
                                   && (!klass->start || klass->start (self, &error)),
                               &error);
}

void
mop_element_finish (MopElement *self)
{
  MopElementClass *klass = MOP_ELEMENT_GET_CLASS (self);
  g_autoptr (GError) error = NULL;

  if (klass->finish)
    mop_element_conclude (self, klass->finish (self, &error), &error);
}

void
mop_element_leave_run (MopElement *self)
{
  PRIVATE (self)->run = NULL;
}

const char *
mop_describe_model (gpointer data)
{
  MopModelFile *file = MOP_IS_GRAPH (data) ? mop_graph_get_model_file (data) : data;

  if (file)
    return mop_model_file_get_display_name (file);
  return mop_graph_get_source (data) ? mop_graph_get_source (data) : mop_graph_get_name (data);
}

gboolean
mop_check_foreign (gpointer data, GError **error)
{
  if (!MOP_IS_GRAPH (data))
    return TRUE;
  if (!MOP_GRAPH (data)->untidy)
    return mop_graph_verify (data, error);
  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_USAGE,
                       "the graph was edited, and the edit was not finished");
  return FALSE;
}

/* Takes @data over, and returns what goes downstream, if anything. */
static GObject *
process (MopElement *self, GObject *data)
{
  MopElementClass *klass = MOP_ELEMENT_GET_CLASS (self);

  if (g_cancellable_is_cancelled (mop_element_get_cancellable (self)))
    g_clear_object (&data);
  if (!data || !klass->process)
    return data;

  g_autoptr (GError) error = NULL;
  g_autofree char *model = g_strdup (mop_describe_model (data));
  const char *outer_model = present_model;
  gint64 start = g_get_monotonic_time ();
  GObject *output = NULL;

  present_model = model;
  g_atomic_int_set (&PRIVATE (self)->percent, -1);

  gboolean succeeded = klass->process (self, data, &output, &error) && !error
                       && (!klass->foreign || mop_check_foreign (output, &error));
  if (mop_element_conclude (self, succeeded, &error))
    mop_element_post_info (self, "%s: %.3f ms", mop_element_get_name (self),
                           (gdouble)(g_get_monotonic_time () - start) / 1000);
  else
    g_clear_object (&output);
  present_model = outer_model;
  return output;
}

static MopElement *
element_after (MopPad *pad)
{
  return mop_pad_get_element (mop_pad_get_peer (pad));
}

void
mop_element_push (MopElement *self, GObject *data)
{
  while (data && PRIVATE (self)->src_pads->len > 0)
    {
      GPtrArray *pads = PRIVATE (self)->src_pads;

      for (guint i = 0; i + 1 < pads->len; i++)
        {
          MopElement *branch = element_after (pads->pdata[i]);

          mop_element_push (branch, process (branch, g_object_ref (data)));
        }
      /* The last branch gets this very reference, and so may find that it need not copy. */
      self = element_after (pads->pdata[pads->len - 1]);
      data = process (self, data);
    }
  g_clear_object (&data);
}

GObject *
mop_element_run_alone (MopElement *self, gpointer data, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (PRIVATE (self)->run == NULL, NULL);

  g_autoptr (GObject) output = NULL;
  MopRun run;

  if (!mop_check_foreign (data, error))
    return NULL;
  mop_run_init (&run, NULL, cancellable);
  if (mop_element_start (self, &run))
    {
      output = process (self, g_object_ref (data));
      mop_element_finish (self);
    }
  mop_element_leave_run (self);
  return mop_run_end (&run, error) ? g_steal_pointer (&output) : NULL;
}
