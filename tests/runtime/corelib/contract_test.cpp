// Holds the table in vm/contract/ against the installed class library, and the runtime's source against the table.

#include "vm/contract/contract.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <set>

#include "runtime/corelib/native_table.h"
#include "runtime/hosting/releases.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/contract/other_assemblies.h"
#include "vm/loader/assembly.h"
#include "vm/loader/library_version.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/contract_check.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::vm::contract {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Texts = std::set<std::string, std::less<>>;

std::vector<Method*> methods_of(Type* type) {
  std::vector<Method*> methods;
  for (uint32_t index = 0; index < type->method_count(); ++index) methods.push_back(type->method_at(index));
  return methods;
}

// The generated declaration has a name that changes with each build, and calls its parameters `__name_native`.
std::string qcall_text(Method* method) {
  std::string text = contract_text(method);
  text.erase(0, text.find(method->name()) + method->name().size());
  for (size_t end = 0; (end = text.find("_native: ")) != std::string::npos;) {
    text.erase(end, std::strlen("_native"));
    text.erase(text.find_last_of("( ", end) + 1, std::strlen("__"));
  }
  return std::string(method->native_import().entry_point) + text;
}

std::optional<int64_t> constant_of(Field* field) {
  const Metadata& metadata = field->owner()->module()->metadata();
  const Token row = metadata.find(column::constant_parent, field->token());
  if (row == 0) return std::nullopt;
  return ByteReader(metadata.get(column::constant_value, row)).read<int32_t>();
}

bool loads(Method* method, int64_t value) {
  const Bytes il = method->body()->il;
  for (uint32_t offset = 0; offset < il.size();) {
    const IlInstruction instruction = read_il(il, offset);
    if (instruction.opcode == Il::LdcI4 && instruction.operand == static_cast<int32_t>(value)) return true;
    offset = instruction.end;
  }
  return false;
}

uint64_t fnv_hash(std::string_view text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const uint8_t byte : text) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

// The string literals of a C++ file, outside its comments.
std::vector<std::string> literals_in(const std::string& source) {
  std::vector<std::string> literals;
  for (size_t at = 0; at < source.size(); ++at) {
    if (source.compare(at, 2, "//") == 0) {
      at = std::min(source.find('\n', at), source.size());
    } else if (source[at] == '"' && source[at - 1] != '\'') {
      const size_t start = ++at;
      while (at < source.size() && source[at] != '"') at += source[at] == '\\' ? 2 : 1;
      literals.push_back(source.substr(start, at - start));
    }
  }
  return literals;
}

// "Space.Outer+Inner" may be written so, or without its namespace, or as "Inner".
void add_spellings(Texts& names, std::string_view type) {
  names.insert({std::string(type), std::string(type.substr(type.rfind('.') + 1)),
                std::string(type.substr(type.find_last_of(".+") + 1))});
}

void add_names(Texts& names, Type* type) {
  add_spellings(names, qualified_definition_name(type));
  for (const Method* method : methods_of(type)) names.emplace(method->name());
  for (const Field& field : type->fields()) names.emplace(field.name());
}

class Contract : public ::testing::Test {
 protected:
  Contract() {
    world.add_trusted_assembly(testing::framework_directory() + "/System.Private.CoreLib.dll");
    world.load_core_library();
    table = rows(library_version(world));
    for (const Token token : world.core_library()->metadata().rows(Table::TypeDef)) {
      Type* type = world.core_library()->resolve_type(token);
      types.emplace_back(qualified_definition_name(type), type);
    }
  }

  // Every way in which the table and the library differ.
  std::vector<std::string> differences() {
    std::vector<std::string> found;
    Texts listed;
    for (const Row& row : table) {
      listed.insert(label(row.kind, row.type, row.text));
      const std::string fault = fault_of(row);
      if (!fault.empty() && row.is_in_every_release)
        found.push_back(fmt::format("{} {}: {}", row.type, row.text, fault));
    }
    const auto require = [&](Kind kind, std::string_view macro, std::string_view type, const std::string& text) {
      if (listed.insert(label(kind, type, text)).second)
        found.push_back(fmt::format("{} lacks the row {}(\"{}\")", type, macro, text));
    };
    for (const auto& [name, type] : types) {
      for (Method* method : methods_of(type)) {
        const runtime::Native* native = runtime::find_native_by_name(method);
        if (native != nullptr && !runtime::fits(*native, method))
          found.push_back(fmt::format("the function for {} does not fit {}", native->name, contract_text(method)));
        if (kind_of_native(method) == Kind::Native) require(Kind::Native, "NATIVE", name, contract_text(method));
        if (kind_of_native(method) == Kind::QCall) require(Kind::QCall, "QCALL", name, qcall_text(method));
      }
    }
    for (const Row& row : table) {
      Type* type = row.kind == Kind::Intrinsic ? find_contract_type(world, row.type) : nullptr;
      if (type == nullptr) continue;
      for (const std::string& text : texts_for(row, type)) require(Kind::Intrinsic, "INTRINSIC", row.type, text);
    }
    return found;
  }

  Row& row(Kind kind, std::string_view name) {
    const auto found =
        std::ranges::find_if(table, [&](const Row& row) { return row.kind == kind && row.name() == name; });
    return table.at(found - table.begin());
  }

  std::string fault_after(Kind kind, std::string_view name, const std::function<void(Row&)>& change) {
    Row changed = row(kind, name);
    change(changed);
    return fault_of(changed);
  }

  // Those of the runtime's string literals that name something in CoreLib, and nothing in any table.
  Texts unlisted_names() {
    // Namespaces, what ECMA-335 names, and words that CoreLib has by chance.
    Texts listed = {
        "Internal",           "System", "X86", "Arm", "Lower",       "Upper", "<Module>", ".cctor",  "BeginInvoke",
        "EndInvoke",          "Invoke", "Get", "Set", "GetInstance", "Block", "Equal",    "Reverse", "Scalar",
        "millisecondsTimeout"};
    // What C# puts in any assembly, and the debugger looks for there.
    listed.insert({"<>c",
                   "<>4__this",
                   "<>t__builder",
                   "MoveNext",
                   "Name",
                   "NaN",
                   "CompilerGeneratedAttribute",
                   "ExtensionAttribute",
                   "FlagsAttribute",
                   "DebuggableAttribute",
                   "DebuggerBrowsableAttribute",
                   "DebuggerDisplayAttribute",
                   "DebuggerHiddenAttribute",
                   "DebuggerNonUserCodeAttribute",
                   "DebuggerStepThroughAttribute",
                   "DebuggerTypeProxyAttribute",
                   "op_GreaterThan",
                   "op_GreaterThanOrEqual",
                   "op_Implicit",
                   "op_LessThan",
                   "op_LessThanOrEqual",
                   "op_Modulus"});
    // Code that serves all versions may name what only another one has a row for.
    std::vector<Row> of_any_version = table;
    Texts tested;
    for (const Row& row : rows(library_version(world))) tested.insert(label(row.kind, row.type, row.text));
    const auto is_tested = [&](const Row& row) { return tested.contains(label(row.kind, row.type, row.text)); };
    for (const unsigned version : runtime::supported_releases) {
      std::ranges::copy_if(rows(version), std::back_inserter(of_any_version),
                           [&](const Row& row) { return !is_tested(row); });
    }
    for (const Row& row : of_any_version) {
      add_spellings(listed, row.type);
      listed.emplace(row.name());
      if (row.kind == Kind::AllIntrinsic)
        std::ranges::for_each(types_of(row), [&](Type* type) { add_names(listed, type); });
    }
    for (const OtherType& type : other_types) listed.emplace(type.name);  // Some versions have moved one to CoreLib.
    Texts library;
    for (const auto& [name, type] : types) add_names(library, type);

    Texts unlisted;
    for (const char* layer : {"/vm", "/jit", "/runtime"}) {
      for (const std::filesystem::path& file :
           std::filesystem::recursive_directory_iterator(HUNCH_SOURCE_DIR + std::string(layer))) {
        // These name settings, and the C functions of libSystem.Native.
        if (file.parent_path().filename() == "hosting" || file.filename() == "system_shim.cpp") continue;
        if (file.extension() != ".cpp" && file.extension() != ".h") continue;
        for (const std::string& literal : literals_in(testing::read_file(file))) {
          // A plain word is nearly always a parameter's name or a key. Checked mode finds those that are not.
          const bool is_plain = std::ranges::all_of(literal, [](unsigned char c) { return std::islower(c); });
          if (!is_plain && literal.size() > 1 && library.contains(literal) && !listed.contains(literal))
            unlisted.insert(fmt::format("{} in {}", literal, file.filename().string()));
        }
      }
    }
    return unlisted;
  }

  World world;
  std::vector<Row> table;
  std::vector<std::pair<std::string, Type*>> types;

 private:
  static std::string label(Kind kind, std::string_view type, std::string_view text) {
    return fmt::format("{}{} {}", static_cast<char>(kind), type, text);
  }

  static std::optional<Kind> kind_of_native(Method* method) {
    const runtime::Native* native = runtime::find_native_by_name(method);
    if (native == nullptr) return std::nullopt;
    return native->name.find("::") == std::string_view::npos ? Kind::QCall : Kind::Native;
  }

  std::vector<Type*> types_of(const Row& row) const {
    std::vector<Type*> covered;
    for (const auto& [name, type] : types) {
      if (row.covers(name)) covered.push_back(type);
    }
    return covered;
  }

  std::string summary_of(const Row& row) const {
    size_t count = 0;
    uint64_t digest = 0;
    for (Type* type : types_of(row)) {
      for (Method* method : methods_of(type)) {
        if (!method->is_public()) continue;
        ++count;
        digest += fnv_hash(qualified_definition_name(type) + "::" + contract_text(method));
      }
    }
    return fmt::format("{} public methods, digest {:016x}", count, digest);
  }

  // What the library has of the row's name and kind.
  static Texts texts_for(const Row& row, Type* type) {
    Texts texts;
    for (Field& field : type->fields()) {
      if ((row.kind == Kind::Field || row.kind == Kind::Offset) && field.name() == row.name())
        texts.insert(contract_text(&field));
    }
    for (Method* method : methods_of(type)) {
      if (row.kind == Kind::QCall) {
        if (kind_of_native(method) == Kind::QCall && method->native_import().entry_point == row.name())
          texts.insert(qcall_text(method));
      } else if (method->name() == row.name() && (row.kind != Kind::Native || kind_of_native(method) == Kind::Native)) {
        texts.insert(contract_text(method));
      }
    }
    return texts;
  }

  // Empty if the library agrees.
  std::string fault_of(const Row& row) {
    if (row.kind == Kind::AllIntrinsic) return summary_of(row) == row.text ? "" : "the library has " + summary_of(row);
    if (row.type.ends_with('*')) return {};
    Type* type = find_contract_type(world, row.type);
    if (type == nullptr) return "no such type";
    if (row.text.empty()) return {};
    if (row.kind == Kind::Constant) {
      Field* field = type->try_find_field(row.text);
      const std::optional<int64_t> value = field != nullptr ? constant_of(field) : std::nullopt;
      return !value ? "no such constant" : value == row.value ? "" : fmt::format("its value is {:#x}", *value);
    }
    if (row.kind == Kind::Loads) {
      Method* method = type->try_find_method(row.text);
      return method == nullptr ? "no such method" : loads(method, row.value) ? "" : "it does not load that value";
    }
    const Texts actual = texts_for(row, type);
    const bool is_native = row.kind == Kind::Native || row.kind == Kind::QCall;
    if (actual.empty()) return is_native ? "no such member, or no function for it" : "no such member";
    if (!actual.contains(row.text)) return fmt::format("the library has {}", fmt::join(actual, "; "));
    const int64_t offset = row.kind == Kind::Offset ? type->find_field(row.name())->offset() : row.value;
    return offset == row.value ? "" : fmt::format("its offset is {}", offset);
  }
};

TEST_F(Contract, IsWhatTheLibraryHas) {
  EXPECT_GT(table.size(), 1000U);
  for (const std::string& difference : differences()) ADD_FAILURE() << difference;
}

TEST_F(Contract, OtherAssembliesHaveTheirTypes) {
  for (const OtherType& type : other_types) {
    Assembly* assembly =
        world.default_context().load_file(fmt::format("{}/{}.dll", testing::framework_directory(), type.assembly));
    EXPECT_NE(assembly->module()->find_type({type.namespace_name, type.name}), nullptr) << type.name;
  }
}

TEST_F(Contract, AChangedRowIsFound) {
  const auto text = [](std::string_view changed) { return [changed](Row& row) { row.text = changed; }; };
  const auto next_value = [](Row& row) { row.value += 1; };
  EXPECT_EQ(fault_after(Kind::Call, "Setup", [](Row& row) { row.type = "System.Gone"; }), "no such type");
  EXPECT_EQ(fault_after(Kind::Call, "Setup", text("static Gone(): void")), "no such member");
  EXPECT_THAT(fault_after(Kind::Call, "Setup", text("static Setup(): void")), HasSubstr("has static Setup(pNames: "));
  EXPECT_THAT(fault_after(Kind::Native, "TryGet", text("static TryGet(): int")),
              HasSubstr("has static TryGet(table: "));
  EXPECT_THAT(fault_after(Kind::QCall, "String_Intern", text("String_Intern(): void")),
              HasSubstr("has String_Intern(src: "));
  EXPECT_EQ(fault_after(Kind::Field, "_HResult", text("_HResult: long")), "the library has _HResult: int");
  EXPECT_EQ(fault_after(Kind::Offset, "_methodPtr", next_value), "its offset is 16");
  EXPECT_EQ(fault_after(Kind::Constant, "CaselessMatching", next_value), "its value is 0x20");
  EXPECT_EQ(fault_after(Kind::Loads, "get_HasFinalizer", next_value), "it does not load that value");
  Row& vectors = *std::ranges::find(table, Kind::AllIntrinsic, &Row::kind);
  EXPECT_THAT(fault_after(vectors.kind, vectors.name(), text("")), HasSubstr(" public methods, digest "));
}

TEST_F(Contract, AMissingRowIsFound) {
  const auto remove = [&](Kind kind, std::string_view name) {
    table.erase(table.begin() + (&row(kind, name) - table.data()));
  };
  remove(Kind::Native, "TryGet");
  remove(Kind::Intrinsic, "PopCount");
  const std::vector<std::string> found = differences();
  EXPECT_THAT(found, Contains(HasSubstr("CastCache lacks the row NATIVE(\"static TryGet(")));
  EXPECT_THAT(found, Contains(HasSubstr("BitOperations lacks the row INTRINSIC(\"static PopCount(")));
  remove(Kind::Call, "InitializeCommandLineArgs");
  EXPECT_THAT(unlisted_names(), Contains("InitializeCommandLineArgs in program.cpp"));
}

TEST_F(Contract, HasEveryNameInTheSource) {
  EXPECT_THAT(unlisted_names(), IsEmpty()) << "Each needs a row in vm/contract/";
}

TEST_F(Contract, CheckedModeRefusesAnOverloadThatItLacks) {
  Type* string = world.core_type(CoreType::String);
  const auto look_up = [&](int parameter_count) {
    enforce_contract();
    string->find_method("Equals", parameter_count);
    std::_Exit(0);
  };
  EXPECT_EXIT(look_up(3), ::testing::ExitedWithCode(0), "");
  EXPECT_DEATH(look_up(1), "lacks CALL\\(\"virtual Equals\\(obj: object\\): bool\"\\) for System.String");
}

}  // namespace
}  // namespace hunch::vm::contract
