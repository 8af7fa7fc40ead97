#ifndef SGRAPH_CC_PJRT_SHIM_FORMATS_VERSION_1_TEXT_H_
#define SGRAPH_CC_PJRT_SHIM_FORMATS_VERSION_1_TEXT_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// Reads and writes lines of StableHLO as version 1 artifacts spell them. All of
// this throws std::logic_error for text that is spelled otherwise.
namespace sgraph::version_1 {

using Text = std::string_view;
using Numbers = std::vector<int64_t>;
using Fields = std::map<char, std::string>;

void Expect(bool holds);

// What lies between the first `start` and the next `end`; and `text` with
// `contents` there.
Text Between(Text text, Text start, Text end);
std::string Replaced(Text text, Text start, Text end, Text contents);

Numbers NumbersIn(Text text);
std::string Joined(const Numbers& numbers, Text separator = ", ");

struct Type {
  // The first in `text`.
  explicit Type(Text text);

  bool IsFloat() const { return element[0] == 'f' || element == "bf16"; }
  bool IsComplex() const { return element[0] == 'c'; }
  std::string With(Text other_element) const;
  std::string Spelled() const { return With(element); }
  std::string Scalar() const { return "tensor<" + element + ">"; }
  std::string Zero() const {
    return IsComplex() ? "(0.0, 0.0)" : IsFloat() ? "0.0" : "0";
  }

  Numbers shape;
  std::string element;
};

// A line `results = name operands : types`, which must outlive this.
struct Operation {
  explicit Operation(Text line);

  // That of its first operand, or its only type.
  Type FirstType() const { return Type(text.substr(text.rfind(" : "))); }

  // `lines` with each $x replaced by its field. $r stands for the results, and
  // $r.name for a new value.
  std::string Fill(Text lines, const Fields& fields = {}) const;

  Text text, name;
  std::string results;
  std::vector<std::string> operands;
};

}  // namespace sgraph::version_1

#endif  // SGRAPH_CC_PJRT_SHIM_FORMATS_VERSION_1_TEXT_H_
