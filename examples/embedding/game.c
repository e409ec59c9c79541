// A game loop whose behaviours are C# classes. It reloads them whenever their assembly changes.
//
//   game FOLDER/game.dll
//
// Each line of input is one frame, so press Enter to play, or pipe `yes` into it. The entities live here, in C, and
// so they outlast every reload. The collector gets the time that each frame has left over. What turned out to
// be hot is saved in game.profile, for the next run.

#define _POSIX_C_SOURCE 200809L

#include <hunch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { max_entities = 8, max_types = 256 };
enum { frame_in_microseconds = 16667, pause_target_in_microseconds = 2000 };
enum { patience_in_microseconds = 5000000 };  // A script that takes this long has hung.

static const char profile_path[] = "game.profile";

typedef struct {
  float x, y;
} Vector;

typedef HunchStatus Update(HunchObject* behaviour, float seconds);

// One build of the scripts.
typedef struct {
  HunchContext* context;
  Update* update;
  HunchObject* behaviours[max_entities];
  int32_t count;
} Scripts;

// Returns from the enclosing function if `call` fails.
#define TRY(call)                          \
  do {                                     \
    HunchStatus status = (call);           \
    if (status != HUNCH_OK) return status; \
  } while (0)

static bool report(HunchStatus status) {
  if (status != HUNCH_OK) fprintf(stderr, "%s: %s\n", hunch_status_name(status), hunch_last_error());
  return status == HUNCH_OK;
}

// ---- What the scripts call ----

static HunchStatus check_entity(int32_t entity) {
  return entity >= 0 && entity < max_entities ? HUNCH_OK : hunch_throw("System.ArgumentException", "No such entity.");
}

static HunchStatus position_of(Vector* positions, int32_t entity, Vector* out) {
  TRY(check_entity(entity));
  *out = positions[entity];
  return HUNCH_OK;
}

static HunchStatus move(Vector* positions, int32_t entity, Vector by) {
  TRY(check_entity(entity));
  positions[entity].x += by.x;
  positions[entity].y += by.y;
  return HUNCH_OK;
}

static HunchStatus say(FILE* file, HunchObject* string) {
  const char* text;
  TRY(hunch_get_text(string, &text, NULL));
  fprintf(file, "%s\n", text);
  return HUNCH_OK;
}

// The camera must not keep its target alive, nor an old build loaded.
static HunchStatus follow(HunchWeak** camera, HunchObject* target) {
  HunchWeak* former = *camera;
  TRY(hunch_new_weak(target, camera));
  return hunch_release_weak(former);
}

static HunchStatus register_engine(HunchRuntime* runtime, Vector* positions, HunchWeak** camera) {
  TRY(hunch_register_function(runtime, "Engine::Follow", "void(object)", (HunchFunction)follow, camera));
  TRY(hunch_register_function(runtime, "Engine::PositionOf", "Vector(int)", (HunchFunction)position_of, positions));
  TRY(hunch_register_function(runtime, "Engine::Move", "void(int, Vector)", (HunchFunction)move, positions));
  return hunch_register_function(runtime, "Engine::Say", "void(string)", (HunchFunction)say, stdout);
}

// ---- Loading and unloading ----

// An engine would take the bytes from its archive. This reads them from beside the scripts.
static HunchStatus supply_library(void* scripts_path, HunchContext* context, const HunchRequestInfo* request,
                                  HunchAssembly** out) {
  const char* scripts = scripts_path;
  const char* slash = strrchr(scripts, '/');
  char path[4096];
  struct stat about;
  snprintf(path, sizeof path, "%.*s%s.dll", slash != NULL ? (int)(slash + 1 - scripts) : 0, scripts, request->name);
  FILE* file = stat(path, &about) == 0 ? fopen(path, "rb") : NULL;
  if (file == NULL) return HUNCH_NOT_FOUND;
  void* bytes = malloc((size_t)about.st_size);
  const size_t size = bytes != NULL ? fread(bytes, 1, (size_t)about.st_size, file) : 0;
  fclose(file);
  const HunchStatus status = hunch_load_bytes(context, bytes, size, NULL, 0, out);
  free(bytes);
  return status;
}

static HunchStatus load(HunchRuntime* runtime, char* path, Scripts* scripts) {
  HunchAssembly* assembly;
  HunchType* behaviour;
  HunchField* entity;
  HunchMethod* update;
  HunchFunction function;
  TRY(hunch_create_context(runtime, "scripts", &scripts->context));
  TRY(hunch_set_resolver(scripts->context, supply_library, path));
  TRY(hunch_load_file(scripts->context, path, &assembly));
  TRY(hunch_find_type(assembly, "Behaviour", &behaviour));
  TRY(hunch_find_field(behaviour, "Entity", &entity));
  TRY(hunch_find_method(behaviour, "Update", NULL, &update));
  TRY(hunch_get_function(update, "void(float)", &function));
  scripts->update = (Update*)function;

  HunchType* types[max_types];
  size_t type_count;
  TRY(hunch_list_types(assembly, types, max_types, &type_count));
  for (size_t i = 0; i < type_count && i < max_types && scripts->count < max_entities; i++) {
    const HunchTypeInfo* info;
    TRY(hunch_describe_type(types[i], &info));
    if (info->base != behaviour) continue;
    const int32_t number = scripts->count++;
    TRY(hunch_new_object(types[i], NULL, 0, &scripts->behaviours[number]));
    TRY(hunch_set_field(entity, scripts->behaviours[number], hunch_int(number)));
  }
  return HUNCH_OK;
}

// Objects, functions, threads and timers hold their context, so they go first.
static void unload(Scripts* scripts) {
  for (int32_t i = 0; i < scripts->count; i++) hunch_release(scripts->behaviours[i]);
  hunch_release_function((HunchFunction)scripts->update);
  if (scripts->context == NULL) return;
  report(hunch_stop_context(scripts->context, patience_in_microseconds));
  report(hunch_unload_context(scripts->context));
}

// A build that does not load leaves the old one running.
static void reload_if_changed(HunchRuntime* runtime, char* path, Scripts* scripts, struct timespec* loaded) {
  struct stat file;
  if (stat(path, &file) != 0) return;
  if (file.st_mtim.tv_sec == loaded->tv_sec && file.st_mtim.tv_nsec == loaded->tv_nsec) return;
  *loaded = file.st_mtim;

  Scripts fresh = {0};
  report(hunch_set_deadline(runtime, patience_in_microseconds));
  const bool has_loaded = report(load(runtime, path, &fresh));
  report(hunch_set_deadline(runtime, HUNCH_NO_DEADLINE));
  if (has_loaded) {
    unload(scripts);
    *scripts = fresh;
  } else {
    unload(&fresh);
  }
}

// ---- The collector ----

static int64_t now_in_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// An engine would put each pause on its profiler's timeline. The target does not apply to those that a reload asks for.
static void count_if_long(void* long_pauses, const HunchPauseInfo* pause) {
  if (pause->cause != HUNCH_PAUSE_REQUESTED && pause->length_in_nanoseconds / 1000 > pause_target_in_microseconds)
    ++*(int*)long_pauses;
}

static HunchStatus watch_heap(HunchRuntime* runtime, int* long_pauses) {
  TRY(hunch_set_pause_target(runtime, pause_target_in_microseconds));
  return hunch_set_pause_listener(runtime, count_if_long, long_pauses);
}

// The listener may run on another thread, so it is removed before its count is read.
static HunchStatus sum_up_heap(HunchRuntime* runtime, const int* long_pauses) {
  HunchHeapFigures heap = {.size = sizeof heap};
  TRY(hunch_set_pause_listener(runtime, NULL, NULL));
  TRY(hunch_get_heap_figures(runtime, &heap));
  printf("heap: %" PRIu64 " KB in use, %" PRIu64 " pauses, %d over the target\n", heap.used_in_bytes / 1024,
         heap.pause_count, *long_pauses);
  return HUNCH_OK;
}

// ---- The loop ----

// A script that throws or hangs costs a line on stderr, and the game goes on.
static void run_scripts(HunchRuntime* runtime, const Scripts* scripts) {
  report(hunch_set_deadline(runtime, patience_in_microseconds));
  for (int32_t i = 0; i < scripts->count; i++) report(scripts->update(scripts->behaviours[i], 0.5F));
  report(hunch_run_continuations(runtime, frame_in_microseconds / 4, NULL));
  report(hunch_set_deadline(runtime, HUNCH_NO_DEADLINE));
}

static void draw(const Scripts* scripts, const Vector* positions, HunchWeak* camera) {
  HunchObject* target = NULL;
  if (camera != NULL) report(hunch_retain_weak(camera, &target));
  printf("frame:");
  for (int32_t i = 0; i < scripts->count; i++) {
    bool is_followed = false;
    report(hunch_is_same_object(scripts->behaviours[i], target, &is_followed));
    printf(is_followed ? " [%g, %g]" : " (%g, %g)", positions[i].x, positions[i].y);
  }
  printf("\n");
  hunch_release(target);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: game SCRIPTS.dll\n", stderr);
    return EXIT_FAILURE;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  Vector positions[max_entities] = {{0, 0}, {0, 8}};
  HunchWeak* camera = NULL;
  const HunchOptions options = {.size = sizeof options, .profile_path = profile_path};
  HunchRuntime* runtime;
  if (!report(hunch_create_runtime(&options, &runtime)) || !report(register_engine(runtime, positions, &camera)) ||
      !report(hunch_set_main_thread(runtime))) {
    return EXIT_FAILURE;
  }
  int long_pauses = 0;
  report(watch_heap(runtime, &long_pauses));

  Scripts scripts = {0};
  struct timespec loaded = {0};
  for (char line[80]; fgets(line, sizeof line, stdin) != NULL;) {
    const int64_t frame_end = now_in_microseconds() + frame_in_microseconds;
    reload_if_changed(runtime, argv[1], &scripts, &loaded);
    run_scripts(runtime, &scripts);
    draw(&scripts, positions, camera);
    report(hunch_collect_for(runtime, frame_end - now_in_microseconds(), NULL));
  }
  report(hunch_save_profile(runtime, profile_path));
  unload(&scripts);
  hunch_release_weak(camera);
  report(sum_up_heap(runtime, &long_pauses));
  return report(hunch_destroy_runtime(runtime)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
