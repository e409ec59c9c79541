#include "runtime/inspection/syntax.h"

#include <algorithm>

#include "runtime/inspection/value.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::inspection {
namespace {

using Kind = Expression::Kind;

// Parsing and evaluating recurse, on a stack that the program may have nearly used up.
constexpr size_t most_tokens = 256;

// From the loosest to the tightest.
constexpr std::string_view binary_operators[] = {
    " ?? ", " || ", " && ", " | ", " ^ ", " & ", " == != ", " < > <= >= is as ", " << >> ", " + - ", " * / % "};

template <typename... Operands>
Expression make(Kind kind, Token token, Operands... operands) {
  Expression made{kind, std::move(token)};
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(split_into_tokens(source)) {
    if (tokens_.size() > most_tokens) refuse("the expression has more than {} tokens", most_tokens);
  }

  Expression whole() {
    Expression expression = assignment();
    accept(";");
    if (peek().kind != Token::Kind::End) reject();
    return expression;
  }

 private:
  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool is_at(std::string_view spelling, size_t ahead = 0) const { return peek(ahead).spelling == spelling; }

  Token take() {
    next_++;
    return tokens_[std::min(next_, tokens_.size()) - 1];
  }

  bool accept(std::string_view spelling) {
    const bool is_there = is_at(spelling);
    next_ += is_there ? 1 : 0;
    return is_there;
  }

  void expect(std::string_view spelling) {
    if (!accept(spelling)) refuse("expected '{}' before '{}'", spelling, peek().spelling);
  }

  [[noreturn]] void reject() const {
    if (is_at("=>")) refuse("lambdas cannot be evaluated");
    if (peek().kind == Token::Kind::End) refuse("the expression is incomplete");
    refuse("'{}' is unexpected here", peek().spelling);
  }

  Token name() {
    if (peek().kind != Token::Kind::Name) reject();
    return take();
  }

  Expression assignment() {
    Expression left = binary(0);
    if (accept("=")) return make(Kind::Assignment, {}, std::move(left), assignment());
    if (is_at("=>")) reject();
    if (!accept("?")) return left;
    Expression if_true = assignment();
    expect(":");
    return make(Kind::Conditional, {}, std::move(left), std::move(if_true), assignment());
  }

  // Takes the operators of that level and of tighter ones.
  Expression binary(size_t least_level) {
    for (Expression left = unary();;) {
      const std::string spaced = ' ' + peek().spelling + ' ';
      const size_t level =
          std::ranges::find_if(binary_operators,
                               [&](std::string_view row) { return row.find(spaced) != std::string_view::npos; }) -
          std::begin(binary_operators);
      if (level == std::size(binary_operators) || level < least_level) return left;
      const Token operation = take();
      const bool is_negated = operation.spelling == "is" && accept("not");
      Expression right = operation.kind == Token::Kind::Name ? type() : binary(level + 1);
      left = make(Kind::Binary, operation, std::move(left), std::move(right));
      if (is_negated) left = make(Kind::Unary, {Token::Kind::Symbol, "!"}, std::move(left));
    }
  }

  Expression type() {
    Expression spelled = make(Kind::Name, name());
    while (accept(".")) spelled = make(Kind::Member, name(), std::move(spelled));
    for (; is_at("[") && is_at("]", 1); next_ += 2) spelled = make(Kind::ArrayType, {}, std::move(spelled));
    return spelled;
  }

  // `(a) - b` is a difference, unless `a` can only be a type.
  bool is_at_cast() const {
    if (!is_at("(") || peek(1).kind != Token::Kind::Name) return false;
    size_t end = 2;
    while ((is_at(".", end) && peek(end + 1).kind == Token::Kind::Name) || (is_at("[", end) && is_at("]", end + 1)))
      end += 2;
    const Token& next = peek(end + 1);
    if (!is_at(")", end) || next.kind == Token::Kind::End || next.spelling == "is" || next.spelling == "as")
      return false;
    return next.kind != Token::Kind::Symbol || next.spelling == "(" || next.spelling == "!" || next.spelling == "~" ||
           type_of_keyword(peek(1).spelling) || is_at("decimal", 1);
  }

  Expression unary() {
    if (is_at("-") || is_at("+") || is_at("!") || is_at("~")) {
      Token operation = take();
      return make(Kind::Unary, std::move(operation), unary());
    }
    if (!is_at_cast()) return accesses();
    expect("(");
    Expression target = type();
    expect(")");
    return make(Kind::Cast, {}, std::move(target), unary());
  }

  Expression with_arguments(Kind kind, Expression first, std::string_view close) {
    Expression made = make(kind, {}, std::move(first));
    while (!accept(close)) {
      if (made.operands.size() > 1) expect(",");
      made.operands.push_back(assignment());
    }
    return made;
  }

  Expression accesses() {
    Expression owner = primary();
    for (bool may_be_null = false;;) {
      if (is_at("?") && (is_at(".", 1) || is_at("[", 1))) {
        owner = make(Kind::UnlessNull, take(), std::move(owner));
        may_be_null = true;
      } else if (accept(".")) {
        owner = make(Kind::Member, name(), std::move(owner));
      } else if (accept("(")) {
        owner = with_arguments(Kind::Call, std::move(owner), ")");
      } else if (accept("[")) {
        owner = with_arguments(Kind::Index, std::move(owner), "]");
      } else if (!accept("!")) {
        return may_be_null ? make(Kind::Chain, {}, std::move(owner)) : owner;
      }
    }
  }

  Expression primary() {
    if (accept("(")) {
      Expression inner = assignment();
      expect(")");
      return inner;
    }
    if (accept("new")) {
      Expression made = type();
      expect("(");
      return with_arguments(Kind::New, std::move(made), ")");
    }
    if (is_at("await")) refuse("an await cannot be evaluated");
    if (peek().kind == Token::Kind::Name) return make(Kind::Name, take());
    if (peek().kind == Token::Kind::Symbol || peek().kind == Token::Kind::End) reject();
    return make(Kind::Literal, take());
  }

  const std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view source) { return Parser(source).whole(); }

std::optional<vm::CoreType> type_of_keyword(std::string_view word) {
  if (word == "string") return vm::CoreType::String;
  if (word == "object") return vm::CoreType::Object;
  for (const vm::PrimitiveType& primitive : vm::primitive_types) {
    if (primitive.keyword == word) return primitive.id;
  }
  return std::nullopt;
}

}  // namespace hunch::runtime::inspection
