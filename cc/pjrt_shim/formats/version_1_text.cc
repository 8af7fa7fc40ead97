#include "cc/pjrt_shim/formats/version_1_text.h"

#include <stdexcept>

namespace sgraph::version_1 {

void Expect(bool holds) {
  if (!holds) throw std::invalid_argument("not as version 1 spells it");
}

Text Between(Text text, Text start, Text end) {
  const size_t found = text.find(start);
  Expect(found != text.npos);
  text.remove_prefix(found + start.size());
  return text.substr(0, text.find(end));
}

std::string Replaced(Text text, Text start, Text end, Text contents) {
  const Text old = Between(text, start, end);
  return std::string(text).replace(old.data() - text.data(), old.size(),
                                   contents);
}

Numbers NumbersIn(Text text) {
  Numbers numbers;
  for (size_t at, used; (at = text.find_first_of("-0123456789")) != text.npos;
       text.remove_prefix(at + used))
    numbers.push_back(std::stoll(std::string(text.substr(at, 20)), &used));
  return numbers;
}

std::string Joined(const Numbers& numbers, Text separator) {
  std::string text;
  for (int64_t number : numbers)
    text.append(text.empty() ? "" : separator).append(std::to_string(number));
  return text;
}

Type::Type(Text text) {
  const Text inner = Between(text, "tensor<", ">");
  const size_t start = inner.find_first_not_of("0123456789x");
  shape = NumbersIn(inner.substr(0, start));
  element = inner.substr(start);
  if (element.starts_with("complex<")) element += ">";
}

std::string Type::With(Text other_element) const {
  return "tensor<" + Joined(shape, "x") + (shape.empty() ? "" : "x") +
         std::string(other_element) + ">";
}

Operation::Operation(Text line) : text(line) {
  const size_t equals = line.find(" = "), first = line.find('%');
  Expect(first < equals && equals != line.npos);
  results = line.substr(first, equals - first);
  Text rest = line.substr(equals + 3);
  if (rest.starts_with('"')) rest.remove_prefix(1);
  name = rest.substr(0, rest.find_first_of("\" ("));
  for (size_t at; (at = rest.find('%')) != rest.npos; rest.remove_prefix(1)) {
    rest.remove_prefix(at);
    operands.emplace_back(rest.substr(0, rest.find_first_of(",) ")));
  }
}

std::string Operation::Fill(Text lines, const Fields& fields) const {
  std::string filled;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i] != '$') {
      filled += lines[i];
    } else if (lines.at(++i) != 'r') {
      filled += fields.at(lines[i]);
    } else if (lines.substr(i + 1).starts_with('.')) {
      filled.append("%mended").append(Between(results, "%", ","));
    } else {
      filled += results;
    }
  }
  return filled;
}

}  // namespace sgraph::version_1
