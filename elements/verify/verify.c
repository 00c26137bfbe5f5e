#include "core/files/suffix.h"
#include "core/graph/port.h"
#include "core/graph/provenance.h"
#include "elements/verify/exam.h"
#include "elements/verify/replay.h"
#include "elements/work.h"

#define UNOPTIMIZED "the unoptimized graph's"
#define SOURCE "the source file's on ONNX Runtime"
#define EXPECTED "the expected one"

/* How much wider each draw of made-up inputs is, until one gives more than zeros. */
static const gdouble widenings[] = { 1, 16, 256 };

typedef struct
{
  MopTransform parent;
  char *inputs, *expected, *library;
  gdouble tolerance;
  guint judge;             /* a MopRuntimeKind */
  MopRuntime *runtimes[2]; /* by kind, once they are needed */
} MopVerify;

typedef struct
{
  MopVerify *verify;
  MopExam exam;
  MopReplay *replay;
  MopRuntime *runtime; /* that the graph is for */
  const char *source;  /* the ONNX file that gives the reference, or NULL */
  GPtrArray *expected; /* the user's, with NULL for outputs that have none */
  GPtrArray *report;   /* a line for each comparison that passed in the last trial */
} Session;

static void
session_clear (Session *self)
{
  g_clear_object (&self->exam.plain);
  g_clear_pointer (&self->exam.inputs, g_ptr_array_unref);
  g_clear_pointer (&self->exam.reference, g_ptr_array_unref);
  g_clear_pointer (&self->exam.noise, g_array_unref);
  g_clear_pointer (&self->replay, mop_replay_free);
  g_clear_pointer (&self->expected, g_ptr_array_unref);
  g_clear_pointer (&self->report, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Session, session_clear)

static gdouble
choose_tolerance (MopVerify *self, MopGraph *graph)
{
  guint bits = mop_graph_get_provenance (graph)->weight_bits;

  if (self->tolerance >= 0)
    return self->tolerance;
  return bits == 0 ? 1e-3 : bits <= 4 ? 0.5 : bits <= 8 ? 0.1 : 0.05;
}

/* Next to a mean of 128 or a scale of 255, numbers below 1 would all look alike to the model. */
static gdouble
choose_amplitude (MopGraph *graph)
{
  return MAX (1, mop_graph_get_provenance (graph)->input_magnitude);
}

/* Trials */

static char *
describe_difference (const MopDifference *difference, const char *whose, gdouble tolerance)
{
  if (!difference->same_shape)
    return g_strdup_printf ("has another shape than %s", whose);
  return g_strdup_printf ("differs from %s by %.2g (%.2g of its largest value; %g is allowed)",
                          whose, difference->error, difference->share, tolerance);
}

static gboolean
compare (Session *self, guint index, MopTensor *actual, MopTensor *wanted, const char *whose,
         GError **error)
{
  const MopNode *result = mop_graph_get_results (self->exam.plain).at[index];
  const char *name = mop_port_name (result);
  MopDifference difference;

  if (!mop_samples_compare (actual, wanted, &difference, error))
    return FALSE;

  /* A detection's largest number is its label, which says nothing of its score and corners. */
  if (mop_value_is (mop_input (result, 0), MOP_OP_DetectionOutput) && difference.magnitude > 1
      && MOP_ATTRS (mop_input (result, 0)->node, DetectionOutput)->normalized)
    {
      difference.magnitude = 1;
      difference.share = difference.error;
    }

  gboolean is_within = mop_is_within (&difference, self->exam.tolerance);

  if (!is_within && !mop_exam_allows (&self->exam, index, &difference))
    {
      g_autofree char *verdict = describe_difference (&difference, whose, self->exam.tolerance);

      g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "output '%s' %s", name, verdict);
      return FALSE;
    }
  if (difference.magnitude > 0 || wanted == self->expected->pdata[index])
    g_ptr_array_add (
        self->report,
        g_strdup_printf ("output '%s' is within %.2g of %s (%.2g of its largest value)%s", name,
                         difference.error, whose, difference.share,
                         is_within ? "" : ", which the rounding of quantized numbers explains"));
  return TRUE;
}

static gboolean
compare_all (Session *self, const GPtrArray *actual, const GPtrArray *wanted, const char *whose,
             GError **error)
{
  for (guint i = 0; i < actual->len; i++)
    if (wanted->pdata[i] && !compare (self, i, actual->pdata[i], wanted->pdata[i], whose, error))
      return FALSE;
  return TRUE;
}

/* Whether @runner makes the right answers of @graph; the error says how it does not. */
static gboolean
try_graph (Session *self, MopGraph *graph, const MopJudge *runner, GError **error)
{
  g_autoptr (GPtrArray) outputs = runner->run (runner, graph, self->exam.inputs, error);
  const GPtrArray *reference = self->exam.reference;

  g_ptr_array_set_size (self->report, 0);
  if (!outputs)
    return FALSE;
  if (outputs->len != reference->len)
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "there are %u outputs instead of %u",
                   outputs->len, reference->len);
      return FALSE;
    }
  if (!compare_all (self, outputs, reference, self->source ? SOURCE : UNOPTIMIZED, error))
    {
      if (!mop_exam_finds_only_ties (&self->exam, graph, runner))
        return FALSE;
      g_clear_error (error);
      g_ptr_array_set_size (self->report, 0);
      g_ptr_array_add (self->report, g_strdup ("the outputs agree with " UNOPTIMIZED
                                               ", but for the order of nearly equal scores"));
      return compare_all (self, reference, self->expected, EXPECTED, error);
    }
  return compare_all (self, outputs, self->expected, EXPECTED, error);
}

static gboolean
try_steps (Session *self, guint n_steps)
{
  g_autoptr (MopGraph) graph = mop_replay_run (self->replay, n_steps, NULL);

  return graph && try_graph (self, graph, &self->exam.judge, NULL);
}

/* Bisects: a graph that has gone wrong stays wrong. */
static char *
find_cause (Session *self, MopGraph *graph)
{
  guint right = 0, wrong = mop_replay_count_steps (self->replay);
  g_autofree char *step = NULL;

  if (try_graph (self, graph, &self->exam.judge, NULL))
    return g_strdup_printf (
        "%s is to blame, as the same graph is right %s", mop_runtime_get_name (self->runtime),
        self->exam.judge.data == self->runtime ? "one layer at a time" : "on ONNX Runtime");
  if (!try_steps (self, 0) || wrong == 0)
    return g_strdup (self->verify->expected || self->source
                         ? "no pass is to blame, as the unoptimized graph fails too"
                         : "no pass is to blame: the model answers differently each time it runs");
  if (try_steps (self, wrong))
    return g_strdup ("OpenVINO is to blame, and a guard that is off would avoid it");
  while (wrong - right > 1)
    {
      guint middle = (right + wrong) / 2;

      *(try_steps (self, middle) ? &right : &wrong) = middle;
    }
  step = mop_replay_describe_step (self->replay, right);
  return g_strdup_printf ("%s made the difference", step);
}

/* The reference */

/* Zeros are also what a broken layer gives, so they show nothing unless the user expects them. */
static gboolean
is_blank (const Session *self, guint index)
{
  MopTensor *output = self->exam.reference->pdata[index];
  const MopNode *result = mop_graph_get_results (self->exam.plain).at[index];
  MopDifference difference;
  gfloat image;

  if (self->expected->pdata[index] || !mop_samples_compare (output, output, &difference, NULL))
    return FALSE;
  /* A list of detections ends with an image of -1. */
  return difference.magnitude == 0
         || (mop_value_is (mop_input (result, 0), MOP_OP_DetectionOutput)
             && mop_tensor_read_as (output, MOP_F32, 0, 1, &image, NULL) && image < 0);
}

static guint
count_blank (const Session *self)
{
  guint n = 0;

  for (guint i = 0; i < self->exam.reference->len; i++)
    n += is_blank (self, i);
  return n;
}

static gboolean
has_ranking (MopGraph *graph)
{
  MOP_FOREACH_NODE (node, graph)
    if (mop_node_ranks (node))
      return TRUE;
  return FALSE;
}

static gboolean
ask_judge (Session *self, guint draw, gdouble amplitude, GError **error)
{
  MopExam *exam = &self->exam;
  MopNodes parameters = mop_graph_get_parameters (exam->plain);

  g_clear_pointer (&exam->inputs, g_ptr_array_unref);
  g_clear_pointer (&exam->reference, g_ptr_array_unref);
  if (!(exam->inputs = mop_samples_load (self->verify->inputs, parameters, error))
      || !mop_samples_complete (exam->inputs, parameters, draw, amplitude * widenings[draw], error))
    return FALSE;
  /* A model that has been cut, or has an op that ONNX Runtime lacks, is judged as any other. */
  if (self->source
      && (exam->reference = mop_runtime_infer_file (exam->judge.data, self->source, exam->plain,
                                                    exam->inputs, exam->judge.cancellable, NULL)))
    return TRUE;
  self->source = NULL;
  if (!(exam->reference = exam->judge.run (&exam->judge, exam->plain, exam->inputs, error)))
    g_prefix_error (error, "the unoptimized graph does not run on %s: ",
                    self->verify->inputs ? "these inputs" : "made-up inputs, so give real ones");
  return exam->reference != NULL;
}

static gboolean
prepare (Session *self, MopGraph *graph, GError **error)
{
  MopExam *exam = &self->exam;

  if (!(self->replay = mop_replay_new (graph, exam->judge.cancellable, error))
      || !(exam->plain = mop_replay_run (self->replay, 0, error))
      || !(self->expected = mop_samples_load (self->verify->expected,
                                              mop_graph_get_results (exam->plain), error)))
    return FALSE;
  if (mop_replay_redefines (self->replay))
    self->source = NULL;
  for (guint draw = 0; draw < (self->verify->inputs ? 1 : G_N_ELEMENTS (widenings)); draw++)
    if (!ask_judge (self, draw, choose_amplitude (graph), error))
      return FALSE;
    else if (count_blank (self) < exam->reference->len || has_ranking (exam->plain))
      break;
  return TRUE;
}

/* The element */

static gboolean
report (const Session *self, MopGraph *graph, const MopJudge *runtime, GError **error)
{
  MopElement *element = MOP_ELEMENT (self->verify);
  MopNodes results = mop_graph_get_results (self->exam.plain);

  if (count_blank (self) == results.n)
    {
      /* A detector may find nothing, and still have scores to compare. */
      if (mop_exam_finds_only_ties (&self->exam, graph, runtime))
        {
          mop_element_post_text (
              element, MOP_MESSAGE_REPORT,
              "the outputs are empty, but the scores before them agree with " UNOPTIMIZED);
          return TRUE;
        }
      g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
                   "cannot verify: no output has a finite number other than 0 on these inputs, so "
                   "give others with `inputs`");
      return FALSE;
    }
  for (guint i = 0; i < self->report->len; i++)
    mop_element_post_text (element, MOP_MESSAGE_REPORT, self->report->pdata[i]);
  for (guint i = 0; i < results.n; i++)
    if (is_blank (self, i))
      {
        g_autofree char *text =
            g_strdup_printf ("output '%s' is not verified: it has no finite number other than 0",
                             mop_port_name (results.at[i]));

        mop_element_post_text (element, MOP_MESSAGE_WARNING, text);
      }
  return TRUE;
}

static MopRuntime *
open_runtime (MopVerify *self, MopRuntimeKind kind, GError **error)
{
  if (!self->runtimes[kind])
    self->runtimes[kind] =
        mop_runtime_open (kind, kind == MOP_OPENVINO ? self->library : NULL, error);
  return self->runtimes[kind];
}

static gboolean
mop_verify_transform (MopVerify *self, MopGraph *graph, GError **error)
{
  GCancellable *cancellable = mop_element_get_cancellable (MOP_ELEMENT (self));
  gboolean is_onnx = mop_graph_get_provenance (graph)->stage == MOP_STAGE_ONNX;
  gboolean by_layers = !is_onnx && self->judge == MOP_OPENVINO;
  MopRuntime *target = open_runtime (self, is_onnx ? MOP_ONNX_RUNTIME : MOP_OPENVINO, error);
  MopRuntime *judge = target && !by_layers ? open_runtime (self, MOP_ONNX_RUNTIME, error) : target;
  const char *source = mop_graph_get_source (graph);

  if (!judge)
    return FALSE;

  MopJudge runtime = mop_judge_whole (target, cancellable);
  g_auto (Session) session = {
    .verify = self,
    .runtime = target,
    .source = !by_layers && source && mop_has_suffix (source, ".onnx") ? source : NULL,
    .exam.judge = (by_layers ? mop_judge_by_layers : mop_judge_whole) (judge, cancellable),
    .exam.tolerance = choose_tolerance (self, graph),
    .report = g_ptr_array_new_with_free_func (g_free),
  };
  g_autoptr (GError) fault = NULL;

  if (!prepare (&session, graph, error))
    {
      g_prefix_error (error, "cannot verify: ");
      return FALSE;
    }
  if (try_graph (&session, graph, &runtime, &fault))
    return report (&session, graph, &runtime, error);
  if (fault->domain != MOP_ERROR)
    {
      g_propagate_error (error, g_steal_pointer (&fault));
      return FALSE;
    }

  g_autofree char *layer = mop_exam_find_first_layer (&session.exam, graph, &runtime);
  g_autofree char *cause = find_cause (&session, graph);

  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "verification failed: %s; %s%s%s",
                 fault->message, cause, layer ? "; the first layer to go wrong is " : "",
                 layer ? layer : "");
  return FALSE;
}

static void
mop_verify_clear (MopElement *element)
{
  MopVerify *self = (MopVerify *)element;

  for (gsize i = 0; i < G_N_ELEMENTS (self->runtimes); i++)
    g_clear_pointer (&self->runtimes[i], mop_runtime_free);
}

static gboolean
mop_verify_start (MopElement *element, GError **error)
{
  MopVerify *self = (MopVerify *)element;

  mop_verify_clear (element);
  if (self->expected && !self->inputs)
    return mop_misuse (error, "verify needs the inputs that give the expected outputs");
  /* A runtime that is missing is better known before a model is read. */
  g_autofree char *types = mop_pad_query_types (mop_element_get_pad (element, "sink"));

  return open_runtime (self, g_str_equal (types, "graph/onnx") ? MOP_ONNX_RUNTIME : MOP_OPENVINO,
                       error)
         != NULL;
}

MOP_DEFINE_TRANSFORM (
    MopVerify, mop_verify, "verify",
    "Run a graph and compare its outputs with the unoptimized graph's",
    .accepts = "graph/back|graph/onnx", .parts = MOP_PARTS_MAIN, .start = mop_verify_start,
    .clear = mop_verify_clear,
    MOP_PROPS (MOP_PROP_STRING (MopVerify, inputs, NULL,
                                "[NAME=]FILE.npy,...; other inputs get seeded random numbers"),
               MOP_PROP_STRING (MopVerify, expected, NULL,
                                "Outputs to match as well, in the same form as `inputs`"),
               MOP_PROP_FLOAT (MopVerify, tolerance, -1,
                               "The tolerance, relative to an output's largest value; if negative, "
                               "0.001, or 0.05, 0.1 or 0.5 for weights of 16, 8 or 4 bits"),
               MOP_PROP_CHOICE (MopVerify, judge, MOP_OPENVINO,
                                "The runtime that computes the reference outputs for an IR",
                                "openvino", "onnxruntime"),
               MOP_PROP_STRING (MopVerify, library, NULL,
                                "libopenvino_c.so or its folder, as MOP_OPENVINO gives it")))
