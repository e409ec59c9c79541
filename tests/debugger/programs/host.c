// For each line of its input, allows a debugger or else loads a script afresh, calls it and unloads it. The
// call's deadline is shorter than the test stays at its breakpoint.
#include <hunch.h>
#include <stdio.h>
#include <string.h>

static HunchStatus reload(HunchRuntime* runtime, const char* path) {
  HunchContext* context;
  HunchAssembly* assembly;
  HunchType* plugin;
  HunchMethod* twice;
  HunchValue argument = hunch_int(10);
  HunchValue result;
  if (hunch_create_context(runtime, "script", &context) || hunch_load_file(context, path, &assembly) ||
      hunch_find_type(assembly, "Plugin", &plugin) || hunch_find_method(plugin, "Twice", NULL, &twice) ||
      hunch_set_deadline(runtime, 4000000) || hunch_call(twice, NULL, &argument, 1, &result) ||
      hunch_unload_context(context))
    return HUNCH_THREW;
  printf("%d, unloaded\n", (int)result.as.integer);
  return HUNCH_OK;
}

int main(int argc, char** argv) {
  HunchRuntime* runtime;
  char line[16];
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (argc != 2 || hunch_create_runtime(NULL, &runtime)) return 1;
  puts("ready");
  while (fgets(line, sizeof line, stdin)) {
    const bool allows = strcmp(line, "allow\n") == 0;
    if (allows ? hunch_allow_debugger(runtime, true) : reload(runtime, argv[1])) {
      puts(hunch_last_error());
    } else if (allows) {
      puts("allowed");
    }
  }
  puts(hunch_destroy_runtime(runtime) ? hunch_last_error() : "destroyed");
  return 0;
}
