#pragma once

// Which sanitizer this is compiled with. g++ and clang each have their own way to tell.
#ifdef __has_feature
#define HUNCH_HAS_FEATURE(name) __has_feature(name)
#else
#define HUNCH_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_THREAD__) || HUNCH_HAS_FEATURE(thread_sanitizer)
#define HUNCH_SANITIZES_THREADS
#endif

#if defined(__SANITIZE_ADDRESS__) || HUNCH_HAS_FEATURE(address_sanitizer)
#define HUNCH_SANITIZES_ADDRESSES
#endif
