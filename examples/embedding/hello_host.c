// Calls Greeter.Greet in the assembly that its argument names.
#include <hunch.h>
#include <stdio.h>

int main(int argc, char** argv) {
  HunchRuntime* runtime;
  HunchContext* context;
  HunchAssembly* assembly;
  HunchType* greeter;
  HunchMethod* greet;
  HunchValue arguments[] = {hunch_text("C"), hunch_int(3)};
  HunchValue result;
  const char* text;

  if (hunch_create_runtime(NULL, &runtime) ||
      hunch_get_default_context(runtime, &context) ||
      hunch_load_file(context, argc > 1 ? argv[1] : "greeter.dll", &assembly) ||
      hunch_find_type(assembly, "Greeter", &greeter) ||
      hunch_find_method(greeter, "Greet", "string(string, int)", &greet) ||
      hunch_call(greet, NULL, arguments, 2, &result) ||
      hunch_get_text(result.as.object, &text, NULL)) {
    fprintf(stderr, "%s\n", hunch_last_error());
    return 1;
  }
  puts(text);
  hunch_release(result.as.object);
  return hunch_destroy_runtime(runtime);
}
