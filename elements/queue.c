#include "core/pipeline/define.h"
#include "core/pipeline/private.h"

/* How long a wait goes on before the messages that other threads have posted are passed on. */
#define FLUSH_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)
/* Each thread holds a model, so memory would otherwise grow with the machine. */
#define MAX_AUTOMATIC_THREADS 8

typedef struct
{
  MopElement parent;
  gint64 max_size_buffers, threads;

  guint max_workers;
  GMutex lock;
  GCond has_work, has_room;
  GQueue waiting, workers;
  guint n_busy;
  gboolean ended;
} MopQueue;

static gpointer
work (gpointer data)
{
  MopQueue *self = data;

  g_mutex_lock (&self->lock);
  for (;;)
    {
      while (self->waiting.length == 0 && !self->ended)
        g_cond_wait (&self->has_work, &self->lock);

      GObject *model = g_queue_pop_head (&self->waiting);
      if (!model)
        break;
      self->n_busy++;
      g_cond_broadcast (&self->has_room);
      g_mutex_unlock (&self->lock);

      mop_element_push (MOP_ELEMENT (self), model);

      g_mutex_lock (&self->lock);
      self->n_busy--;
      if (self->ended)
        g_cond_broadcast (&self->has_room);
    }
  g_mutex_unlock (&self->lock);
  return NULL;
}

/* Called with the lock held, which it lets go of meanwhile. */
static void
wait_for_workers (MopQueue *self)
{
  if (g_cond_wait_until (&self->has_room, &self->lock, g_get_monotonic_time () + FLUSH_INTERVAL))
    return;
  g_mutex_unlock (&self->lock);
  mop_bus_flush (mop_element_get_run (MOP_ELEMENT (self))->bus);
  g_mutex_lock (&self->lock);
}

static gboolean
mop_queue_process (MopElement *element, GObject *data, GObject **output, GError **error)
{
  MopQueue *self = (MopQueue *)element;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->waiting.length >= self->max_size_buffers)
    wait_for_workers (self);

  guint n_workers = self->workers.length;
  if (self->n_busy + self->waiting.length >= n_workers && n_workers < self->max_workers)
    {
      GThread *worker = g_thread_try_new ("queue", work, self, n_workers ? NULL : error);

      if (worker)
        g_queue_push_tail (&self->workers, worker);
      else if (n_workers == 0)
        {
          g_object_unref (data);
          return FALSE;
        }
    }
  g_queue_push_tail (&self->waiting, data);
  g_cond_signal (&self->has_work);
  return TRUE;
}

static MopElement *
find_ordered_downstream (MopElement *element)
{
  g_autoptr (GPtrArray) downstream = g_ptr_array_new ();

  mop_element_collect_downstream (element, downstream);
  for (guint i = 0; i < downstream->len; i++)
    if (MOP_ELEMENT_GET_CLASS (downstream->pdata[i])->ordered)
      return downstream->pdata[i];
  return NULL;
}

static gboolean
mop_queue_start (MopElement *element, GError **error)
{
  MopQueue *self = (MopQueue *)element;
  MopElement *ordered = find_ordered_downstream (element);

  if (ordered && self->threads > 1)
    return mop_misuse (error, "%s must have one thread, since %s takes its models in order",
                       mop_element_get_name (element), mop_element_get_name (ordered));
  if (self->threads > 0)
    self->max_workers = (guint)self->threads;
  else
    self->max_workers = ordered ? 1 : MIN (g_get_num_processors (), MAX_AUTOMATIC_THREADS);
  self->ended = FALSE;
  g_mutex_init (&self->lock);
  g_cond_init (&self->has_work);
  g_cond_init (&self->has_room);
  return TRUE;
}

static gboolean
mop_queue_finish (MopElement *element, GError **error)
{
  MopQueue *self = (MopQueue *)element;

  g_mutex_lock (&self->lock);
  self->ended = TRUE;
  g_cond_broadcast (&self->has_work);
  while (self->n_busy + self->waiting.length > 0)
    wait_for_workers (self);
  g_mutex_unlock (&self->lock);

  while (self->workers.length > 0)
    g_thread_join (g_queue_pop_head (&self->workers));
  g_cond_clear (&self->has_room);
  g_cond_clear (&self->has_work);
  g_mutex_clear (&self->lock);
  return TRUE;
}

MOP_DEFINE_ELEMENT (
    MopQueue, mop_queue, MopElement, MOP_TYPE_ELEMENT, klass->process = mop_queue_process, "queue",
    "Hand models to other threads, and block upstream elements when full", .start = mop_queue_start,
    .finish = mop_queue_finish,
    MOP_PROPS (
        MOP_PROP_INT (MopQueue, max_size_buffers, 1, 1024, 4, "How many models may wait"),
        MOP_PROP_INT (MopQueue, threads, 0, 256, 0,
                      "How many models are processed at once; 0 is one for each core, up to 8, or "
                      "just one if an element downstream needs them in order")))
