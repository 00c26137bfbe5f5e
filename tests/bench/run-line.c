/* Runs a launch line through the C API, and prints the seconds that this took. */
#include <mop/mop.h>

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  gint64 start = g_get_monotonic_time ();
  MopPipeline *pipeline = mop_parse_launchv ((const char *const *)argv + 1, &error);

  if (pipeline)
    mop_pipeline_run (pipeline, &error);
  g_clear_object (&pipeline);
  if (error)
    g_printerr ("%s\n", error->message);
  g_print ("%g\n", (gdouble)(g_get_monotonic_time () - start) / G_USEC_PER_SEC);
  return error != NULL;
}
