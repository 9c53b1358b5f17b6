#include "symbols/demangle/symbol_name.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/text.h"

namespace rsvp {
namespace {

using NameCases = std::vector<std::pair<std::string, std::string>>;

TEST(ShortName, KeepsOnlyWhatNamesTheFunction) {
  const NameCases cases{
      {"main", "main"},
      {"std::vector<int, std::allocator<int> >::reserve(unsigned long)", "std::vector::reserve"},
      {"unsigned long const* ns::find<(1>2), void (*)(int)>(int) const &", "ns::find"},
      {"std::__cxx11::basic_string<char>::~basic_string()", "std::basic_string::~basic_string"},
      {"my__1::f()", "my__1::f"},
      {"a::(anonymous namespace)::label[abi:cxx11](int)", "a::label"},
      {"f(int) [clone .cold]", "f"},
      {"A::operator()(int) const", "A::operator()"},
      {"A::operator[](int)", "A::operator[]"},
      {"A<int>::operator->() const", "A::operator->"},
      {"bool operator< <int>(A<int>, A<int>)", "operator<"},
      {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
      {"A::operator<=>(A)", "A::operator<=>"},
      {"A::operator>>=(int)", "A::operator>>="},
      {"A::operator&&(A) &&", "A::operator&&"},
      {"operator new[](unsigned long)", "operator new[]"},
      {"A::operator unsigned int() const", "A::operator unsigned int"},
      {"A::operator std::vector<int>()", "A::operator std::vector"},
      {"call<&A::operator>(int)>::run()", "call::run"},
      {"cooperator<int>::run()", "cooperator::run"},
      {"A::f(int) const::{lambda(auto:1 const&)#2}::operator()<int>(int const&) const",
       "A::f::{lambda#2}::operator()"},
      {"A::{unnamed type#1}::f()", "A::{unnamed type#1}::f"},
      {"non-virtual thunk to A<int>::f()", "non-virtual thunk to A::f"},
      {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "<alloc::vec::Vec as Drop>::drop"},
      {"<app::Grid<fn() -> u8>>::sum::<u8>::{closure#0}", "app::Grid::sum::{closure#0}"},
      {"<*const app::Cell<u8>>::add", "<*const app::Cell>::add"},
      {"core::slice::<impl [T]>::sort::{{closure}}", "core::slice::sort::{{closure}}"},
      {"net/http.(*conn).serve.func1", "net/http.(*conn).serve.func1"},
      {"main.(*List[go.shape.[]int]).Push", "main.(*List).Push"},
      {"pkg.(*T).f[...]", "pkg.(*T).f"},
      {"(((", "((("},
  };
  for (const auto& [name, expected] : cases) EXPECT_EQ(short_name(name), expected);
}

TEST(SymbolName, IsDemangledWithoutHashesAndCompilerSuffixes) {
  const NameCases cases{
      {"_ZN3bvh9intersectERK3Ray.isra.0.cold", "bvh::intersect"},
      {"_Z4pickIiEPFvT_Ev", "pick"},
      {"_ZL6helperv.__uniq.1234.llvm.5678", "helper"},
      {"_Z4loopv._omp_fn.1", "loop._omp_fn.1"},
      {"parse.part.0.lto_priv.1", "parse"},
      {"parse.constprop.3", "parse"},
      {"__GI___read_nocancel", "__read_nocancel"},
      {"parse.17", "parse"},
      {"main._omp_fn.0", "main._omp_fn.0"},
      {"_ZN4core3ptr13drop_in_place17h1b2c3d4e5f607182E.llvm.42", "core::ptr::drop_in_place"},
      {"_ZN42_$LT$app..Grid$u20$as$u20$app..Summing$GT$3sum17h1b2c3d4e5f607182E",
       "<app::Grid as Summing>::sum"},
      {"_RINvNtCs1234_4core3mem4swaphECs99_3app", "core::mem::swap"},
      {"_RNvCs1xDGV85I1S7_12rustc_traits7provide", "rustc_traits::provide"},
      {"_RNvNtCs1xFGV85I1S7_3app12PDFGenerator11add_SDGRAPH", "app::PDFGenerator::add_SDGRAPH"},
      {"_RINvC3app4callFG_RL0_hEuE", "app::call"},
      {"_Znot_mangled", "_Znot_mangled"},
      {"clear\x1b[2J", "clear\\x1b[2J"},
  };
  for (const auto& [symbol, expected] : cases) EXPECT_EQ(name_of_symbol(symbol).name, expected);
  EXPECT_EQ(name_of_symbol("_ZN3bvh9intersectERK3Ray.cold").full_name, "bvh::intersect(Ray const&)");
}

TEST(SymbolName, MayBeThousandsOfCharactersLong) {
  std::string symbol = "_Z4manyI";
  for (int index = 1000; index < 2000; ++index) symbol += fmt::format("8Type{}", index);
  const FunctionName name = name_of_symbol(symbol + "Evv");
  EXPECT_EQ(name.name, "many");
  EXPECT_TRUE(name.full_name.ends_with("Type1999>()"));
}

// Types of which each holds the one before it twice. Substitution 0 must be a template and 1 a type.
std::string doubling_types(int count) {
  const std::string digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string types;
  for (int index = 0; index < count; ++index) types += fmt::format("S_IS{0}_S{0}_E", digits.at(index));
  return types;
}

TEST(SymbolName, ThatWouldExpandWithoutEndIsCutShort) {
  const FunctionName large = name_of_symbol("_Z1f1AIiE" + doubling_types(15));
  EXPECT_EQ(large.name, "f");
  EXPECT_TRUE(large.full_name.ends_with("…"));
  EXPECT_LT(large.full_name.size(), 70'000U);

  // A pack expansion is searched before anything of it is printed.
  EXPECT_EQ(name_of_symbol("_Z1fDpFv1AIiE" + doubling_types(36) + "E").full_name, "f");
  EXPECT_EQ(name_of_symbol("_Z1f" + std::string(16'000, 'P') + "i").name, "f");
  const std::string lifetimes = "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1f";
  EXPECT_EQ(name_of_symbol(lifetimes).name, lifetimes);
  const std::string of_trait = "_RNvMINvC1a1bDGzzzzzzzzzz_EL_Eu1f";
  EXPECT_EQ(name_of_symbol(of_trait).name, of_trait);
}

rc::Gen<std::string> strings_of(const std::vector<std::string>& pieces) {
  return rc::gen::map(rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)),
                      [](const auto& chosen) {
                        std::string text;
                        for (const std::string& piece : chosen) text += piece;
                        return text;
                      });
}

TEST(ShortName, NeverFailsOrComesOutEmpty) {
  EXPECT_TRUE(rc::check([] {
    const std::string name =
        *strings_of({"<", ">", "(", ")", "[", "]", "{", "}", "::", " ", ".", "operator", "->", " as ",
                     " const", " to ", "(anonymous namespace)::", "f", "\xff"});
    const std::string shortened = short_name(name);
    RC_ASSERT(shortened.empty() == name.empty());
    RC_ASSERT(shortened.size() <= name.size() + 1);
  }));
}

TEST(SymbolName, IsAlwaysPrintableAndNeverEmpty) {
  EXPECT_TRUE(rc::check([] {
    const std::string symbol =
        *rc::gen::element<std::string>("_Z", "_ZN", "_R", ".") +
        *strings_of({"N", "I", "E", "S_", "T_", "Dp", "1a", "v", "C", "B0_", ".cold", ".1", "\n"});
    const FunctionName name = name_of_symbol(symbol);
    RC_ASSERT(!name.name.empty() && !name.full_name.empty());
    RC_ASSERT(printable(name.name) == name.name);
  }));
}

}  // namespace
}  // namespace rsvp
