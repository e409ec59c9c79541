#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "vm/jit_interface/links.h"
#include "vm/loader/token_resolver.h"
#include "vm/types/substitution.h"

// What a compilation of one method, the model, took from its variants (see substitution.h). Code for a sibling of which
// the same is true would be the model's, with the sibling's variants in every constant.
//
// Three things are recorded:
// - Each class, method and field that the code holds or that the compiler compared. Those that were distinct must stay
//   so, which settles every `typeof` test.
// - Each question whose answer may differ among reference types. It is asked again.
// - Each token that led to a variant. It may have named that class outright, so it is resolved again.
namespace hunch::vm {

enum class Question : uint8_t {
  Traits,         // [class] `traits_of`, and whether it is an interface.
  IsAssignable,   // [class, class]
  PassesCast,     // [class, class]
  PassesUnbox,    // [class, class]
  VirtualTarget,  // [class, method]
  Constrained,    // [class, method] `resolve_constrained`.
};

// The calling thread's compilation asks that. Does nothing unless it is being recorded, and then fails as the question
// does.
void note_question(Question question, const Type* type, const void* other = nullptr);
// Likewise, its code rests on something that no premise states.
void note_unrepeatable();

// What that compilation must resolve the method's tokens with.
TokenResolver& resolver_to_compile(Method* method);

struct Premises;

// Records the compilation that the calling thread makes meanwhile, which must assume nothing of statics.
class PremiseRecorder final : private TokenResolver {
 public:
  // Whether its variants can be told from one another, and from what the compiler brings in by itself.
  static bool suits(const Method* model, const Variants& variants);

  PremiseRecorder(Method* model, const Variants& variants);
  PremiseRecorder(const PremiseRecorder&) = delete;
  PremiseRecorder& operator=(const PremiseRecorder&) = delete;
  ~PremiseRecorder();

  void note(Link link);

  // They last as long as the model. Null if no sibling can use its code.
  const Premises* finish();

  struct Use {
    Token token;
    Link result;
  };
  struct Asked {
    Question question;
    Type* type;
    const void* other;
    const void* answer;
  };

 private:
  friend void note_question(Question question, const Type* type, const void* other);
  friend void note_unrepeatable();
  friend TokenResolver& resolver_to_compile(Method* method);

  Type* resolve_type(Token token) override;
  Method* resolve_method(Token token) override;
  Field* resolve_field(Token token) override;
  Member resolve_member(Token token) override;
  const Signature& resolve_signature(Token token) override;
  std::u16string_view resolve_string(Token token) override;
  const MethodBody* load_body() override;

  template <typename Record>
  Record* resolved(Token token, Record* record);
  bool add_subject(Link subject);  // Returns whether it is made of a variant.

  Method* const model_;
  const Variants variants_;
  PremiseRecorder* const outer_;
  bool has_read_il_ = false;
  bool is_repeatable_ = true;
  std::vector<Link> varying_;
  std::vector<const void*> fixed_;
  std::vector<Use> uses_;
  std::vector<Asked> questions_;
};

// What stands for each of a model's records in the code of a sibling.
class Translation {
 public:
  // Nothing unless the premises hold of `sibling`. May throw a Failure, as compiling it would.
  static std::optional<Translation> find(const Premises& premises, Method* sibling, const Variants& variants);

  // Of the subject of a link that the recorder has noted.
  const void* operator()(const void* subject) const;

 private:
  explicit Translation(const Premises& premises) : premises_(&premises) {}

  bool keeps_distinct() const;
  bool keeps_answers() const;
  bool keeps_tokens(Method* sibling) const;
  void check_operands(Method* sibling) const;

  const Premises* premises_;
  std::vector<const void*> images_;
};

// A word that all of a family share, for the compiler to keep their models in. Methods that are not siblings may share
// it too. Null if the method may unload.
std::atomic<const void*>* family_cell(const Method* method, const Variants& variants, uint32_t kind_of_code);

}  // namespace hunch::vm
