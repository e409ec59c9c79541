#include "vm/jit_interface/premises.h"

#include <algorithm>

#include "base/os_own_file.h"
#include "vm/code/code_services.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/jit_interface/classes.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/unsafe_accessor.h"
#include "vm/loader/world.h"
#include "vm/types/casting.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/validation/operand_checks.h"

namespace hunch::vm {

struct Premises {
  Method* model;
  TypeList variants;
  std::span<const Link> varying;       // The subjects that are made of a variant.
  std::span<const void* const> fixed;  // The others that one of those could turn into.
  std::span<const PremiseRecorder::Use> uses;
  std::span<const PremiseRecorder::Asked> questions;
  // A sibling with none of the model's variants has resolved the tokens as expected, so none names a variant outright.
  mutable std::atomic<bool> are_tokens_proven;
};

namespace {

// Each is compared with all the others.
constexpr size_t max_subjects = 128;

[[gnu::tls_model("initial-exec")]] constinit thread_local PremiseRecorder* recorder = nullptr;

Link subject_of(const Type* type) { return {Symbol::Type, type}; }
Link subject_of(const Method* method) { return {Symbol::Method, method}; }
Link subject_of(const Field* field) { return {Symbol::Field, field}; }

template <typename Visit>
auto visit_subject(Link subject, const Visit& visit) {
  void* record = const_cast<void*>(subject.subject);
  if (subject.symbol == Symbol::Type) return visit(static_cast<Type*>(record));
  if (subject.symbol == Symbol::Method) return visit(static_cast<Method*>(record));
  return visit(static_cast<Field*>(record));
}

bool could_be_made_of_variants(const Type* /*type*/) { return true; }
bool could_be_made_of_variants(const Field* field) { return !field->owner()->instantiation().empty(); }
bool could_be_made_of_variants(const Method* method) {
  const Method* named = method->stub_target() != nullptr ? method->stub_target() : method;
  return named->is_generic() || !named->owner()->instantiation().empty() || named->owner()->is_array();
}

const void* resolve_like(const Type* /*kind*/, Method* user, Token token) {
  return user->resolver().resolve_type(token);
}
const void* resolve_like(const Method* /*kind*/, Method* user, Token token) {
  return user->resolver().resolve_method(token);
}
const void* resolve_like(const Field* /*kind*/, Method* user, Token token) {
  return user->resolver().resolve_field(token);
}

bool is_about_method(Question question) { return question >= Question::VirtualTarget; }

// A small number, which is no record's address.
const void* as_answer(std::initializer_list<bool> bits) {
  uintptr_t number = 0;
  for (const bool bit : bits) number = 2 * number + (bit ? 1 : 0);
  return reinterpret_cast<const void*>(number);
}

const void* as_answer(std::optional<bool> outcome) { return as_answer({outcome.has_value(), outcome == true}); }

// Keeps the calling thread's questions out of the record.
class Unrecorded {
 public:
  Unrecorded() = default;
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded() { recorder = paused_; }

 private:
  PremiseRecorder* const paused_ = std::exchange(recorder, nullptr);
};

const void* ask(Question question, Type* type, const void* other) {
  const Unrecorded unrecorded;
  auto* target = static_cast<Type*>(const_cast<void*>(other));
  auto* method = static_cast<Method*>(const_cast<void*>(other));
  switch (question) {
    case Question::IsAssignable: return as_answer({is_assignable(type, target)});
    case Question::PassesCast: return as_answer(passes_cast(type, target));
    case Question::PassesUnbox: return as_answer(passes_unbox(type, target));
    case Question::VirtualTarget: return virtual_target(type, method);
    case Question::Constrained: return resolve_constrained(type, method);
    case Question::Traits: break;
  }
  const ClassTraits traits = traits_of(type);
  return as_answer({traits.is_object, traits.is_string, traits.is_delegate, traits.has_no_subtypes,
                    traits.array_element != nullptr, type->is_interface()});
}

bool is_in_own_file(const void* address) {
  const std::span<const uint8_t> file = os::own_file();
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(file.data()) < file.size();
}

}  // namespace

void note_constant(Link link) {
  if (recorder != nullptr) recorder->note(link);
}

void note_unrepeatable() {
  if (recorder != nullptr) recorder->is_repeatable_ = false;
}

void note_question(Question question, const Type* type, const void* other) {
  PremiseRecorder* const to = recorder;
  if (to == nullptr || !to->is_repeatable_) return;
  bool varies = to->add_subject(subject_of(type));
  if (other != nullptr) varies |= to->add_subject({is_about_method(question) ? Symbol::Method : Symbol::Type, other});
  const auto is_same = [&](const PremiseRecorder::Asked& asked) {
    return asked.question == question && asked.type == type && asked.other == other;
  };
  if (!varies || std::ranges::any_of(to->questions_, is_same)) return;
  const void* answer = ask(question, const_cast<Type*>(type), other);
  if (is_about_method(question) && answer != nullptr) to->add_subject({Symbol::Method, answer});
  to->questions_.push_back({question, const_cast<Type*>(type), other, answer});
}

TokenResolver& resolver_to_compile(Method* method) {
  if (recorder == nullptr || recorder->model_ != method) return method->resolver();
  recorder->has_read_il_ = true;
  return *recorder;
}

// The compiler names string and a few more of CoreLib's classes with no token, and makes arrays of what tokens name.
bool PremiseRecorder::suits(const Method* model, const Variants& variants) {
  const TypeList all = variants.types();
  const auto is_distinctive = [&](const Type* type) {
    if (type->instantiation().empty()) return !type->is_array() && !type->module()->is_core_library();
    return std::ranges::all_of(type->instantiation(), [&](const Type* part) { return is_made_of(part, all) == false; });
  };
  return std::ranges::all_of(all, is_distinctive) && !is_unsafe_accessor(model);
}

PremiseRecorder::PremiseRecorder(Method* model, const Variants& variants)
    : model_(model), variants_(variants), outer_(std::exchange(recorder, this)) {
  varying_.reserve(16);
  fixed_.reserve(16);
  add_subject(subject_of(model->owner()));
  add_subject(subject_of(model));
}

PremiseRecorder::~PremiseRecorder() { recorder = outer_; }

bool PremiseRecorder::add_subject(Link subject) {
  if (!is_repeatable_) return false;
  if (std::ranges::find(varying_, subject) != varying_.end()) return true;
  if (std::ranges::find(fixed_, subject.subject) != fixed_.end()) return false;
  const std::optional<bool> varies = visit_subject(subject, [&](auto* record) {
    const std::optional<bool> outcome = is_made_of(record, variants_.types());
    if (outcome == false && could_be_made_of_variants(record)) fixed_.push_back(record);
    return outcome;
  });
  if (varies == true) varying_.push_back(subject);
  is_repeatable_ = varies.has_value() && varying_.size() + fixed_.size() <= max_subjects;
  return varies == true;
}

void PremiseRecorder::note(Link link) {
  if (link.symbol == Symbol::String) return;
  if (link.symbol < Symbol::String) {
    add_subject({symbol_of_subject(link.symbol), link.subject});
  } else if (!is_in_own_file(link.subject)) {
    is_repeatable_ = false;  // It is a record that was made for the model.
  }
}

template <typename Record>
Record* PremiseRecorder::resolved(Token token, Record* record) {
  if (add_subject(subject_of(record)) && std::ranges::find(uses_, token, &Use::token) == uses_.end())
    uses_.push_back({token, subject_of(record)});
  return record;
}

Type* PremiseRecorder::resolve_type(Token token) { return resolved(token, model_->resolver().resolve_type(token)); }

Method* PremiseRecorder::resolve_method(Token token) {
  return resolved(token, model_->resolver().resolve_method(token));
}

Field* PremiseRecorder::resolve_field(Token token) { return resolved(token, model_->resolver().resolve_field(token)); }

TokenResolver::Member PremiseRecorder::resolve_member(Token token) {
  return std::visit([&](auto* record) { return Member(resolved(token, record)); },
                    model_->resolver().resolve_member(token));
}

// How a value is marshalled depends on its exact class.
const Signature& PremiseRecorder::resolve_signature(Token token) {
  const Signature& signature = model_->resolver().resolve_signature(token);
  if (signature.is_unmanaged()) is_repeatable_ = false;
  return signature;
}

std::u16string_view PremiseRecorder::resolve_string(Token token) { return model_->resolver().resolve_string(token); }
const MethodBody* PremiseRecorder::load_body() { return model_->body(); }

const Premises* PremiseRecorder::finish() {
  if (!is_repeatable_ || !has_read_il_) return nullptr;
  LoadContext& context = model_->context();
  return context.make<Premises>(model_, context.copy(variants_.types()), context.copy(varying_), context.copy(fixed_),
                                context.copy(uses_), context.copy(questions_));
}

std::optional<Translation> Translation::find(const Premises& premises, Method* sibling, const Variants& variants) {
  if (!Variants::are_siblings(premises.model, sibling)) return std::nullopt;
  Substitution substitution(premises.variants, variants.types());
  if (!substitution.is_consistent()) return std::nullopt;
  Translation translation(premises);
  translation.images_.reserve(premises.varying.size());
  for (const Link subject : premises.varying) {
    translation.images_.push_back(
        visit_subject(subject, [&](auto* record) -> const void* { return substitution.apply(record); }));
  }
  if (!translation.keeps_distinct()) return std::nullopt;
  if (!premises.are_tokens_proven.load(std::memory_order_relaxed)) {
    if (!translation.keeps_tokens(sibling)) return std::nullopt;
    if (std::ranges::equal(premises.variants, variants.types(), std::not_equal_to()))
      premises.are_tokens_proven.store(true, std::memory_order_relaxed);
  }
  if (!translation.keeps_answers()) return std::nullopt;
  translation.check_operands(sibling);
  return translation;
}

const void* Translation::operator()(const void* subject) const {
  const auto found = std::ranges::find(premises_->varying, subject, &Link::subject);
  return found != premises_->varying.end() ? images_[found - premises_->varying.begin()] : subject;
}

bool Translation::keeps_distinct() const {
  for (auto image = images_.begin(); image != images_.end(); ++image) {
    if (std::find(images_.begin(), image, *image) != image || std::ranges::count(premises_->fixed, *image) != 0)
      return false;
  }
  return true;
}

bool Translation::keeps_answers() const {
  const Translation& image = *this;
  return std::ranges::all_of(premises_->questions, [&](const PremiseRecorder::Asked& asked) {
    auto* type = static_cast<Type*>(const_cast<void*>(image(asked.type)));
    return ask(asked.question, type, image(asked.other)) == image(asked.answer);
  });
}

bool Translation::keeps_tokens(Method* sibling) const {
  return std::ranges::all_of(premises_->uses, [&](const PremiseRecorder::Use& use) {
    return visit_subject(use.result,
                         [&](auto* record) { return resolve_like(record, sibling, use.token) == (*this)(record); });
  });
}

// Access is the same for all siblings, but a variant may be invalid, or may break a constraint.
void Translation::check_operands(Method* sibling) const {
  const OperandChecks checks(sibling);
  if (!checks.is_on()) return;
  checks.check_variables();
  for (const PremiseRecorder::Use& use : premises_->uses) {
    visit_subject({use.result.symbol, (*this)(use.result.subject)},
                  [&](auto* record) -> const void* { return checks.named(record); });
  }
}

std::atomic<const void*>* family_cell(const Method* method, const Variants& variants, uint32_t kind_of_code) {
  if (method->context().is_collectible()) return nullptr;
  World& world = method->world();
  return world.code->families.intern(
      std::rotr(variants.family_hash(), 32) + kind_of_code, [](const std::atomic<const void*>*) { return true; },
      [&] { return world.default_context().make<std::atomic<const void*>>(); });
}

}  // namespace hunch::vm
