#include "cc/pjrt_shim/formats/version_1_module.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "cc/pjrt_shim/formats/version_1_text.h"

namespace sgraph {
namespace {

using namespace version_1;

// XLA cannot emit one, nor the `cast` to its own type that follows each iota.
std::string ComplexIota(const Operation& iota, std::string& cast) {
  const Type type = iota.FirstType();
  Expect(type.IsComplex());
  cast = Replaced(cast, "stablehlo.", " ", "convert");
  return iota.Fill(R"(
    $r.iota = stablehlo.iota dim = $d : $R
    $r.real = stablehlo.bitcast_convert $r.iota : ($R) -> $R
    $r = stablehlo.convert $r.real : ($R) -> $T)",
                   {{'d', std::string(Between(iota.text, "dim = ", " "))},
                    {'R', type.With(Between(type.element, "complex<", ">"))},
                    {'T', type.Spelled()}});
}

// Without its algebraic simplifier, XLA crashes on a scalar operand.
std::string ScalarProduct(const Operation& dot) {
  const bool is_first = dot.FirstType().shape.empty();
  const Type out(Between(dot.text, "-> ", " "));
  return dot.Fill(R"(
    $r.factor = stablehlo.broadcast_in_dim $s, dims = [] : ($S) -> $T
    $r = stablehlo.multiply $r.factor, $x : $T)",
                  {{'s', dot.operands.at(!is_first)},
                   {'x', dot.operands.at(is_first)},
                   {'S', out.Scalar()},
                   {'T', out.Spelled()}});
}

bool HasScalarOperand(const Operation& dot) {
  const Text types = Between(dot.text, " : (", ") -> ");
  return Type(types).shape.empty() ||
         Type(types.substr(types.find(", "))).shape.empty();
}

// XLA gives it one accumulator, whose error grows with the length.
std::string VectorProduct(const Operation& dot) {
  const Type type = dot.FirstType();
  const Text summed = Between(dot.text, "contracting_dims = ", " x ");
  const Text out = Between(dot.text, "-> ", " ");
  const Numbers axes = NumbersIn(summed);
  Expect(type.IsFloat() || type.IsComplex());
  Expect(axes.size() == 1 && type.shape.at(axes[0]) > 128);
  // Both operands have only batch axes before the summed one.
  Numbers batch(type.shape.size() - 1);
  for (size_t axis = 0; axis < batch.size(); ++axis) batch[axis] = axis;
  const std::string dims = "[" + Joined(batch) + "]";
  const Fields fields = {
      {'x', dot.operands.at(0)},
      {'y', dot.operands.at(1)},
      {'b',
       batch.empty() ? "" : "batching_dims = " + dims + " x " + dims + ", "},
      {'a', "[" + std::to_string(batch.size()) + "]"},
      {'T', type.Spelled()}};
  Expect(dot.text.find(dot.Fill("$y, $bcontracting_dims = $a x $a : ($T, $T)",
                                fields)) != dot.text.npos);
  Type wide = type;
  if (type.element.ends_with("16")) wide.element = "f32";
  Fields more = {{'W', wide.Spelled()},
                 {'S', wide.Scalar()},
                 {'0', wide.Zero()},
                 {'V', Type(out).With(wide.element)},
                 {'O', std::string(out)}};
  more.insert(fields.begin(), fields.end());
  return dot.Fill(R"(
    $r.x = stablehlo.convert $x : ($T) -> $W
    $r.y = stablehlo.convert $y : ($T) -> $W
    $r.terms = stablehlo.multiply $r.x, $r.y : $W
    $r.zero = stablehlo.constant dense<$0> : $S
    $r.sum = stablehlo.reduce($r.terms init: $r.zero) applies stablehlo.add across dimensions = $a : ($W, $S) -> $V
    $r = stablehlo.convert $r.sum : ($V) -> $O)",
                  more);
}

// XLA contracts `x * s - max(x * s)` to a multiply-add, which is not 0 at the
// maximum, and so makes a softmax of large logits NaN.
std::string DifferenceInSoftmax(const Operation& subtract) {
  const Type type = subtract.FirstType();
  Expect(type.IsFloat());
  return subtract.Fill(R"(
    $r.equal = stablehlo.compare EQ, $x, $y : ($T, $T) -> $B
    $r.none = stablehlo.subtract $y, $y : $T
    $r.some = stablehlo.subtract $x, $y : $T
    $r = stablehlo.select $r.equal, $r.none, $r.some : $B, $T)",
                       {{'x', subtract.operands.at(0)},
                        {'y', subtract.operands.at(1)},
                        {'T', type.Spelled()},
                        {'B', type.With("i1")}});
}

// XLA folds atan2(0, 0) to NaN. The origin has the angle of the infinity that
// is the inverse of its zero.
std::string Angle(const Operation& atan2) {
  const Type type = atan2.FirstType();
  Expect(type.IsFloat());
  return atan2.Fill(R"(
    $r.zero = stablehlo.constant dense<0.0> : $T
    $r.one = stablehlo.constant dense<1.0> : $T
    $r.inverse = stablehlo.divide $r.one, $x : $T
    $r.flat = stablehlo.compare EQ, $y, $r.zero : ($T, $T) -> $B
    $r.upright = stablehlo.compare EQ, $x, $r.zero : ($T, $T) -> $B
    $r.origin = stablehlo.and $r.flat, $r.upright : $B
    $r.x = stablehlo.select $r.origin, $r.inverse, $x : $B, $T
    $r = stablehlo.atan2 $y, $r.x : $T)",
                    {{'y', atan2.operands.at(0)},
                     {'x', atan2.operands.at(1)},
                     {'T', type.Spelled()},
                     {'B', type.With("i1")}});
}

// XLA misreads memory, or aborts, where a window's padding is negative. So such
// an axis is dilated, padded and cropped first. `end` is the line that has the
// attributes, and is changed too; for a convolution, it is the `window` itself.
std::string CroppingWindow(const Operation& window, std::string& end) {
  const bool is_conv = window.name == "stablehlo.convolution";
  const Text dilation_key =
      is_conv ? "lhs_dilation = array<i64: " : "base_dilations = array<i64: ";
  const Text padding_text = Between(end, "padding = dense<", ">");
  Expect(padding_text.find('-') != padding_text.npos);
  Numbers padding = NumbersIn(padding_text),
          dilations = NumbersIn(Between(end, dilation_key, ">"));
  const Type type(Between(end, "} : (", ", "));
  const size_t rank = type.shape.size();
  Expect(dilations.size() <= rank && padding.size() == 2 * dilations.size());

  Type padded = type, cropped = type;
  Numbers low(rank), high(rank), gaps(rank), start(rank);
  std::string pairs;
  for (size_t i = 0; i < dilations.size(); ++i) {
    const size_t axis = rank - dilations.size() + i;
    int64_t before = padding[2 * i], after = padding[2 * i + 1];
    if (before < 0 || after < 0) {
      for (int64_t number : {before, after, dilations[i], type.shape[axis]})
        Expect(std::in_range<int32_t>(number));
      low[axis] = std::max<int64_t>(before, 0);
      high[axis] = std::max<int64_t>(after, 0);
      gaps[axis] = std::exchange(dilations[i], 1) - 1;
      const int64_t size = (type.shape[axis] - 1) * (gaps[axis] + 1) + 1;
      padded.shape[axis] = low[axis] + size + high[axis];
      cropped.shape[axis] = before + size + after;
      start[axis] = low[axis] - before;
      before = after = 0;
    }
    pairs += (i ? ", [" : "[") + Joined({before, after}) + "]";
  }
  std::string ranges;
  for (size_t axis = 0; axis < rank; ++axis) {
    ranges += (axis ? ", " : "") +
              Joined({start[axis], start[axis] + cropped.shape[axis]}, ":");
  }
  const std::string before = window.Fill(
      R"(
    $r.zero = stablehlo.constant dense<$0> : $S
    $r.padded = stablehlo.pad $x, $v, low = [$l], high = [$h], interior = [$g] : ($T, $S) -> $P
    $r.cropped = stablehlo.slice $r.padded [$c] : ($P) -> $C
)",
      {{'0', type.Zero()},
       {'x', window.operands.at(0)},
       {'v', is_conv ? window.Fill("$r.zero") : window.operands.at(1)},
       {'l', Joined(low)},
       {'h', Joined(high)},
       {'g', Joined(gaps)},
       {'c', ranges},
       {'S', type.Scalar()},
       {'T', type.Spelled()},
       {'P', padded.Spelled()},
       {'C', cropped.Spelled()}});
  auto with_operand = [&](Text line) {
    return Replaced(line, "\"(", ",", window.Fill("$r.cropped"));
  };
  std::string changed =
      Replaced(end, "padding = dense<", ">", "[" + pairs + "]");
  changed = Replaced(changed, dilation_key, ">", Joined(dilations));
  changed = Replaced(changed, "} : (", ", ", cropped.Spelled());
  const std::string first = with_operand(is_conv ? changed : window.text);
  if (!is_conv) end = changed;
  return before + first;
}

// XLA folds a sort of several constants into a tuple, and without its algebraic
// simplifier aborts on that. `end` is the line that has the types.
std::string SortOfSeveral(const Operation& sort, Text end) {
  Expect(sort.operands.size() > 1);
  return sort.Fill("\n    $r.keys = stablehlo.optimization_barrier $x : $T\n",
                   {{'x', sort.operands[0]},
                    {'T', Type(Between(end, "} : (", ", ")).Spelled()}}) +
         Replaced(sort.text, "\"(", ",", sort.Fill("$r.keys"));
}

// It does the same with a branch whose index and operands are constants.
std::string Branch(const Operation& branch) {
  return branch.Fill(
             "\n    $r.index = stablehlo.optimization_barrier $x : "
             "tensor<i32>\n",
             {{'x', branch.operands.at(0)}}) +
         Replaced(branch.text, "\"(", ")", branch.Fill("$r.index"));
}

// That simplifier removes a cast from bool to bool, which XLA cannot emit.
std::string CastOfBools(const Operation& cast) {
  const Type type = cast.FirstType();
  Expect(type.element == "i1");
  return cast.Fill(R"(
    $r.bytes = stablehlo.convert $x : ($T) -> $B
    $r.cast = stablehlo.bitcast_convert $r.bytes : ($B) -> $B
    $r = stablehlo.convert $r.cast : ($B) -> $T)",
                   {{'x', cast.operands.at(0)},
                    {'B', type.With("i8")},
                    {'T', type.Spelled()}});
}

// Without that simplifier, XLA would sort whole rows, a hundred times slower.
// It has its kernel only for f32, and only for exactly this sort and slice.
std::string TopK(const Operation& top) {
  const Type type = top.FirstType(), out(Between(top.text, "-> ", ", "));
  Expect(type.element == "f32");
  std::string ranges;
  for (int64_t size : out.shape)
    ranges += (ranges.empty() ? "0:" : ", 0:") + std::to_string(size);
  auto ordered = [&](const std::string& x) {
    return top.Fill(R"(
      $r.$x.bits = stablehlo.bitcast_convert $r.$x : (tensor<f32>) -> tensor<i32>
      $r.$x.flipped = stablehlo.xor $r.most, $r.$x.bits : tensor<i32>
      $r.$x.negative = stablehlo.compare LT, $r.$x.bits, $r.zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
      $r.$x.key = stablehlo.select $r.$x.negative, $r.$x.flipped, $r.$x.bits : tensor<i1>, tensor<i32>)",
                    {{'x', x}});
  };
  return top.Fill(R"(
    $r.iota = stablehlo.iota dim = $d : $I
    $r.sorted, $r.order = "stablehlo.sort"($x, $r.iota) ({
    ^bb0($r.a: tensor<f32>, $r.b: tensor<f32>, $r.i: tensor<i32>, $r.j: tensor<i32>):
      $r.most = stablehlo.constant dense<2147483647> : tensor<i32>
      $r.zero = stablehlo.constant dense<0> : tensor<i32>$k
      $r.greater = stablehlo.compare GT, $r.a.key, $r.b.key : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return $r.greater : tensor<i1>
    }) {dimension = $d : i64, is_stable = true} : ($T, $I) -> ($T, $I)
    $v = stablehlo.slice $r.sorted [$c] : ($T) -> $V
    $i = stablehlo.slice $r.order [$c] : ($I) -> $O)",
                  {{'x', top.operands.at(0)},
                   {'v', std::string(Between(top.results, "", ","))},
                   {'i', std::string(Between(top.results, ", ", " "))},
                   {'d', std::to_string(type.shape.size() - 1)},
                   {'k', ordered("a") + ordered("b")},
                   {'c', ranges},
                   {'T', type.Spelled()},
                   {'I', type.With("i32")},
                   {'V', out.Spelled()},
                   {'O', out.With("i32")}});
}

class Mender {
 public:
  explicit Mender(Text module) {
    for (size_t end; !module.empty(); module.remove_prefix(end + 1)) {
      end = std::min(module.find('\n'), module.size() - 1);
      lines_.emplace_back(module.substr(0, end + (module[end] != '\n')));
    }
  }

  std::string Run() {
    for (size_t index = 0; index < lines_.size(); ++index) {
      // Each function numbers its values anew.
      if (lines_[index].starts_with("  func.func ")) differences_.clear();
      if (lines_[index].find(" = ") == Text::npos) continue;
      try {
        Mend(index);
      } catch (const std::logic_error&) {
      }
    }
    std::string text;
    for (const std::string& line : lines_) text.append(line).append("\n");
    return text;
  }

 private:
  // The line that closes the region that the line at `index` opens.
  std::string& EndOfRegion(size_t index) {
    const std::string end = std::string(lines_[index].find('%'), ' ') + "})";
    while (!lines_.at(index).starts_with(end)) ++index;
    return lines_[index];
  }

  void Mend(size_t index) {
    std::string& line = lines_[index];
    const Operation operation(line);
    const Text name = operation.name;
    if (name == "stablehlo.iota") {
      line = ComplexIota(operation, lines_.at(index + 1));
    } else if (name == "stablehlo.dot_general") {
      line = HasScalarOperand(operation) ? ScalarProduct(operation)
                                         : VectorProduct(operation);
    } else if (name == "stablehlo.atan2") {
      line = Angle(operation);
    } else if (name == "stablehlo.convolution") {
      line = CroppingWindow(operation, line);
    } else if (name == "stablehlo.reduce_window") {
      line = CroppingWindow(operation, EndOfRegion(index));
    } else if (name == "stablehlo.sort") {
      line = SortOfSeveral(operation, EndOfRegion(index));
    } else if (name == "stablehlo.case") {
      line = Branch(operation);
    } else if (name == "stablehlo.bitcast_convert") {
      line = CastOfBools(operation);
    } else if (name == "chlo.top_k") {
      line = TopK(operation);
    } else if (name == "stablehlo.subtract") {
      differences_[operation.results] = index;
    } else if (name == "stablehlo.exponential") {
      if (auto found = differences_.extract(operation.operands.at(0))) {
        std::string& difference = lines_[found.mapped()];
        difference = DifferenceInSoftmax(Operation(difference));
      }
    }
  }

  std::vector<std::string> lines_;
  std::map<std::string, size_t> differences_;  // The line of each result.
};

}  // namespace

std::string MendVersion1Module(std::string_view stablehlo) {
  return Mender(stablehlo).Run();
}

}  // namespace sgraph
