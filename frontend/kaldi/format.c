/* Kaldi: telling its generations apart, and what the user may ask for. */
#include "core/graph/state.h"
#include "core/pipeline/model-file.h"
#include "frontend/kaldi/net.h"

static MopProbe
probe (MopModelFile *file, const char *head, gsize size)
{
  if (size == 0)
    return MOP_PROBE_NO;

  g_autoptr (MopKaldiStream) stream =
      mop_kaldi_stream_new (NULL, mop_model_file_get_storage (file));
  const char *const openings[] = { "<Nnet>", "<Nnet3>", "<TransitionModel>", NULL };

  return g_strv_contains (openings, mop_kaldi_peek_word (stream)) ? MOP_PROBE_CERTAIN
                                                                  : MOP_PROBE_NO;
}

static void
read_net (MopKaldiNet *net)
{
  static void (*const readers[]) (MopKaldiNet *) = { NULL, mop_kaldi_read_nnet1,
                                                     mop_kaldi_read_nnet2, mop_kaldi_read_nnet3 };
  MopKaldiStream *stream = net->stream;

  if (mop_kaldi_accept (stream, "<TransitionModel>"))
    mop_kaldi_skip_past (stream, "</TransitionModel>");
  if (g_str_equal (mop_kaldi_peek_word (stream), "<DIMENSION>"))
    mop_kaldi_stream_fail (stream, MOP_ERROR_UNSUPPORTED,
                           "this is a GMM acoustic model, not a neural one");
  if (mop_kaldi_accept (stream, "<Nnet3>"))
    net->generation = 3;
  else
    {
      mop_kaldi_expect (stream, "<Nnet>");
      net->generation = g_str_equal (mop_kaldi_peek_word (stream), "<NumComponents>") ? 2 : 1;
    }
  readers[net->generation](net);
}

static gboolean
read_file (MopRawModel *model, MopModelFile *file, GError **error)
{
  g_autoptr (MopKaldiStream) stream =
      mop_kaldi_stream_new (model, mop_model_file_get_storage (file));
  g_autoptr (GPtrArray) nodes = g_ptr_array_new ();
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  MopKaldiNet net = {
    .model = model,
    .stream = stream,
    .streaming = mop_raw_get_flag (model, "streaming") || mop_raw_get_flag (model, "remove-memory"),
    .nodes = nodes,
    .names = names,
  };

  read_net (&net);

  g_autoptr (MopTensor) priors = net.priors;

  if (!mop_kaldi_stream_check (stream, error) || !mop_kaldi_adjust_output (&net, file, error)
      || !mop_kaldi_time (&net, error))
    return FALSE;
  mop_kaldi_emit (&net);
  return TRUE;
}

static const MopTranslator *
find_translator (const MopRawNode *node)
{
  for (const MopTranslator *row = mop_kaldi_time_ops; row->op; row++)
    if (g_str_equal (row->op, node->op))
      return row;
  return NULL;
}

static void
remove_memory (MopBuilder *b, MopRawModel *model)
{
  if (mop_raw_get_flag (model, "remove-memory"))
    mop_variables_to_ports (b);
}

const MopFormat mop_kaldi_format = {
  .name = "kaldi",
  .title = "Kaldi",
  .blurb = "Read a Kaldi nnet1, nnet2 or nnet3 model",
  .probe = probe,
  .read = read_file,
  .tables =
      (const MopTranslator *const[]){ mop_kaldi_cells, mop_kaldi_descriptors, mop_kaldi_layers,
                                      mop_kaldi_patches, mop_kaldi_statistics, NULL },
  .options =
      (const MopFormatOption[]){
          { "counts", "Kaldi: a file of class counts whose log priors to subtract, or \"\" for the "
                      "model's own" },
          { "remove-output-softmax", "Kaldi: leave out the final softmax", .is_flag = TRUE },
          { "streaming", "Kaldi: take an utterance chunk by chunk, with state", .is_flag = TRUE },
          { "remove-memory", "Kaldi: stream, with the state as inputs and outputs",
            .is_flag = TRUE },
          { NULL },
      },
  /* Sizes that the arrays repeat, the optimizer's settings, and statistics of training. */
  .harmless = "Dim InputDim OutputDim LearningRate* LearnRateCoef BiasLearnRateCoef "
              "AlphaLearnRateCoef BetaLearnRateCoef "
              "MaxNorm MaxChange* L2Regularize IsGradient IsUpdatable OrthonormalConstraint "
              "UseNaturalGradient Rank* Alpha* "
              "UpdatePeriod NumSamplesHistory NumMinibatchesHistory MaxMemoryMb MaxRowsProcess "
              "Value* Deriv* Oderiv* Count "
              "NumDims* NumElements* NumSelfRepaired NumBackpropped NumZeroingBoundaries "
              "SelfRepair* TestMode AvgInput* "
              "ClipGradient GradClip DiffClip CellDiffClip",
  .find_translator = find_translator,
  .finish = remove_memory,
};
