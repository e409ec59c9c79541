#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "vm/loader/load_context.h"

// Owns the collectible load contexts, and frees those that nothing reaches.
//
// To the collector such a context is an annex: its arena and its images are memory that a trace can arrive in, and its
// statics are roots only from then on. So an instance keeps it (by its type pointer), and so do a RuntimeType, a byref
// to a static, a delegate (by its code pointer) and a frame (by its Code). Whatever else stands for one of its records
// holds the context's anchor. A context that uses another's records keeps that one alive.
//
// Unloading has two steps. A context *dies* in the pause of the major collection that did not reach it: its weak
// references are cleared, and the program can never see it again. It is *freed* straight afterwards, unless the
// compiler is reading a profile, which may name it, or is at work on a method that has died. Tables that point into it
// without keeping it alive drop their entries then: see LoadContext::on_unload.
namespace hunch::vm {

class Unloader {
 public:
  // Nothing is freed while one of these exists. The thread is attached, and in either mode.
  class Postponement {
   public:
    explicit Postponement(Unloader& unloader);
    Postponement(const Postponement&) = delete;
    Postponement& operator=(const Postponement&) = delete;
    ~Postponement();

    // From now on it applies only once `context` is dead. Until then, all that its methods use is alive too.
    void narrow_to(const LoadContext& context);

   private:
    friend class Unloader;

    bool applies() const { return context_ == nullptr || context_->is_dead(); }

    Unloader& unloader_;
    const LoadContext* context_ = nullptr;
  };

  explicit Unloader(World& world) : world_(world) {}

  // The new context lives until the next collection, unless it is held or its anchor is stored somewhere. Names bind
  // in `binder` if that is given. Managed mode; may collect first.
  LoadContext& create_context(Lifetime lifetime, LoadContext* binder = nullptr);

  // Good until the next collection. Managed mode.
  std::vector<LoadContext*> live_contexts() const;

  // The collectible context that `address` lies in, or null.
  LoadContext* context_at(const void* address) const;

  // The world is stopped for these two.
  void visit_roots(gc::RootVisitor& visitor) const;
  void bury_unreached();

  // Frees the dead contexts, unless that is postponed. Managed mode.
  void free_dead();

 private:
  void make_anchor(LoadContext& context) const;
  void choose_contexts_to_free();

  World& world_;

  mutable std::mutex mutex_;  // Contexts come and go only in managed mode, so a collection needs no lock.
  std::vector<std::unique_ptr<LoadContext>> live_;
  std::vector<std::unique_ptr<LoadContext>> dead_;
  std::atomic<bool> has_newly_dead_ = false;
  std::vector<const Postponement*> postponements_;
};

}  // namespace hunch::vm
